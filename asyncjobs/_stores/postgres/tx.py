"""Operations' SQL on PostgreSQL. Many rows go in as one array for each column."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from ..base import Query, Rows, Tx
from ..bulk import (
    Binding,
    Columns,
    Names,
    insert_sql,
    shift_parameters,
    split_constants,
    update_sql,
)
from ..schema import INTEGER_COLUMNS
from ..sql import for_postgres
from . import statistics
from .address import Connection

NOW = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"

# Advisory locks with two keys, which cannot clash with the workers' own, which have one.
_LOCKS = 0x616A6F62
SCHEMA_LOCK, CLAIM_LOCK, _GATE_LOCK = (f"{_LOCKS}, {number}" for number in (1, 2, 3))

STALL_SECONDS = 10

# Every query here is written for one index. Statistics about a queue are always out of date, and
# with them the planner scans a table that was empty a moment ago.
_SETTINGS = (
    "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;"
    " SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;"
    " SET LOCAL enable_sort = off; SET LOCAL plan_cache_mode = force_generic_plan;"
    " SET LOCAL max_parallel_workers_per_gather = 0;"
    # A frozen worker must not keep its locks.
    f" SET LOCAL idle_in_transaction_session_timeout = '{STALL_SECONDS}s';"
    " SET LOCAL lock_timeout = '5s'"
)
BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"
BEGIN_WRITE = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_SETTINGS}"


class PostgresTx(Tx):
    def __init__(self, connection: Connection, wall: int, clock: Callable[[], int] | None) -> None:
        super().__init__(wall, clock)
        self._connection = connection
        self.has_written = self.may_have_grown = False
        self.rows_updated = 0

    async def rows(self, sql: str, *params: Any) -> Rows:
        rows: Any = await self._connection.fetch(_translate(sql), *_bind(sql, *params))
        return rows  # type: ignore[no-any-return]

    async def gather(self, *queries: Query) -> Sequence[Rows]:
        if not queries:
            return []
        statement = _as_one_row(*[(query[0], len(query) - 1) for query in queries])
        params = [param for query in queries for param in _bind(*query)]
        return list((await self._connection.fetch(statement, *params))[0])

    async def value(self, sql: str, *params: Any) -> Any:
        return await self._connection.fetchval(_translate(sql), *params)

    async def execute(self, sql: str, *params: Any) -> None:
        self.has_written = True
        await self._connection.execute(_translate(sql), *params)

    async def insert(self, table: str, columns: Columns) -> None:
        await self._bulk(insert_sql, table, columns)

    async def update(self, table: str, ids: Sequence[int], columns: Columns) -> None:
        await self.update_matching(table, ids, columns, {})

    async def update_matching(
        self, table: str, ids: Sequence[int], columns: Columns, expected: Mapping[str, Any]
    ) -> int:
        status = await self._bulk(update_sql, table, {"id": ids, **columns}, expected)
        self.rows_updated += (count := int(status.removeprefix("UPDATE ")))
        return count

    async def new_ids(self, count: int) -> Sequence[int]:
        ids: list[int] = await self.value(
            "SELECT array_agg(nextval('asyncjobs_ids')) FROM generate_series(1, $1)", count
        )
        self.may_have_grown |= bool(ids) and statistics.is_time_to_look(ids)
        return ids

    async def lock(self, roots: Collection[int]) -> None:
        sql = "SELECT id FROM asyncjobs_nodes WHERE id IN $1 ORDER BY id FOR UPDATE"
        await self.rows(sql, list(roots))

    async def try_gates(self) -> bool:
        return bool(await self.value(f"SELECT pg_try_advisory_xact_lock({_GATE_LOCK})"))

    async def _bulk(
        self,
        make_sql: Callable[..., str],
        table: str,
        columns: Columns,
        expected: Mapping[str, Any] = {},
    ) -> str:
        constant, varying = split_constants(columns)
        if not varying:  # one array must say how many rows there are
            first = next(iter(columns))
            varying[first] = columns[first]
            del constant[first]
        sql = make_sql(_binding, table, tuple(constant), tuple(varying), *expected)
        self.has_written = True
        arrays = [_literal(v) if name in INTEGER_COLUMNS else v for name, v in varying.items()]
        return await self._connection.execute(sql, *constant.values(), *arrays, *expected.values())


def _bind(sql: str, *params: Any) -> Sequence[Any]:
    if "TRIPLES($1)" in sql:
        return (msgspec.json.encode(params[0]).decode(), *params[1:])
    return params


@lru_cache(maxsize=1024)
def _as_one_row(*queries: tuple[str, int]) -> str:
    """From each query's SQL and number of parameters. Each column is an array of its rows."""
    columns, used = [], 0
    for sql, count in queries:
        shifted = shift_parameters(_translate(sql), "$", used)
        columns.append(f"ARRAY(SELECT ROW(q.*) FROM ({shifted}) q)")
        used += count
    return f"SELECT {', '.join(columns)}"


def _literal(numbers: Sequence[int | None]) -> str:
    """An array as text, since asyncpg would ask of each number whether it is an array itself."""
    return f"{{{msgspec.json.encode(numbers)[1:-1].decode()}}}"


@lru_cache(maxsize=1024)
def _translate(sql: str) -> str:
    triple = ", ".join(f"(t ->> {i})::bigint AS {name}" for i, name in enumerate("abc"))
    sql = for_postgres(sql).replace(
        "TRIPLES($1)", f"(SELECT {triple} FROM jsonb_array_elements($1::text::jsonb) t)"
    )
    # A subquery with an OFFSET is planned by itself, and so stays a look-up for each row.
    sql = re.sub(
        r"CROSS JOIN (\w+ (\w)) WHERE (\2\.\w+ = \w\.\w+( AND \2\.\w+ BETWEEN \S+ AND \S+)?)",
        r"CROSS JOIN LATERAL (SELECT * FROM \1 WHERE \3 OFFSET 0) \2 WHERE true",
        sql,
    )
    sql = re.sub(r"EXISTS \((SELECT 1 [^()]*)\)", r"EXISTS (\1 OFFSET 0)", sql)
    sql = sql.replace("IN LOCK ORDER", "ORDER BY parent IS NOT NULL, id")
    return re.sub(r"\bIN (\$\d+)", r"= ANY(\1)", sql)


def _binding(constant: Names, varying: Names) -> Binding:
    values = {
        name: f"${index}::{'bigint' if name in INTEGER_COLUMNS else 'text'}"
        for index, name in enumerate(constant, 1)
    }
    arrays = ", ".join(
        f"${index}::{'text::bigint' if name in INTEGER_COLUMNS else 'text'}[]"
        for index, name in enumerate(varying, len(constant) + 1)
    )
    values |= {name: f"r.{name}" for name in varying}
    return Binding(values, f"FROM unnest({arrays}) r({', '.join(varying)})", "$", len(values))
