"""Loading nodes, with their ancestors, into a tree that the rules can look at."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from .._base.errors import NotFound
from .._rules.ids import Ref, public_id
from .._rules.node import STAGED, Node
from .._rules.tree import Tree
from .._stores.base import Query, Tx
from .._stores.sql import among, lookup, triples
from .rows import COLUMNS, LOADED, WITH_ARGS, as_broken, from_row

Range = tuple[int, int, int]
"""A parent's id, and the first and the last position of some of its children."""

_ID = LOADED.index("id")


class Loader(Tree):
    """Reads without locking. What it loads is for looking at, not for changing."""

    _lock = ""

    def __init__(self, tx: Tx) -> None:
        super().__init__(tx.now)
        self.tx = tx

    def adopt(self, rows: Iterable[Sequence[Any]]) -> list[Node]:
        """Nodes for rows of `COLUMNS`. One that is at hand already stays as it is."""
        nodes, at_hand = [], self.nodes
        for row in rows:
            if (node := at_hand.get(row[_ID])) is None:
                try:
                    node = from_row(row)
                except (msgspec.DecodeError, KeyError) as error:
                    node = self._unreadable(Node(*row), error)
                at_hand[node.id] = node
                if (parent := node.parent) is not None:
                    node.up, self._children[parent, node.position] = at_hand.get(parent), node
            nodes.append(node)
        return nodes

    async def select(self, condition: str, *params: Any, columns: str = COLUMNS) -> list[Node]:
        """The visible nodes that meet a condition, with their ancestors."""
        sql = f"SELECT {columns} FROM asyncjobs_nodes n WHERE {condition}{self._lock}"
        return await self.with_ancestors(self.adopt(await self.tx.rows(sql, *params)))

    async def fetch(
        self, ids: Iterable[int], lock: str | None = None, columns: str = COLUMNS
    ) -> None:
        """Have these nodes at hand, as far as they exist."""
        if missing := [id for id in ids if id not in self.nodes]:
            query = by_ids(missing, self._lock if lock is None else lock, columns)
            self.adopt(await self.tx.rows(*query))

    async def fetch_children(self, ranges: Sequence[Range]) -> list[Node]:
        """Their parents must be at hand."""
        return self.adopt(await self.tx.rows(*by_ranges(ranges, self._lock))) if ranges else []

    async def load(self, ids: Collection[int], columns: str = COLUMNS) -> list[Node]:
        """Those of the nodes that are visible, in order, with their ancestors."""
        await self.fetch(ids, columns=columns)
        return await self.with_ancestors([self.nodes[id] for id in ids if id in self.nodes])

    async def get(self, ref: Ref) -> Node:
        for node in await self.load([ref.id]):
            if node.token == ref.token:
                return node
        raise missing(ref)

    async def with_ancestors(self, nodes: list[Node], lock: str | None = None) -> list[Node]:
        """Link nodes to their roots, and leave out those that are being staged or deleted."""
        level: Collection[Node] = nodes
        is_any_hidden = False
        while level:  # by levels, as many nodes have the same parent
            if loose := [node for node in level if node.up is None and node.parent is not None]:
                await self.fetch({node.parent or 0 for node in loose}, lock)
                for node in loose:
                    node.up = self.nodes.get(node.parent or 0)
            is_any_hidden |= any(n.parent or n.stage >= STAGED for n in level if n.up is None)
            level = {node.up for node in level if node.up is not None}
        if not is_any_hidden:
            return nodes
        return [n for n in nodes if (top := n.top).parent is None and top.stage < STAGED]

    def _unreadable(self, node: Node, error: Exception) -> Node:
        """One bad row must not keep a whole listing from being read."""
        return as_broken(node, repr(error), self.now)


def by_ids(ids: Sequence[int], lock: str, columns: str = COLUMNS) -> Query:
    is_one = len(ids) == 1  # which is much cheaper than a list of one
    return _by_ids(columns, is_one, lock), ids[0] if is_one else ids


def by_ranges(ranges: Sequence[Range], lock: str) -> Query:
    return _by_ranges(lock), msgspec.json.encode(ranges).decode()


@lru_cache
def _by_ids(columns: str, is_one: bool, lock: str) -> str:
    return (
        f"SELECT {columns} FROM asyncjobs_nodes n WHERE id {'= $1' if is_one else among(1)}{lock}"
    )


@lru_cache
def _by_ranges(lock: str) -> str:
    children = "n.parent = w.a AND n.position BETWEEN w.b AND w.c"
    return f"SELECT {WITH_ARGS} FROM {triples(1)} {lookup('asyncjobs_nodes', 'n', children, lock)}"


def missing(ref: Ref) -> NotFound:
    return NotFound(
        f"no work has the id {public_id(ref.id, ref.token)}: it was deleted or pruned, "
        "or is in another database or an uncommitted transaction"
    )
