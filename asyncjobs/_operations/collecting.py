"""Collected calls. They wait at a gate, one goes ahead, and its claim takes others with it."""

from collections import Counter
from collections.abc import Iterable, Mapping

from .._queries.rows import WITH_ARGS, heads
from .._queries.turns import first_in_turn, heads_of_shares
from .._rules import lines
from .._rules.gates import GateState, collect_gate
from .._rules.kinds.job import job_state
from .._rules.node import Node
from .._stores.sql import UNLESS_LOCKED, json_integer
from .workspace import Workspace

_READY_SINCE = f"n.line, coalesce({json_integer('n.state', 'run_at')}, n.created_at)"


async def hold_until_gathered(
    space: Workspace, first: Iterable[Node], states: Mapping[str, GateState]
) -> None:
    """Close the gates of these waiters at which too few have gathered, and not for long enough."""
    gates = {n.line or "": g for n in first if not n.state.permits and (g := collect_gate(n))}
    since: dict[str, list[int]] = {}
    for line, time in await heads(space.tx, {n: g.most for n, g in gates.items()}, _READY_SINCE):
        since.setdefault(line, []).append(time)
    for line, times in since.items():
        gate = gates[line]
        if len(times) < gate.most and (time := min(times) + gate.within) > space.now:
            states[gate.name].is_closed = True
            space.reminders.append((gate, time))


async def companions(space: Workspace, job: Node) -> list[Node]:
    """The calls to run with one that has been claimed, each of them at hand and locked."""
    gate, tx = collect_gate(job), space.tx
    assert gate is not None
    space.released.setdefault("collected", []).append(job.id)
    if gate.most == 1 or job_state(job).is_suspect:  # alone, so that a crash is known to be its
        return []
    line = lines.GATED + gate.name
    waiting = await first_in_turn(tx, {line: gate.most - 1}, lambda *_: job.tenant)
    shares = Counter(each[:3] for each in waiting[line])
    nodes = space.adopt(await heads_of_shares(tx, shares, WITH_ARGS, UNLESS_LOCKED))
    nodes = [node for node in nodes if node.line == line and not job_state(node).is_suspect]
    return await space.with_ancestors(sorted(nodes, key=lambda node: node.id), lock="")
