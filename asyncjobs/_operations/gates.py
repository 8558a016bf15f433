"""Admitting waiting nodes at the gates where a place may have come free."""

from .._rules import lines
from .._rules.spec import Gate
from .._rules.tree import CHUNK
from .._rules.waiting import admit
from .._stores.base import Tx
from .erase import drop_orphans
from .nodes import heads
from .workspace import Workspace


async def admit_waiting(tx: Tx) -> bool:
    """False if other transactions were in the way."""
    if not await tx.try_gates():
        return False
    freed = await tx.rows(
        "SELECT id, gate, size FROM asyncjobs_places WHERE until <= $1 ORDER BY until LIMIT $2",
        tx.now,
        CHUNK // 2,
    )
    await tx.execute("DELETE FROM asyncjobs_places WHERE id IN $1", [id for id, _, _ in freed])
    sizes = {gate: size for _, gate, size in freed}
    counts = await tx.rows(
        "SELECT gate, count(*) FROM asyncjobs_places"
        " WHERE gate IN $1 AND (until IS NULL OR until > $2) GROUP BY gate",
        list(sizes),
        tx.now,
    )
    taken = dict.fromkeys(sizes, 0) | {row[0]: row[1] for row in counts}

    space = Workspace(tx)
    share = max(1, CHUNK // max(1, len(sizes)))
    room = {}
    for gate, size in sizes.items():
        if size > taken[gate]:
            room[lines.GATED + gate] = min(size - taken[gate], share)
    waiting = await heads(tx, room, "id, coalesce(root, id), line")
    loaded = await space.load_unless_busy([(id, root) for id, root, _ in waiting])
    nodes = {node.id: node for node in loaded}

    busy = set()
    for id, _, line in waiting:
        gate, node = line[1:], nodes.get(id)
        if node is None or node.line != line:
            # Its tree is locked, or it has just left the line. Nobody may jump the queue.
            busy.add(gate)
        elif gate not in busy and taken[gate] < node.spec.gates[node.state.places].size:
            taken[gate] += 1
            admit(space, node)
        room[line] -= 1
    for line, unused in room.items():
        gate = line[1:]
        if gate in busy or (not unused and taken[gate] < sizes[gate] and share < sizes[gate]):
            space.knocks[gate] = Gate(gate, sizes[gate])
    await space.apply()
    if busy:
        await drop_orphans(tx, [id for id, _, _ in waiting if id not in nodes])
    return not busy
