"""Keeping `asyncjobs_counts` true. Rows are only added, so no writer waits for another's."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from .._queries.counts import COUNTED_GATES, FAILURES, state_in
from .._queries.rows import LOADED
from .._rules import lines
from .._rules.node import Node
from .._rules.state import KINDS
from .._stores.base import Tx
from .._stores.bulk import columns_of
from .._stores.sql import FOR_UPDATE, UNLESS_LOCKED, among

_Subject = tuple[str, str, str]
_Changes = dict[_Subject, int]

_COLUMNS = "line", "queue", "name", "kind", "status", "root"
_of_node = attrgetter(*_COLUMNS)
_of_row = itemgetter(*map(LOADED.index, _COLUMNS))
_LINE, _STATUS = LOADED.index("line"), LOADED.index("status")

_FOLD_EVERY = 1999  # rows, on average
_MOST_FOLDED = 200_000
_FOLDED_IN_PASSING = 10_000


async def record(tx: Tx, created: Collection[Node], changed: Collection[Node]) -> None:
    """What saving these nodes does to the counts."""
    now = [_of_node(n) for n in (*created, *changed) if n.line or n.status in FAILURES]
    before = [_of_row(r) for n in changed if (r := n.row)[_LINE] or r[_STATUS] in FAILURES]
    if now or before:
        added = await _append(tx, _count(before, -1, _count(now, 1, {})))
        # An application's transaction may last long, or see an old state: it leaves this to others.
        if tx.lot % _FOLD_EVERY < added and not tx.is_applications:
            await fold(tx, _FOLDED_IN_PASSING)


async def forget(tx: Tx, ids: Sequence[int], sign: int = -1) -> None:
    """Before a statement that deletes these nodes, or takes them out of their lines."""
    sql = f"SELECT {', '.join(_COLUMNS)} FROM asyncjobs_nodes WHERE id {among(1)}{FOR_UPDATE}"
    await _append(tx, _count(await tx.rows(sql, ids), sign, {}))


async def recount(tx: Tx, ids: Sequence[int]) -> None:
    """After such a statement, for nodes that may still count."""
    await forget(tx, ids, 1)


async def fold(tx: Tx, most: int = _MOST_FOLDED) -> int:
    """Replace rows by their sums. Returns how many fewer there are."""
    rows = await tx.rows(
        "SELECT id, state, queue, name, change FROM asyncjobs_counts"
        f" ORDER BY id DESC LIMIT {most:d}{UNLESS_LOCKED}"
    )
    sums = Counter[_Subject]()
    for _, state, queue, name, change in rows:
        sums[state, queue, name] += change
    if saved := len(rows) - sum(map(bool, sums.values())):
        await tx.execute(f"DELETE FROM asyncjobs_counts WHERE id {among(1)}", [r[0] for r in rows])
        await _append(tx, sums)
    return saved


def _count(nodes: Iterable[Sequence[Any]], sign: int, changes: _Changes) -> _Changes:
    for (line, queue, name, kind, status, root), alike in groupby(nodes):
        change = sign * len([*alike])
        for subject in _subjects(line, queue, name, kind, status, root is None):
            changes[subject] = changes.get(subject, 0) + change
    return changes


@lru_cache(maxsize=4096)
def _subjects(
    line: str | None, queue: str, name: str, kind: str, status: str, is_root: bool
) -> tuple[_Subject, ...]:
    """The counts that such a node is in."""
    gate = (("gate", "", line),) if line and line.startswith(COUNTED_GATES) else ()
    if line and line[0] == lines.SIGNAL:
        return (("waiting", "", ""),)
    if line and kind in KINDS and KINDS[kind].has_function:
        return (state_in(line), queue, name), *gate
    return ((status, "", ""),) if status in FAILURES and is_root else gate


async def _append(tx: Tx, changes: _Changes) -> int:
    if rows := [(*subject, change) for subject, change in changes.items() if change]:
        await tx.insert("asyncjobs_counts", columns_of(("state", "queue", "name", "change"), rows))
    return len(rows)
