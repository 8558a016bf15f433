"""Collected calls. They wait at a gate, one goes ahead, and its claim takes others with it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from .._plans.job import known_jobs
from .._queries.rows import WITH_ARGS, heads
from .._queries.tenants import first_in_rotation, heads_of_shares
from .._rules import attempts, lines
from .._rules.gates import GateState, collect_gate
from .._rules.kinds.job import job_state
from .._rules.node import Node
from .._rules.spec import CollectGate, Gate
from .._rules.waits import may_start
from .._stores.sql import UNLESS_LOCKED, json_integer
from .erase import drop_orphans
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


async def note_companions(
    space: Workspace, granted: Iterable[tuple[Node, Gate]], states: Mapping[str, GateState]
) -> None:
    """A gate's rotation goes on after the tenants that will join the call that it let through."""
    leaders, room = dict[str, Node](), dict[str, int]()
    for node, gate in granted:
        if (
            isinstance(gate, CollectGate)
            and gate.most > 1
            and states[gate.name].memory.last_tenants
        ):
            line = lines.GATED + gate.name
            leaders[line], room[line] = node, gate.most - 1
    if room:
        waiting = await first_in_rotation(space.tx, room, lambda line, _: leaders[line].tenant)
        for line, companions in waiting.items():
            for each in companions:
                states[line[1:]].note_served(each.priority, each.tenant)


async def claim_companions(space: Workspace, claimed: Collection[int]) -> dict[int, list[Node]]:
    """For each of these jobs, claim the calls that are to run with it. The next may then go."""
    tx, companions = space.tx, {id: list[Node]() for id in claimed}
    space.released.setdefault("collected", []).extend(claimed)
    leaders, room = dict[str, Node](), dict[str, int]()
    for job in [space.nodes[id] for id in claimed]:
        # A suspect runs alone, so that a crash is known to be its own.
        is_alone = job_state(job).is_suspect or not known_jobs[job.name].collecting
        if (gate := collect_gate(job)) and not is_alone:
            line = lines.GATED + gate.name
            leaders[line], room[line] = job, gate.most  # its own row may still be in that line
    waiting = await first_in_rotation(tx, room, lambda line, _: leaders[line].tenant)
    for line, some in waiting.items():
        if all(each.id != leaders[line].id for each in some):
            del some[room[line] - 1 :]
    shares = Counter(each[:3] for some in waiting.values() for each in some)
    calls = space.adopt(await heads_of_shares(tx, shares, WITH_ARGS, UNLESS_LOCKED))
    visible = await space.with_ancestors(sorted(calls, key=lambda call: call.id), lock="")
    if len(visible) < len(calls):
        await drop_orphans(tx, [call.id for call in calls])
    for call in visible:
        leader = leaders.get(line := call.line or "")
        if not leader or job_state(call).is_suspect or 1 + len(companions[leader.id]) == room[line]:
            continue
        space.touch(call)
        call.state.permits = len(call.spec.gates)  # its leader's are the attempt's
        if may_start(call, tx.now):
            attempts.claim(call, leader.worker or 0, leader.claim_id, tx.now)
            companions[leader.id].append(call)
        else:
            call.state.permits, call.line, call.due = 0, None, tx.now
    return companions
