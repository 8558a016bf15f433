"""Loading nodes, with their ancestors, into a tree that the rules can look at."""

from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import compress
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
            if row[_ID] in at_hand:
                nodes.append(at_hand[row[_ID]])
                continue
            try:
                node = from_row(row)
            except (msgspec.DecodeError, KeyError) as error:
                node = self._unreadable(Node(*row), error)
            if node.parent is None:
                at_hand[node.id] = node
            else:
                node.up = at_hand.get(node.parent)
                self.register(node)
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
        tops = [node if node.up is None else node.top for node in nodes]
        if loose := {top for top in tops if top.parent is not None}:
            while loose:
                await self.fetch({node.parent or 0 for node in loose}, lock)
                for node in loose:
                    node.up = self.nodes.get(node.parent or 0)
                loose = {top for n in loose if n.up and (top := n.top).parent is not None}
            tops = [node.top for node in nodes]
        return list(compress(nodes, [top.parent is None and top.stage < STAGED for top in tops]))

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
