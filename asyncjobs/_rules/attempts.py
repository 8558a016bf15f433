"""Claims, what workers report about them, and what follows from that."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from .._base.snapshot import Failure
from . import snoozes
from .cancel import cancel_mode
from .kinds.batch import BatchState
from .kinds.job import MAX_CRASHES, JobState, job_state
from .kinds.workflow import WorkflowState
from .lifecycle import conclude, release_permits, tally
from .node import CLAIMED, WAITING, Node
from .output import emit
from .spec import Blueprint, CollectGate
from .tree import NewIds, Past, Tree
from .turns import Decision

# A job that keeps crashing beside newer jobs is never known to be the cause, but must end too.
_MAX_SHARED_CRASHES = 5 * MAX_CRASHES

What = Literal[
    "completed", "failed", "snoozed", "interrupted", "unstarted", "crashed", "running", "decided"
]


class Report(msgspec.Struct, gc=False):
    job: int
    root: int
    claim_id: int
    what: What
    """How the attempt ended, or `running` for news from one that goes on."""
    node: Node | None = None
    """The job as it was claimed, from which to tell what must be loaded with it."""
    result: str | None = None
    returned_plan: Blueprint | None = None
    exit_status: str | None = None
    error: Failure | None = None
    after: int | None = None
    """When to run it again. A failure without this is final."""
    is_shared: bool = False
    """For a snooze: it holds back others too."""
    gathers_at: CollectGate | None = None
    """For a collected call that has not started: where its item turns out to belong."""
    progress: float | None = None
    message: str | None = None
    checkpoint: str | None = None
    added: tuple[tuple[int, Blueprint], ...] = ()
    """For batches above the job, by their ids, other batches whose members they are to take."""
    awaits: tuple[int, ...] | None = None
    output: Sequence[str] = ()
    decision: Decision | None = None
    """Of a workflow's turn. With a step's outcome, it spares the turn a transaction of its own."""
    worker: str | None = None
    """The host and the pid of the worker that ran it."""
    was_newest: bool = False
    """For a crash: it had been claimed after every other job on its worker."""

    def blueprints(self) -> list[Blueprint]:
        added = [plan for _, plan in self.added]
        plans = [self.returned_plan, *added, self.decision.plan if self.decision else None]
        return [plan for plan in plans if plan is not None]

    @property
    def has_plans(self) -> bool:
        return bool(self.returned_plan or self.added or self.decision)

    def size_in_bytes(self) -> int:
        size = len(self.result or self.checkpoint or "")
        if self.error is not None:
            size += len(self.error.traceback)
        if self.output:
            size += sum(map(len, self.output))
        if self.decision is not None:
            size += len(self.decision.result or "") + sum(map(len, self.decision.output))
        if self.has_plans:
            size += sum([plan.size_in_bytes() for plan in self.blueprints()])
        return size


def claim(node: Node, worker: int, claim_id: int, now: int) -> None:
    """An odd `claim_id` says that the worker has no slot for the job yet."""
    node.stage, node.status, node.worker = CLAIMED, "running", worker
    if not node.state.has_steps or node.started_at is None:
        # On PostgreSQL, a transaction also sees work that was stored after it read the clock.
        node.started_at = max(now, node.state.run_at or 0, node.created_at)
    node.claim_id = claim_id
    node.line = node.due = node.unique_key = None  # an equal call from now on needs its own run


def start_plans_above(job: Node) -> Iterator[Node]:
    """Start those that had not started, and yield them."""
    up = job.up
    while up is not None:
        if up.started_at is None:
            up.started_at = job.started_at
            yield up
        up = up.up


def ends_its_siblings(job: Node) -> bool:
    """Whether its failure for good would have a batch above it cancel the other members."""
    while (up := job.container) is not None and up.state.fails_with_member(up):
        if up.state.is_concurrent:
            return True
        job = up
    return False


def apply_report(tree: Tree, node: Node, report: Report, ids: NewIds) -> None:
    state, what = job_state(node), report.what
    tree.changed[node.id] = node
    if report.progress is not None:
        state.progress, state.message = report.progress, report.message
    for id, more in report.added:
        batch = tree.nodes[id]
        assert isinstance(batch.state, BatchState)
        batch.state.add(tree, batch, more, ids)
    if report.output:
        emit(tree, node, state.attempt(node), report.output)
    if what == "running":
        _note_news(tree, node, state, report)
        return

    node.worker, node.stage, state.awaits = None, WAITING, ()
    if node.up is not None and node.top.state.dispatched.stopped:
        tree.touch(node.top)  # this may be the last job that its stop waits for
    if report.decision is not None:
        tree.decisions[node.id if state.has_steps else node.parent or 0] = report.decision, ids
    if isinstance(state, WorkflowState):
        _end_turn(tree, node, state, report)
        return
    if state.permits:
        release_permits(tree, node, used=what != "unstarted")
    if state.is_probe:
        state.is_probe = False
        snoozes.probe_ended(tree, node, got_through=what in ("completed", "failed"))
    if report.is_shared:
        snoozes.close(tree, node, report.after or 0)
    if what == "unstarted":
        if not state.attempts:
            node.started_at = None
        if report.gathers_at is not None:
            gates = (report.gathers_at, *node.spec.gates[1:])
            node.spec = tree.new_specs[node.id] = msgspec.structs.replace(node.spec, gates=gates)
        tree.schedule(node)
        return

    state.attempts += 1
    state.progress, state.worker = 0.0, report.worker
    if what != "crashed":
        state.crashes, state.crashed_ahead = 0, False
    if node.up is not None:  # its claim may have found their rows locked
        for plan in start_plans_above(node):
            tree.touch(plan)
    if what == "completed":
        _complete(tree, node, state, report, ids)
    elif cancel_mode(node):
        conclude(tree, node, "cancelled")
    else:
        _retry_or_fail(tree, node, state, _blamed(node, state, report))


def _note_news(tree: Tree, node: Node, state: JobState, report: Report) -> None:
    if report.checkpoint is not None:
        node.checkpoint, state.has_checkpoint = report.checkpoint, True
        state.crashes, state.crashed_ahead = 0, False
    if report.awaits is not None:
        state.awaits = report.awaits
    if state.permits:
        tree.released.setdefault("started", []).append(node.id)


def _end_turn(tree: Tree, node: Node, state: WorkflowState, report: Report) -> None:
    """A turn is no attempt: it is taken again as often as need be, unless it crashes workers."""
    state.is_under_way |= report.what == "decided"
    for plan in start_plans_above(node):
        tree.touch(plan)
    report = _blamed(node, state, report)
    if report.what == "crashed" and report.after is None:
        state.fail(tree, node, report.error)
        tree.failed.append(node)
    else:
        tree.schedule(node)


def _complete(tree: Tree, node: Node, state: JobState, report: Report, ids: NewIds) -> None:
    state.has_checkpoint, state.defied_cancel = False, bool(state.cancel.own)
    state.exit_status, state.error = report.exit_status, None
    state.take_return(tree, node, report.result, report.returned_plan, ids)


def _blamed(node: Node, state: JobState, report: Report) -> Report:
    """What a crash comes to. Only a job that no newer one ran beside is failed at the fifth."""
    if report.what != "crashed":
        return report
    state.crashes += 1
    if report.claim_id % 2:
        state.crashed_ahead = True
        return msgspec.structs.replace(report, what="interrupted")
    most = MAX_CRASHES if report.was_newest or state.crashes < MAX_CRASHES else _MAX_SHARED_CRASHES
    message = f"its worker died while running it (crash {state.crashes} of {most})"
    error = Failure("WorkerCrashed", message, job=node.name)
    return msgspec.structs.replace(report, error=error, after=None if state.crashes >= most else 0)


def _retry_or_fail(tree: Tree, node: Node, state: JobState, report: Report) -> None:
    error, after = report.error, report.after
    state.failures += report.what == "failed"
    if error is not None and after is None:
        tally(tree, node, failed=1)
        conclude(tree, node, "failed", error)
        if report.what == "crashed":
            tree.failed.append(node)
        return
    attempt = Past(
        "attempt",
        "pending" if error is None else "failed",
        tree.now,
        node.started_at,
        run=state.run.number,
        parent_run=state.run.parents,
        attempt=state.attempts,
        error=error,
        note=report.what if error is None else None,
        ready_at=state.run_at or node.created_at,
        worker=state.worker,
    )
    tree.history.append((node, attempt))
    if error is not None:
        state.error = error
    state.is_backing_off = report.what != "snoozed"
    # Even Snooze(0) leaves the ready line for a moment, or it would starve the jobs behind it.
    state.run_at = tree.now + max(after or 0, report.what == "snoozed")
    tree.schedule(node)
