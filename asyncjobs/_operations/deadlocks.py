"""Finding work that waits in a circle, and failing the one node that closes it.

A gate is stuck if all who hold its permits are. A plan is stuck if something in it waits at a stuck
gate, or one of its jobs awaits a stuck plan.
"""

from collections.abc import Collection

from .._base.snapshot import Failure
from .._queries.loading import Loader
from .._rules import lines
from .._rules.gates import next_gates
from .._rules.kinds.job import JobState
from .._rules.lifecycle import fail_unstarted
from .._rules.node import CLAIMED, CLOSING, WAITING, Node
from .._rules.spec import Gate
from .._stores.base import Tx
from .._stores.sql import among
from .workspace import Workspace

_MOST_MEMBERS = 200
_Circle = list[tuple[Node, Node]]
"""Each holder of a permit, with the node that it waits for at the next gate."""


async def break_circle(space: Workspace, gate: str) -> bool:
    """False if there is one, and another transaction has the node to fail."""
    if (circle := await _Search(space.tx).stuck_gate(gate, ())) is None:
        return True
    victim = circle[-1][1]
    held = [_gate_of(waiter) for _, waiter in [circle[-1], *circle[:-1]]]
    steps = [
        f"{holder.name} holds {_title(gate)} and waits for {waiter.name}, "
        f"which needs {_title(_gate_of(waiter))}"
        for gate, (holder, waiter) in zip(held, circle, strict=True)
    ]
    remedy = "give them different limits, or nest limits in the same order everywhere"
    error = Failure("Deadlock", f"{'; '.join(steps)}: {remedy}", job=victim.name)
    for node in await space.load_unless_busy([(victim.id, victim.top.id)]):
        if node.line == victim.line:
            fail_unstarted(space, node, error)
        return True
    return False


async def awaited_gates(roots: Collection[int], tx: Tx) -> list[str]:
    """Some of the gates at which work in these trees waits."""
    gated = f"line > '{lines.GATED}' AND line < '{lines.STOPPED}' LIMIT {_MOST_MEMBERS}"
    found = await tx.gather(
        # `|| ''` keeps the planner off the index of lines.
        (f"SELECT line FROM asyncjobs_nodes WHERE id {among(1)} AND line || '' > ''", [*roots]),
        (f"SELECT line FROM asyncjobs_nodes WHERE root {among(1)} AND {gated}", [*roots]),
    )
    return list({line[1:] for rows in found for (line,) in rows if line[0] == lines.GATED})


async def ask_to_check(gates: Collection[str], tx: Tx) -> None:
    space = Workspace(tx)
    space.joined, space.nested = {name: Gate(name) for name in gates}, set(gates)
    await space.save()


class _Search:
    def __init__(self, tx: Tx) -> None:
        self._tree = Loader(tx)
        self._free: set[str | int] = set()
        """Gates and plans that are known not to be stuck, or are being looked into."""

    async def stuck_gate(self, gate: str, trail: tuple[str, ...]) -> _Circle | None:
        if gate in trail:
            return []
        if gate in self._free:
            return None
        holders = await self._tree.tx.rows(
            "SELECT node, size FROM asyncjobs_permits WHERE gate = $1 AND until IS NULL", gate
        )
        circle = None
        for id, size in holders:
            loaded = await self._tree.load([id]) if len(holders) >= size else []
            if not loaded or (circle := await self._stuck(loaded[0], (*trail, gate))) is None:
                self._free.add(gate)
                return None
        return circle

    async def _stuck(self, holder: Node, trail: tuple[str, ...]) -> _Circle | None:
        level, seen = [holder], {holder.id}
        while level:
            waiters = {n.line: n for n in level if (n.line or "").startswith(lines.GATED)}
            for waiter in waiters.values():
                gate = _gate_of(waiter).name
                if (rest := await self.stuck_gate(gate, trail)) is not None:
                    return [(holder, waiter), *rest]
            level = [node for node in await self._waited_for(level) if node.id not in seen]
            seen.update(node.id for node in level)
        return None

    async def _waited_for(self, nodes: list[Node]) -> list[Node]:
        awaited = {id for n in nodes if isinstance(n.state, JobState) for id in n.state.awaits}
        found = await self._tree.load(awaited)
        if plans := [node.id for node in nodes if CLAIMED < node.stage <= CLOSING]:
            under_way = f"stage BETWEEN {WAITING} AND {CLOSING} LIMIT {_MOST_MEMBERS}"
            found += await self._tree.select(f"parent {among(1)} AND {under_way}", plans)
        return found


def _gate_of(waiter: Node) -> Gate:
    return next(gate for gate in next_gates(waiter) if waiter.line == lines.GATED + gate.name)


def _title(gate: Gate) -> str:
    control, _, name = gate.name.split(":", 2)
    return f"the limit {name!r}" if control == "limit" else f"the turn of the {control} job {name}"
