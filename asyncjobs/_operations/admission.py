"""Admitting waiting nodes at the gates where a permit may have come free.

One transaction at a time admits, and only it changes a gate's count of the permits that are out.
"""

import heapq
from collections.abc import Callable, Collection, Mapping

import msgspec

from .._queries.rows import heads
from .._queries.survey import SURVEY, Survey, read_survey
from .._queries.tenants import WAITER, Waiter, first_in_rotation
from .._rules import lines
from .._rules.gates import GateState, Memory, next_gates, park, serve
from .._rules.node import Node
from .._rules.spec import Gate
from .._rules.tree import CHUNK
from .._stores.base import Rows
from .._stores.sql import among
from .collecting import hold_until_gathered, note_companions
from .deadlocks import break_circle
from .demand import Claimant
from .erase import drop_orphans
from .snoozes import close_gates
from .tickets import ORDERED, next_in_order
from .workspace import Workspace

_DUE = (
    "SELECT id, gate, size, cost, nested, (SELECT taken FROM asyncjobs_gates WHERE name = p.gate),"
    " (SELECT memory FROM asyncjobs_gates WHERE name = p.gate)"
    " FROM asyncjobs_permits p WHERE until <= $1 ORDER BY until LIMIT $2"
)
_LATER = "SELECT min(until) FROM asyncjobs_permits WHERE until > $1"
_GATES = f"SELECT name, taken, memory FROM asyncjobs_gates WHERE name {among(1)}"

_Row = tuple[int, str | None]
"""A gate as it is stored."""


async def admit_waiting(space: Workspace, claimant: Claimant) -> tuple[bool, Survey]:
    """False if other transactions were in the way; and a new survey, which came along."""
    tx = space.tx
    is_mine, [rows, due, [(later,)]] = await tx.try_gates(
        SURVEY, (_DUE, tx.now, CHUNK), (_LATER, tx.now)
    )
    found = read_survey(rows, tx.now)
    if not is_mine:
        return False, found
    found.next_permit = tx.now if len(due) == CHUNK else later
    is_unhindered = await _admit(
        space, due, found, lambda job: claimant.is_served(found, job.queue, job.name)
    )
    return is_unhindered, found


async def _admit(
    space: Workspace, due: Rows, found: Survey, is_served: Callable[[Node], bool]
) -> bool:
    tx = space.tx
    stored: dict[str, _Row] = {gate: (taken or 0, memory) for _, gate, *_, taken, memory in due}
    states, sizes = {gate: _state(*row) for gate, row in stored.items()}, dict.fromkeys(stored, 0)
    for _, gate, size, cost, *_ in due:
        states[gate].taken -= cost
        sizes[gate] = max(size, sizes[gate])  # limits that share a name may disagree
    if found.last_snooze is not None:
        await close_gates(space, states, sizes)

    share = max(1, CHUNK // max(1, len(sizes)))
    room = {gate: min(states[gate].how_many_fit(size), share) for gate, size in sizes.items()}
    waiting = await _next_in_line(space, {g: n for g, n in room.items() if n > 0}, states)
    nodes = {n.id: n for n in await space.load_unless_busy([each[3:] for each in waiting])}
    if others := {g.name for node in nodes.values() for g in next_gates(node)} - stored.keys():
        stored |= dict.fromkeys(others, (0, None))
        stored |= {
            gate: (taken, memory) for gate, taken, memory in await tx.rows(_GATES, [*others])
        }
        states |= {gate: _state(*stored[gate]) for gate in others}
        if found.last_snooze is not None:
            await close_gates(space, {gate: states[gate] for gate in others}, {})
    await hold_until_gathered(space, nodes.values(), states)

    busy, moving, stuck, granted = set[str](), set[str](), set[str](), len(space.granted)
    for line, _, _, id, _ in waiting:
        gate, node = line[1:], nodes.get(id)
        room[gate] -= 1
        if gate in stuck or gate in busy:
            continue
        if node is None or node.line != line:  # its tree is locked, and nobody may jump the queue
            busy.add(gate)
        else:
            (moving if serve(space, node, gate, states, is_served) else stuck).add(gate)
    await note_companions(space, space.granted[granted:], states)
    admitting = {gate.name for _, gate in space.granted[granted:]}
    for gate in busy | (moving - stuck):
        # Only where somebody moved, or a line that cannot would be looked at without end.
        if gate in busy or (room[gate] <= 0 and states[gate].how_many_fit(sizes[gate]) > 0):
            is_clogged = gate not in busy and gate not in admitting and sizes[gate] < share
            space.joined[gate] = Gate(gate, sizes[gate] + is_clogged * share)
    nested = {gate for _, gate, _, _, is_nested, *_ in due if is_nested}
    for gate in nested:
        if gate in space.joined or space.failed:  # one failure may end several circles
            space.joined.setdefault(gate, Gate(gate, sizes[gate]))
            space.nested.add(gate)
        elif not await break_circle(space, gate):
            space.joined[gate] = Gate(gate, sizes[gate])
            space.nested.add(gate)
            busy.add(gate)

    await space.run()
    if busy:
        await drop_orphans(tx, [each.id for each in waiting if each.id not in nodes])
    await tx.execute(f"DELETE FROM asyncjobs_permits WHERE id {among(1)}", [r[0] for r in due])
    rows = {gate: _row(state, gate in space.joined) for gate, state in states.items()}
    await _save_gates(space, {gate: row for gate, row in rows.items() if row != stored[gate]})
    return not busy


async def take_permits_back(space: Workspace, unserved: Collection[str]) -> bool:
    """From ready jobs that no worker would start. False if other transactions had them all."""
    share = max(1, CHUNK // len(unserved))
    waiting = await heads(space.tx, dict.fromkeys(unserved, share), WAITER)
    nodes = await space.load_unless_busy([(id, root) for *_, id, root in waiting])
    for node in nodes:
        if node.line in unserved:
            park(space, node)
    if len(nodes) < len(waiting):
        await drop_orphans(space.tx, [id for *_, id, _ in waiting])
    return bool(nodes)


async def _next_in_line(
    space: Workspace, room: Mapping[str, int], states: Mapping[str, GateState]
) -> list[Waiter]:
    """At each gate in the order of admission, and between gates by priority and age."""
    ordered = {gate for gate in room if gate.startswith(ORDERED)}
    counts = {lines.GATED + gate: count for gate, count in room.items() if gate not in ordered}
    queues = await first_in_rotation(
        space.tx,
        counts,
        lambda line, priority: states[line[1:]].memory.last_tenants.get(priority, ""),
    )
    waiting = list(heapq.merge(*queues.values(), key=lambda each: (-each.priority, each.id)))
    return waiting + await next_in_order(space.tx, ordered) if ordered else waiting


def _state(taken: int, memory: str | None) -> GateState:
    return GateState(taken, msgspec.json.decode(memory, type=Memory) if memory else Memory())


def _row(state: GateState, is_joined: bool) -> _Row:
    """A gate keeps its memory only if it will be looked at again, which then clears it away."""
    is_blank = not (state.taken or state.is_closed or is_joined) or state.memory == Memory()
    return state.taken, None if is_blank else msgspec.json.encode(state.memory).decode()


async def _save_gates(space: Workspace, changed: Mapping[str, _Row]) -> None:
    if changed:
        await space.tx.execute(f"DELETE FROM asyncjobs_gates WHERE name {among(1)}", [*changed])
    if out := {gate: row for gate, row in changed.items() if any(row)}:
        taken, memory = zip(*out.values(), strict=True)
        await space.tx.insert("asyncjobs_gates", {"name": [*out], "taken": taken, "memory": memory})
