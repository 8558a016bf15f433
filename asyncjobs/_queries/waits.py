"""What a node that is not at work waits for, in words."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Self

from .._base.time import SECOND, optional_datetime
from .._rules import lines
from .._rules.ids import public_id
from .._rules.kinds.job import JobState
from .._rules.node import CLAIMED, Node
from .._rules.runs import is_unreached
from .._rules.spec import Gate, RateGate
from .._rules.views import status_of
from .._stores.base import Store, Tx
from .counts import MAILBOX
from .loading import Loader
from .workers import Profile, live_profiles

_MOST_HOLDERS = 10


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
    is_open_ended: bool = False
    """It may end at any time, and `until` is only its timeout."""


class Surroundings(NamedTuple):
    """What holds jobs up from outside their plans."""

    paused: set[str]
    workers: dict[int, Profile]
    """The live ones."""

    @classmethod
    async def read(cls, store: Store, tx: Tx) -> Self:
        paused = {queue for (queue,) in await tx.rows("SELECT queue FROM asyncjobs_pauses")}
        return cls(paused, await live_profiles(store, tx))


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
        reason = "its turn" if node.position >= 0 else "the end of its plan"
        return Wait(reason, holders=(link_to(node.up),))
    if line.startswith(MAILBOX):
        return Wait(f"the signal {node.name}", optional_datetime(node.due), is_open_ended=True)
    if state.run_at is not None and state.run_at > now:
        reason = "its retry" if line.startswith(lines.BACKOFF) else "its time"
        return Wait(reason, optional_datetime(state.run_at))
    if line.startswith(lines.GATED):
        return Wait(_gate_in_words(next(g for g in node.spec.gates if g.name == line[1:])))
    if not line or not state.has_function:
        return None
    if node.queue in around.paused:
        return Wait(f"the paused queue {node.queue}", needs_help=True)
    if not any(worker.can_run(node.queue, node.name) for worker in around.workers.values()):
        return Wait(f"a worker that has this job and serves {node.queue}", needs_help=True)
    return Wait("a free worker")


async def wait_with_holders(tree: Loader, node: Node, around: Surroundings) -> Wait | None:
    """Also who has the permits that it waits for, or what its function awaits."""
    wait, ids = wait_of(node, around, tree.now), []
    if wait is None and node.stage == CLAIMED and isinstance(node.state, JobState):
        if ids := list(node.state.awaits[:_MOST_HOLDERS]):
            wait = Wait("other work that it awaits")
    elif wait is not None and not wait.holders and (node.line or "").startswith(lines.GATED):
        rows = await tree.tx.rows(
            "SELECT node FROM asyncjobs_permits WHERE gate = $1 AND until IS NULL"
            f" AND node IS NOT NULL LIMIT {_MOST_HOLDERS}",
            (node.line or "")[1:],
        )
        ids = [id for (id,) in rows]
    if wait is None or not ids:
        return wait
    return Wait(wait.reason, wait.until, tuple(map(link_to, await tree.load(ids))))


def _gate_in_words(gate: Gate) -> str:
    kind, key, name = gate.name.split(":", 2)
    keyed = " for its key" if key else ""
    if isinstance(gate, RateGate):
        return f"the rate {name}, of {gate.size:,} in {gate.period / SECOND:g}s{keyed}"
    return {
        "limit": f"the limit {name}, of {gate.size:,} at once{keyed}",
        "unique": "an equal call to end",
        "turnstile": "its turn at its limit and its rate",
    }.get(kind, f"its turn at {name}")
