"""A plan as a tree for people to read. Its cost does not grow with the plan."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

from .._base.snapshot import HistoryEntry, OutputEntry, Snapshot
from .._base.time import optional_datetime
from .._rules.ids import Ref
from .._rules.kinds.flow import FlowState
from .._rules.kinds.sleep import SleepState
from .._rules.node import CLAIMED, ENDED, Node
from .._rules.runs import is_unreached
from .._rules.spec import Ending, Role, Route
from .._stores.base import Store, Tx
from .actions import ACTIONS, Action, applies, cancelled_with, restart_refusal, rewinds_workflow
from .history import history
from .loading import Loader
from .previews import Preview, latest_output
from .secrets import masked_snapshots
from .snapshots import failed_jobs
from .waits import Surroundings, Wait, wait_of, wait_with_holders

_NESTED_MEMBERS = 10
_NESTED_IN_ALL = 200
_LEVELS = 8
_HIGHLIGHTS = 10
_FURTHER_PAGES_OF_FAILURES = 10
_MOST_LOOKED_THROUGH = 1000  # members, to find those that are under way


class Paging(NamedTuple):
    start: int = 0
    limit: int = 50
    history_start: int = 0
    history_limit: int = 50
    output_before: int = 0
    value_bytes: float = 500_000
    """A result that is larger is left out."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Branch:
    """A plan and some of what is below it."""

    snapshot: Snapshot
    """As from `masked_snapshots`."""
    wait: Wait | None
    ready_at: datetime | None
    """From when it waited to start, or for a sleep or a signal to end."""
    role: Role | None
    """Which kind of callback it is; None for a member."""
    step: str | None
    """The step of a flow that it is a visit to."""
    members: tuple[Branch, ...]
    """In order: a flow's visits, or the plan that a job returned."""
    more: int
    """How many members follow those here."""
    callbacks: tuple[Branch, ...]

    @property
    def status(self) -> str:
        """A callback that was not called reads as cancelled, though nobody cancelled it."""
        if self.role and self.snapshot.status == "cancelled" and not self.snapshot.started_at:
            return "unused" if self.role == "undo" else "skipped"
        return self.snapshot.status

    @property
    def awaited_signals(self) -> list[str]:
        own = [self.wait.signal] if self.wait and self.wait.signal else []
        return own + [
            name for each in self.members + self.callbacks for name in each.awaited_signals
        ]

    @property
    def is_whole(self) -> bool:
        """Whether no member is left out, at any depth."""
        return not self.more and all(each.is_whole for each in self.members + self.callbacks)


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline(Branch):
    """The plan that was asked about."""

    start: int
    """How many members come before those here."""
    ancestors: tuple[Snapshot, ...]
    """The dispatched plan first."""
    running: tuple[Snapshot, ...]
    """The jobs below it that have been running longest."""
    failures: tuple[Snapshot, ...]
    """The first few jobs at or below it that failed for good."""
    history: tuple[HistoryEntry, ...]
    history_start: int
    has_more_history: bool
    previous: dict[str, Any]
    """The arguments that were given as `PREVIOUS`, once it has been reached."""
    result: Any
    worker: str | None
    """Where it runs, or last ran."""
    routes: tuple[Route, ...]
    steps_to_come: tuple[str, ...]
    """Those of a flow that have not begun, if each goes on to its `next`."""
    actions: tuple[Action, ...]
    restart_refusal: str | None
    """Why "restart" is not among the actions, although its status would allow it."""
    cancelled_with: Snapshot | None
    """The plan around it that a cancel would end too."""
    rewinds: Snapshot | None
    """The workflow that a restart would take back to an earlier step."""
    takes_signals: bool
    output: tuple[OutputEntry, ...]
    """The latest of a dispatched plan's, or of a job's own, oldest first and with masked values."""
    earlier_output: int
    """For `Paging.output_before`. 0 if there is none."""
    as_of: int


