"""Admitting waiting nodes at the gates where a place may have come free.

One transaction at a time admits, so what it counts stays an upper bound until it commits.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .._rules import lines
from .._rules.lifecycle import free_places
from .._rules.node import WAITING, Node
from .._rules.spec import Gate
from .._rules.tree import CHUNK
from .._rules.waiting import admit
from .._stores.base import Tx
from .erase import drop_orphans
from .nodes import heads
from .places import PAUSE, count_taken, pause_gate, take_knocks
from .workspace import Workspace

_WAITER = "id, coalesce(root, id), line, CASE kind WHEN 'job' THEN queue END"


async def admit_waiting(tx: Tx) -> bool:
    """False if other transactions were in the way."""
    if not await tx.try_gates():
        return False
    sizes = await take_knocks(tx, CHUNK // 2)
    paused = {queue for (queue,) in await tx.rows("SELECT queue FROM asyncjobs_pauses")}
    closed = [queue for queue in paused if sizes.pop(PAUSE + queue, None)]
    admission = _Admission(tx, paused)
    await admission.serve(sizes)
    await admission.space.apply()
    for queue in closed:
        await admission.take_places_from(queue)
    return not admission.busy


class _Admission:
    def __init__(self, tx: Tx, paused: Collection[str]) -> None:
        self.space = Workspace(tx)
        self.busy: set[str] = set()
        """The gates whose next waiter could not be locked. Nobody may jump the queue."""
        self._tx, self._paused = tx, paused
        self._taken: dict[str, int] = {}

    async def serve(self, sizes: Mapping[str, int]) -> None:
        tx, space, taken = self._tx, self.space, self._taken
        taken |= await count_taken(tx, sizes)
        share = max(1, CHUNK // max(1, len(sizes)))
        unread = {
            lines.GATED + gate: min(size - taken[gate], share)
            for gate, size in sizes.items()
            if size > taken[gate]
        }
        waiting = await self._heads(unread, share)
        loaded = await space.load_unless_busy([(id, root) for id, root, _, _ in waiting])
        nodes = {node.id: node for node in loaded}
        needed = {gate.name for node in loaded for gate in _next_gates(node)}
        taken |= await count_taken(tx, needed - taken.keys())

        moving = set()
        for id, _, line, _ in waiting:
            gate, node = line[1:], nodes.get(id)
            unread[line] -= 1
            if node is None or node.line != line:  # its tree is locked, or it has just left
                self.busy.add(gate)
            elif gate not in self.busy and self._move_on(node, gate):
                moving.add(gate)
        for line, count in unread.items():
            gate = line[1:]
            # Only where somebody moved, or a line that cannot would be looked at without end.
            if gate in self.busy or (gate in moving and count <= 0 and taken[gate] < sizes[gate]):
                space.knocks[gate] = Gate(gate, sizes[gate])
        if self.busy:
            await drop_orphans(tx, [row[0] for row in waiting if row[0] not in nodes])

    async def take_places_from(self, queue: str) -> None:
        """The queue is paused, so its jobs that have places and have not started give them up."""
        holders = await self._tx.rows(
            "SELECT n.id, coalesce(n.root, n.id) FROM asyncjobs_places p"
            " CROSS JOIN asyncjobs_nodes n WHERE p.until IS NULL AND n.id = p.node"
            " AND n.queue = $1 AND n.kind = 'job' AND n.line IS NOT NULL LIMIT $2",
            queue,
            CHUNK,
        )
        space, gate = Workspace(self._tx), pause_gate(queue)
        nodes = await space.load_unless_busy({(id, root) for id, root in holders})
        for node in nodes:
            if node.stage == WAITING:
                _park(space, node)
        if len(nodes) < len({id for id, _ in holders}):
            self.busy.add(gate.name)
        if holders:
            space.knocks[gate.name] = gate
        await space.apply()

    async def _heads(self, counts: Mapping[str, int], share: int) -> list[Sequence[Any]]:
        """The first of each line, and many more of one in which paused jobs are in the way."""
        waiting = await heads(self._tx, counts, _WAITER)
        if clogged := {line: share for _, _, line, queue in waiting if queue in self._paused}:
            waiting = [row for row in waiting if row[2] not in clogged]
            waiting += await heads(self._tx, clogged, _WAITER)
        return waiting

    def _move_on(self, node: Node, at: str) -> bool:
        """Admit a node, or send it to wait where it must. False if that is where it is."""
        space, gates = self.space, _next_gates(node)
        full = [gate.name for gate in gates if self._taken[gate.name] >= gate.size]
        if node.kind == "job" and node.queue in self._paused:
            _park(space, node)
        elif at.startswith(PAUSE):
            space.schedule(node)
        elif at in full:
            return False
        elif full:
            node.line = lines.GATED + full[0]
            space.touch(node)
        else:
            for gate in gates:
                self._taken[gate.name] += 1
                admit(space, node)
        return True


def _next_gates(node: Node) -> Sequence[Gate]:
    """A limit and a rate are taken together: one held while waiting would delay other jobs."""
    rest = node.spec.gates[node.state.places :]
    return rest if rest and rest[0].name.startswith("limit:") else rest[:1]


def _park(space: Workspace, node: Node) -> None:
    free_places(space, node, used=False)
    node.line = lines.GATED + pause_gate(node.queue).name
    space.touch(node)
