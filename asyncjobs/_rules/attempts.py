"""What workers report about the jobs that they claimed, and what follows from it."""

from collections.abc import Iterator
from typing import Literal

import msgspec

from .._base.snapshot import Failure
from .containers import append
from .lifecycle import conclude, free_places, tally
from .marks import cancel_mode
from .node import CLAIMED, WAITING, Node
from .spec import Blueprint
from .tree import Record, Tree
from .waiting import open_up

MAX_CRASHES = 5

What = Literal["completed", "failed", "snoozed", "interrupted", "unstarted", "crashed", "running"]


class Report(msgspec.Struct, gc=False):
    job: int
    root: int
    claim: int
    what: What
    """How the attempt ended, or `running` for news from one that goes on."""
    is_plain: bool = False
    """The job has no options and no callbacks, so nothing but its own row changes as it ends."""
    result: str | None = None
    continuation: Blueprint | None = None
    exit_status: str | None = None
    error: Failure | None = None
    after: int | None = None
    """When to run it again. A failure without this is final."""
    progress: float | None = None
    message: str | None = None
    checkpoint: str | None = None
    added: tuple[tuple[int, Blueprint], ...] = ()
    """New members for batches above the job, each with the id of its batch."""

    def blueprints(self) -> list[Blueprint]:
        added = [plan for _, plan in self.added]
        return added if self.continuation is None else [self.continuation, *added]


def claim(node: Node, worker: int, now: int) -> None:
    node.stage, node.status, node.worker, node.started_at = CLAIMED, "running", worker, now
    node.claim += 1
    node.line = node.due = None


def start_plans_above(tree: Tree, job: Node) -> None:
    up = job.up
    while up is not None:
        if up.started_at is None:
            up.started_at = job.started_at
            tree.touch(up)
        up = up.up


def apply_report(tree: Tree, node: Node, report: Report, keys: Iterator[tuple[int, int]]) -> None:
    state, what = node.state, report.what
    tree.changed[node.id] = node
    if report.progress is not None:
        state.progress, state.message = report.progress, report.message
    for batch, plan in report.added:
        append(tree, tree.nodes[batch], plan, keys)
    if what == "running":
        if report.checkpoint is not None:
            node.checkpoint, state.checkpointed = report.checkpoint, True
        if state.places:
            tree.freed.setdefault("started", []).append(node.id)
        return

    node.worker, node.stage = None, WAITING
    if node.up is not None and node.top.state.held:
        tree.touch(node.top)  # this may be the last job that its stop waits for
    if what == "unstarted":
        if not state.attempts:
            node.started_at = None
        free_places(tree, node, used=False)
        tree.schedule(node)
        return

    state.attempts += 1
    state.progress = 0.0
    if state.places:
        free_places(tree, node, used=True)
    if node.up is not None:  # its claim may have found their rows locked
        start_plans_above(tree, node)
    if what == "completed":
        _complete(tree, node, report, keys)
    elif cancel_mode(node):
        conclude(tree, node, "cancelled")
    else:
        _retry_or_fail(tree, node, report)


def _complete(tree: Tree, node: Node, report: Report, keys: Iterator[tuple[int, int]]) -> None:
    state = node.state
    state.returned, state.checkpointed, state.defied = True, False, bool(state.cancel)
    state.exit_status, state.error = report.exit_status, None
    tally(tree, node, 0, 1)
    if report.continuation is None:
        node.result = report.result
        conclude(tree, node, "completed")
    else:
        state.continued, node.result = True, ""  # in place of an earlier run's
        append(tree, node, report.continuation, keys)
        open_up(node)


def _retry_or_fail(tree: Tree, node: Node, report: Report) -> None:
    state, error, after = node.state, report.error, report.after
    if report.what == "crashed":
        state.crashes += 1
        message = f"its worker died while running it (crash {state.crashes} of {MAX_CRASHES})"
        error = Failure("WorkerCrashed", message, job=node.name)
        after = 0 if state.crashes < MAX_CRASHES else None
    elif report.what == "failed":
        state.failures += 1

    if error is not None and after is None:
        tally(tree, node, failed=1)
        conclude(tree, node, "failed", error)
        return

    record = Record(
        "attempt",
        "pending" if error is None else "failed",
        tree.now,
        node.started_at,
        run=state.run,
        parent_run=state.parent_run,
        attempt=state.attempts,
        error=error,
        note=report.what if error is None else None,
    )
    tree.records.append((node, record))
    if error is not None:
        state.error = error
    state.postponed = "snooze" if report.what == "snoozed" else "backoff"
    # Even Snooze(0) leaves the ready line for a moment, or it would starve the jobs behind it.
    state.run_at = tree.now + max(after or 0, report.what == "snoozed")
    tree.schedule(node)