async def outline(store: Store, ref: Ref, paging: Paging, tx: Tx) -> Outline:
    tree, around = Loader(tx), await Surroundings.read(store, tx)
    top = await tree.get(ref)
    children = await _load_below(tree, top, paging.start, paging.limit)
    below = [node for nodes in children.values() for node in nodes]
    ancestors = top.path()[:0:-1]
    nodes = [top, *below, *ancestors]
    seen = dict(zip(nodes, await masked_snapshots(tree, nodes), strict=True))
    # That has loaded every running job of the tree.
    running = [n for n in tree.nodes.values() if n.stage == CLAIMED and top in n.path()[1:]]
    running.sort(key=lambda job: (job.started_at, job.id))

    def branch(node: Node, skipped: int = 0) -> Branch:
        shown = list(map(branch, children.get(node, ())))
        members = tuple(each for each in shown if each.role is None)
        return Branch(
            snapshot=seen[node],
            wait=wait_of(node, around, tx.now),
            ready_at=_ready_at(node, seen[node]),
            role=node.role,
            step=node.state.step,
            members=members,
            more=max(0, len(node.state.positions()) - skipped - len(members)),
            callbacks=tuple(each for each in reversed(shown) if each.role is not None),
        )

    trunk, own = branch(top, paging.start), seen[top]
    entries = await _history(top, children, paging, tx)
    actions = [action for action in ACTIONS if applies(action, top, tx.now, tx.now)]
    refusal = await restart_refusal(ref, tx) if "restart" in actions else None
    profile = around.workers.get(top.worker or 0)
    worker = f"{profile.host}:{profile.pid}" if profile else None
    if worker and entries and entries[-1].kind == "attempt" and not entries[-1].finished_at:
        entries[-1] = replace(entries[-1], worker=worker)
    preview, previous = Preview(tree, paging.value_bytes), {}
    if top.spec.previous and not is_unreached(top):
        previous = dict.fromkeys(top.spec.previous, await preview.of(top.state.input or 0))
    output, earlier_output = await latest_output(tree, top, paging.output_before)
    root = top.top
    return Outline(
        snapshot=own,
        wait=await wait_with_holders(tree, top, around),
        ready_at=trunk.ready_at,
        role=trunk.role,
        step=trunk.step,
        members=trunk.members,
        more=trunk.more,
        callbacks=trunk.callbacks,
        start=paging.start,
        ancestors=tuple(seen[node] for node in ancestors),
        running=tuple(await masked_snapshots(tree, running[:_HIGHLIGHTS])),
        failures=tuple(await masked_snapshots(tree, await _first_failures(tree, top, own.failed))),
        history=tuple(entries[: paging.history_limit]),
        history_start=paging.history_start,
        has_more_history=len(entries) > paging.history_limit,
        previous=previous,
        result=await preview.of(top.id) if own.status == "completed" else None,
        worker=worker if top.stage == CLAIMED else top.state.last_worker(),
        routes=top.spec.routes,
        steps_to_come=() if own.status == "completed" else _steps_to_come(top),
        actions=tuple(each for each in actions if not (each == "restart" and refusal)),
        restart_refusal=refusal,
        cancelled_with=None if (whole := cancelled_with(top)) is top else seen[whole],
        rewinds=None if (workflow := rewinds_workflow(top)) is None else seen[workflow],
        takes_signals=root.stage != ENDED and (root.kind != "job" or root.state.size > 0),
        output=tuple(output),
        earlier_output=earlier_output,
        as_of=tx.now,
    )


async def _load_below(tree: Loader, top: Node, start: int, limit: int) -> dict[Node, list[Node]]:
    """The children to show of each node, by position. Shallow ones come before deep ones."""
    children: dict[Node, list[Node]] = {}
    wanted, room = [(top, top.state.positions()[start : start + limit])], _NESTED_IN_ALL
    for _ in range(_LEVELS):
        ranges = [
            (node.id, positions[0], positions[-1])
            for node, members in wanted
            for positions in (range(-len(node.spec.callbacks), 0), members)
            if positions
        ]
        level = sorted(await tree.fetch_children(ranges), key=lambda n: (n.parent, n.position))
        wanted = []
        for node in level:
            children.setdefault(tree.nodes[node.parent or 0], []).append(node)
            # A returned plan stands for its job, so it gets that job's share.
            most = limit if node.up is top and top.state.has_function else _NESTED_MEMBERS
            members = node.state.positions()[:most]
            if room > 0:
                room -= len(members) + len(node.spec.callbacks)
                wanted.append((node, members))
    return children


async def _first_failures(tree: Loader, top: Node, known: int) -> list[Node]:
    """They are indexed by tree, so a member's may lie behind those of others."""
    found, after = await failed_jobs(tree, top, 0, _HIGHLIGHTS)
    for _ in range(_FURTHER_PAGES_OF_FAILURES):
        if after is None or len(found) >= min(known, _HIGHLIGHTS):
            break
        page, after = await failed_jobs(tree, top, after, 100)
        found += page
    return found[:_HIGHLIGHTS]


async def _history(
    top: Node, children: dict[Node, list[Node]], paging: Paging, tx: Tx
) -> list[HistoryEntry]:
    """A page of it, and one entry more if there is one."""
    is_small = all(node.state.size <= _MOST_LOOKED_THROUGH for node in (top, *children))
    found: list[HistoryEntry] = []
    to_skip, latest = paging.history_start, None
    async for entry in history(top.ref, lambda look: look(tx), under_way=is_small, to_show=True):
        if entry.kind == "attempt":
            # A job that waits, or was cancelled while it did, bears its last attempt's number.
            attempt, latest = latest, (entry.name, entry.run, entry.attempt)
            if attempt == latest or not entry.attempt:
                entry = replace(entry, attempt=entry.attempt + 1, started_at=None, error=None)
                entry = replace(entry, worker=None, ready_at=None)
        if (to_skip := to_skip - 1) < 0:
            found.append(entry)
        if len(found) > paging.history_limit:
            break
    return found


def _ready_at(node: Node, now: Snapshot) -> datetime | None:
    if is_unreached(node):
        return None
    return optional_datetime(node.state.since) if isinstance(node.state, SleepState) else now.run_at


def _steps_to_come(flow: Node) -> tuple[str, ...]:
    if not isinstance(state := flow.state, FlowState) or not state.todo:
        return ()
    following = {
        route.step: to.restart_at if isinstance(to := route.next, Ending) else to
        for route in flow.spec.routes
    }
    failed = {position: step for step, position in state.open_failures.items()}
    resumes_at = state.todo[-1]
    begun = None if isinstance(resumes_at, str) else failed.get(resumes_at, state.at_step)
    step, steps = following.get(begun) if begun else resumes_at, list[str]()
    while isinstance(step, str) and step not in (begun, *steps):
        steps.append(step)
        step = following[step]
    return tuple(steps)
