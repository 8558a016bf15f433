"""What a node that is not at work waits for, in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from .._base.time import SECOND, optional_datetime
from .._rules import lines
from .._rules.ids import public_id
from .._rules.kinds.job import JobState
from .._rules.node import CLAIMED, Node
from .._rules.runs import is_unreached
from .._rules.snoozes import OF_JOB
from .._rules.spec import Gate, OrderGate, RateGate, TurnstileGate
from .._rules.views import status_of
from .._stores.base import Store, Tx
from .gates import FIRST_IN_ORDER
from .loading import Loader
from .workers import Profile, live_profiles

_MOST_HOLDERS = 10
_HOLDERS = (
    "SELECT node FROM asyncjobs_permits"
    f" WHERE gate = $1 AND until IS NULL AND node IS NOT NULL LIMIT {_MOST_HOLDERS}"
)


@dataclass(frozen=True, slots=True)
class Link:
    id: str
    name: str


@dataclass(frozen=True, slots=True)
class Wait:
    reason: str
    """It follows "Waits for"."""
    until: datetime | None = None
    holders: tuple[Link, ...] = ()
    """Work that it waits on."""
    needs_help: bool = False
    """It will not end by itself."""
    signal: str | None = None
    """The name of one that would end it. `until` is then its timeout."""


class Surroundings(NamedTuple):
    """What holds jobs up from outside their plans."""

    paused: set[str]
    workers: dict[int, Profile]
    """The live ones."""
    snoozes: dict[str, int]
    """When those end that all calls of a job share, by its name."""

    @classmethod
    async def read(cls, store: Store, tx: Tx) -> Self:
        pauses, snoozed = await tx.gather(
            ("SELECT queue FROM asyncjobs_pauses",),
            (
                "SELECT name, until FROM asyncjobs_snoozes WHERE name > $1 AND name < $2",
                *(OF_JOB, OF_JOB[:-1] + ";"),
            ),
        )
        snoozes = {name.removeprefix(OF_JOB): until for name, until in snoozed}
        return cls({queue for (queue,) in pauses}, await live_profiles(store, tx), snoozes)


def link_to(node: Node) -> Link:
    return Link(public_id(node.id, node.token), node.name)


def wait_of(node: Node, around: Surroundings, now: int) -> Wait | None:
    """None for work that runs or has ended, and for a plan that waits only for its members."""
    state, status, line = node.state, status_of(node), node.line or ""
    if node.stage == CLAIMED:
        if node.worker in around.workers:
            return None
        return Wait("another worker, as its own is gone", needs_help=not around.workers)
    if status in ("stopping", "stopped"):
        plan = (link_to(node.top),) if node.up is not None else ()
        whose = "its plan is" if plan else "it is"
        return Wait(f"a restart, as {whose} stopped", holders=plan, needs_help=True)
    if status.is_final or status == "cancelling":
        return None
    if is_unreached(node) and node.up is not None:
        roles = {None: "its turn", "undo": "a failure that would call for it"}
        reason = roles.get(node.role, "the end of its plan")
        return Wait(reason, holders=(link_to(node.up),))
    if line.startswith(lines.SIGNAL):
        timeout = optional_datetime(state.run_at)
        return Wait(f"the signal {node.spec.signal}", timeout, signal=node.spec.signal)
    if state.run_at is not None and state.run_at > now:
        reason = "its retry" if line.startswith(lines.BACKOFF) else "its time"
        reason = "the end of its sleep" if node.kind == "sleep" else reason
        return Wait(reason, optional_datetime(state.run_at))
    if line.startswith(lines.GATED):
        return Wait(", and ".join(map(_gate_in_words, _awaited_gates(node))) or "a permit")
    if not line or not state.has_function:
        return None
    if node.queue in around.paused:
        return Wait(f"the paused queue {node.queue}", needs_help=True)
    if not any(worker.can_run(node.queue, node.name) for worker in around.workers.values()):
        return Wait(f"a worker that has this job and serves {node.queue}", needs_help=True)
    if (until := around.snoozes.get(node.name, 0)) > now:
        return Wait("the end of a shared snooze", optional_datetime(until))
    return Wait("a free worker")


async def wait_with_holders(tree: Loader, node: Node, around: Surroundings) -> Wait | None:
    """Also who has the permits that it waits for, or what its function awaits."""
    wait, ids = wait_of(node, around, tree.now), []
    if wait is None and node.stage == CLAIMED and isinstance(node.state, JobState):
        if ids := list(node.state.awaits[:_MOST_HOLDERS]):
            wait = Wait("other work that it awaits")
    elif wait is not None and not wait.holders:
        for gate in _awaited_gates(node):
            if isinstance(gate, OrderGate):
                rows = await tree.tx.rows(f"SELECT n.id FROM {FIRST_IN_ORDER}", [gate.name])
            else:
                rows = await tree.tx.rows(_HOLDERS, gate.name)
            ids += [id for (id,) in rows if id != node.id and id not in ids]
    if wait is None or not ids:
        return wait
    return Wait(wait.reason, wait.until, tuple(map(link_to, await tree.load(ids))))


def _awaited_gates(node: Node) -> Sequence[Gate]:
    at = [gate for gate in node.spec.gates if lines.GATED + gate.name == node.line]
    return node.spec.gates[-2:] if at and isinstance(at[0], TurnstileGate) else at


def _gate_in_words(gate: Gate) -> str:
    kind, key, name = gate.name.split(":", 2)
    keyed = f" for each {' and '.join(gate.key) or 'key'}" if key else ""
    if isinstance(gate, RateGate):
        return f"the rate {name}, of {gate.size:,} in {gate.period / SECOND:g}s{keyed}"
    return {
        "limit": f"the limit {name}, of {gate.size:,} at once{keyed}",
        "unique": "an equal call to end",
        "debounced": "an equal call to end",
        "ordered": "an earlier call with the same key to complete",
        "collect": "more calls, to run together with",
    }.get(kind, f"its turn at {name}")
