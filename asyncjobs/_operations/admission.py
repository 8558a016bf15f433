"""Admitting waiting nodes at the gates where a permit may have come free.

One transaction at a time admits, and only it changes a gate's count of the permits that are out.
"""

from collections.abc import Callable, Collection, Mapping

from .._queries.rows import heads
from .._queries.survey import Survey
from .._rules import lines
from .._rules.gates import next_gates, park, serve
from .._rules.node import Node
from .._rules.spec import Gate
from .._rules.tree import CHUNK
from .._stores.sql import among
from .deadlocks import break_circle
from .erase import drop_orphans
from .workspace import Workspace

_DUE = (
    "SELECT id, gate, size, cost, nested, (SELECT taken FROM asyncjobs_gates WHERE name = p.gate)"
    " FROM asyncjobs_permits p WHERE until <= $1 ORDER BY until LIMIT $2"
)
_LATER = "SELECT min(until) FROM asyncjobs_permits WHERE until > $1"
_WAITER = "-n.priority, n.id, coalesce(n.root, n.id), n.line"


async def admit_waiting(space: Workspace, found: Survey, is_served: Callable[[Node], bool]) -> bool:
    """False if other transactions were in the way."""
    tx = space.tx
    if not await tx.try_gates():
        return False
    due, [(later,)] = await tx.gather((_DUE, tx.now, CHUNK), (_LATER, tx.now))
    found.next_permit = tx.now if len(due) == CHUNK else later
    stored = {gate: taken or 0 for _, gate, *_, taken in due}
    taken, sizes = dict(stored), dict.fromkeys(stored, 0)
    for _, gate, size, cost, *_ in due:
        taken[gate] -= cost
        sizes[gate] = max(size, sizes[gate])  # limits that share a name may disagree

    share = max(1, CHUNK // max(1, len(sizes)))
    room = {gate: min(size - taken[gate], share) for gate, size in sizes.items()}
    counts = {lines.GATED + gate: count for gate, count in room.items() if count > 0}
    waiting = sorted(map(tuple, await heads(tx, counts, _WAITER)))
    nodes = {n.id: n for n in await space.load_unless_busy([row[1:3] for row in waiting])}
    if others := {g.name for node in nodes.values() for g in next_gates(node)} - stored.keys():
        sql = f"SELECT name, taken FROM asyncjobs_gates WHERE name {among(1)}"
        counted = dict.fromkeys(others, 0) | {r[0]: r[1] for r in await tx.rows(sql, list(others))}
        stored, taken = stored | counted, taken | counted

    busy, moving = set(), set()
    for _, id, _, line in waiting:
        gate, node = line[1:], nodes.get(id)
        room[gate] -= 1
        if node is None or node.line != line:  # its tree is locked, and nobody may jump the queue
            busy.add(gate)
        elif gate not in busy and serve(space, node, gate, taken, is_served):
            moving.add(gate)
    for gate in busy | moving:
        # Only where somebody moved, or a line that cannot would be looked at without end.
        if gate in busy or (room[gate] <= 0 and taken[gate] < sizes[gate]):
            is_clogged = gate not in busy and taken[gate] <= stored[gate] and sizes[gate] < share
            space.joined[gate] = Gate(gate, sizes[gate] + is_clogged * share)
    nested = {gate for _, gate, _, _, is_nested, _ in due if is_nested}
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
        await drop_orphans(tx, [id for _, id, _, _ in waiting if id not in nodes])
    await tx.execute(f"DELETE FROM asyncjobs_permits WHERE id {among(1)}", [r[0] for r in due])
    await _save_counts(space, {g: count for g, count in taken.items() if count != stored[g]})
    return not busy


async def take_permits_back(space: Workspace, unserved: Collection[str]) -> bool:
    """From ready jobs that no worker would start. False if other transactions had them all."""
    share = max(1, CHUNK // len(unserved))
    waiting = await heads(space.tx, dict.fromkeys(unserved, share), _WAITER)
    nodes = await space.load_unless_busy([(id, root) for _, id, root, _ in waiting])
    for node in nodes:
        if node.line in unserved:
            park(space, node)
    if len(nodes) < len(waiting):
        await drop_orphans(space.tx, [id for _, id, _, _ in waiting])
    return bool(nodes)


async def _save_counts(space: Workspace, changed: Mapping[str, int]) -> None:
    if changed:
        await space.tx.execute(f"DELETE FROM asyncjobs_gates WHERE name {among(1)}", [*changed])
    if out := {gate: count for gate, count in changed.items() if count}:
        await space.tx.insert("asyncjobs_gates", {"name": [*out], "taken": [*out.values()]})
