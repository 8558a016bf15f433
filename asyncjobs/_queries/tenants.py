"""The rotation: which tenant is next in a line where several wait.

The index sorts each priority of a line by tenant. Whoever takes from it remembers the tenant that
it served last, and hops on from there, round and round. So a dispatch does nothing for fairness,
a tenant's own jobs keep their order, and a hop costs one step in the index whatever waits.

Rounds run backwards through the names, or ever newer and higher ones could keep one from ending.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from .._stores.base import Tx
from .._stores.sql import either, first_rows, records
from .rows import heads

Share = tuple[str, int, str]
"""One tenant's part of a line: the line, a priority and the tenant."""


class Waiter(NamedTuple):
    line: str
    priority: int
    tenant: str
    id: int
    root: int


WAITER = "n.line, n.priority, n.tenant, n.id, coalesce(n.root, n.id)"


def _tenant_after(at: str) -> str:
    first = (
        f"(SELECT tenant FROM asyncjobs_nodes WHERE line = {at}.line AND priority = {at}.priority"
        "{} ORDER BY tenant DESC LIMIT 1)"
    )
    return f"coalesce({first.format(f' AND tenant < {at}.tenant')}, {first.format('')})"


_SHARES = {"line": "text", "priority": "bigint", "tenant": "text"}
_NO_TENANT = either(sqlite="NULL", postgres='NULL::text COLLATE "C"')
_NEXT_TENANTS = (
    "WITH RECURSIVE t(line, priority, tenant, origin, most) AS ("
    f"SELECT line, priority, {_tenant_after('w')}, {_NO_TENANT}, most"
    f" FROM {records(1, **_SHARES, most='bigint')}"
    f" UNION ALL SELECT line, priority, {_tenant_after('t')}, coalesce(origin, tenant), most - 1"
    " FROM t WHERE most > 1 AND coalesce(tenant <> origin, tenant IS NOT NULL))"
    " SELECT line, priority, tenant FROM t WHERE coalesce(tenant <> origin, tenant IS NOT NULL)"
)


def in_rotation(waiters: Iterable[Waiter], last: Callable[[int], str]) -> list[Waiter]:
    """By priority, then one of each tenant, beginning after the `last` at that priority."""
    oldest_first = sorted(waiters, key=lambda each: each.id)
    tenants = sorted({each.tenant for each in oldest_first}, reverse=True)
    place, rounds = {tenant: i for i, tenant in enumerate(tenants)}, Counter[tuple[int, str]]()

    def rank(waiter: Waiter) -> tuple[int, int, bool, int]:
        _, priority, tenant, *_ = waiter
        rounds[priority, tenant] += 1
        return -priority, rounds[priority, tenant], tenant >= last(priority), place[tenant]

    return sorted(oldest_first, key=rank)


async def first_in_rotation(
    tx: Tx, counts: Mapping[str, int], last: Callable[[str, int], str]
) -> dict[str, list[Waiter]]:
    """Each line's first `counts` waiters, in rotation. `last` is of a line and a priority."""
    found: dict[str, list[Waiter]] = {line: [] for line in counts}
    for row in await heads(tx, counts, WAITER):
        found[row[0]].append(Waiter(*row))
    # Only where the reading stopped can it have missed a tenant: at a full line's lowest priority.
    contested = []
    for line, waiters in found.items():
        if len(waiters) == counts[line]:
            priority = min([each.priority for each in waiters])
            lowest = [each for each in waiters if each.priority == priority]
            if any(each.tenant for each in lowest):
                contested.append((line, priority, last(line, priority), len(lowest)))
    if contested:
        await _read_each_tenant(tx, contested, found)
    return {
        line: in_rotation(waiters, lambda priority: last(line, priority))[: counts[line]]  # noqa: B023
        for line, waiters in found.items()
    }


async def heads_of_shares(
    tx: Tx, counts: Mapping[Share, int], columns: str, lock: str = ""
) -> list[Sequence[Any]]:
    """Like `heads`."""
    by_count: dict[int, list[Share]] = {}
    for share, count in counts.items():
        by_count.setdefault(count, []).append(share)
    sql = _heads_sql(columns, lock)
    return [row for n, some in by_count.items() for row in await tx.rows(sql, _json(some), n)]


async def _read_each_tenant(
    tx: Tx, contested: list[tuple[str, int, str, int]], found: dict[str, list[Waiter]]
) -> None:
    """Add to `found` enough of the tenants that come next to fill each line's count."""
    shares = [(a, b, c) for a, b, c in await tx.rows(_NEXT_TENANTS, _json(contested))]
    tenants, wanted = Counter(line for line, *_ in shares), {c[0]: c[3] for c in contested}
    have = Counter(each[:3] for line in wanted for each in found[line])
    depths = {s: -(-wanted[s[0]] // tenants[s[0]]) for s in shares}
    read: dict[Share, list[Waiter]] = {}
    while depths:
        # What the first reading gave need not be read again.
        missing = {share: depth for share, depth in depths.items() if have[share] < depth}
        read |= {share: [] for share in missing}
        for row in await heads_of_shares(tx, missing, WAITER):
            read[row[0], row[1], row[2]].append(Waiter(*row))
        sizes = {s: len(read[s]) if s in read else min(have[s], depths.get(s, 0)) for s in shares}
        total = Counter[str]()
        for share, size in sizes.items():
            total[share[0]] += size
        depths = {
            s: 4 * depth
            for s, depth in depths.items()
            if sizes[s] == depth and total[s[0]] < wanted[s[0]]
        }
    for line in wanted:
        found[line] = [each for each in found[line] if each[:3] not in read]
    for (line, _, _), waiters in read.items():
        found[line] += waiters


@lru_cache
def _heads_sql(columns: str, lock: str) -> str:
    first = "line = w.line AND priority = w.priority AND tenant = w.tenant ORDER BY id LIMIT $2"
    rows = first_rows("asyncjobs_nodes", "n", first, lock)
    return f"SELECT {columns} FROM {records(1, **_SHARES)} {rows}"


def _json(rows: Sequence[object]) -> str:
    return msgspec.json.encode(rows).decode()
