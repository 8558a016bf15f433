"""Loading nodes, with their ancestors, into a tree that the rules can look at."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

from .._base.errors import NotFound
from .._rules.node import STAGED, Node, Ref, public_id
from .._rules.tree import Tree
from .._stores.base import Tx
from .nodes import COLUMNS, WITH_ARGS, from_row

_BY_IDS = f"SELECT {COLUMNS} FROM asyncjobs_nodes n WHERE id IN $1"
_BY_ID = f"SELECT {COLUMNS} FROM asyncjobs_nodes n WHERE id = $1"
_BY_RANGES = (
    f"SELECT {WITH_ARGS} FROM TRIPLES($1) w CROSS JOIN asyncjobs_nodes n"
    " WHERE n.parent = w.a AND n.position BETWEEN w.b AND w.c"
)
_BY_RANGE = (
    f"SELECT {WITH_ARGS} FROM asyncjobs_nodes n WHERE parent = $1 AND position BETWEEN $2 AND $3"
)


class Loader(Tree):
    """Reads without locking. What it loads is for looking at, not for changing."""

    _lock = ""

    def __init__(self, tx: Tx) -> None:
        super().__init__(tx.now)
        self.tx = tx

    def adopt(self, rows: Iterable[Sequence[Any]]) -> list[Node]:
        """Nodes for rows of `COLUMNS`. One that is at hand already stays as it is."""
        nodes, at_hand = [], self.nodes
        for node in map(from_row, rows):
            if node.id in at_hand:
                node = at_hand[node.id]
            elif node.parent is None:
                at_hand[node.id] = node
            else:
                node.up = at_hand.get(node.parent)
                self.register(node)
            nodes.append(node)
        return nodes

    async def select(self, condition: str, *params: Any) -> list[Node]:
        """The visible nodes that meet a condition, with their ancestors."""
        sql = f"SELECT {COLUMNS} FROM asyncjobs_nodes n WHERE {condition}{self._lock}"
        return await self.with_ancestors(self.adopt(await self.tx.rows(sql, *params)))

    async def fetch(self, ids: Iterable[int], lock: str | None = None) -> None:
        """Have these nodes at hand, as far as they exist."""
        missing = [id for id in ids if id not in self.nodes]
        lock = self._lock if lock is None else lock
        if len(missing) == 1:
            self.adopt(await self.tx.rows(_BY_ID + lock, missing[0]))
        elif missing:
            self.adopt(await self.tx.rows(_BY_IDS + lock, missing))

    async def fetch_children(self, ranges: Sequence[tuple[int, int, int]]) -> list[Node]:
        """For each parent at hand, its children from one position to another."""
        if len(ranges) == 1:
            return self.adopt(await self.tx.rows(_BY_RANGE + self._lock, *ranges[0]))
        return self.adopt(await self.tx.rows(_BY_RANGES + self._lock, ranges)) if ranges else []

    async def load(self, ids: Collection[int]) -> list[Node]:
        """Those of the nodes that are visible, in order, with their ancestors."""
        await self.fetch(ids)
        return await self.with_ancestors([self.nodes[id] for id in ids if id in self.nodes])

    async def get(self, ref: Ref) -> Node:
        for node in await self.load([ref.id]):
            if node.token == ref.token:
                return node
        raise missing(ref)

    async def with_ancestors(self, nodes: list[Node]) -> list[Node]:
        """Link nodes to their roots, and leave out those that are being staged or deleted."""
        level = [node for node in nodes if node.parent is not None]
        if not level:
            return [node for node in nodes if node.stage < STAGED]
        while level:
            parents = {node.parent for node in level if node.parent is not None}
            await self.fetch(parents)
            for node in level:
                node.up = None if node.parent is None else self.nodes.get(node.parent)
            level = [self.nodes[id] for id in parents if id in self.nodes]
        return [node for node in nodes if (top := node.top).parent is None and top.stage < STAGED]


def missing(ref: Ref) -> NotFound:
    return NotFound(
        f"no work has the id {public_id(ref.id, ref.token)}: it was deleted or pruned, "
        "or is in another database or an uncommitted transaction"
    )
