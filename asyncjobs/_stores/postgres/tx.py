"""Operations' SQL on PostgreSQL. Many rows go in as one array for each column."""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from typing import Any

from ..base import Query, Rows, Tx
from ..bulk import (
    Binder,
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
from .script import Script, Statement, integer_array

# Advisory locks with two keys, which cannot clash with the workers' own, which have one.
_LOCKS = 0x616A6F62
SCHEMA_LOCK, CLAIM_LOCK, _GATE_LOCK = (f"{_LOCKS}, {number}" for number in (1, 2, 3))

STALL_SECONDS = 10
LOCK_SECONDS = 5

# Every query here is written for one index. Statistics about a queue are always out of date, and
# with them the planner scans a table that was empty a moment ago.
SETTINGS = (
    *(f"enable_{way} = off" for way in ("seqscan", "bitmapscan", "hashjoin", "mergejoin", "sort")),
    "jit = off",
    "plan_cache_mode = force_generic_plan",
    "max_parallel_workers_per_gather = 0",
    f"lock_timeout = '{LOCK_SECONDS}s'",
)
BEGIN_WRITE = "; SET LOCAL ".join(["BEGIN", *SETTINGS])
"""A transaction in which the planner chooses as it does for operations."""

# In characters, of up to four bytes. At a message of 1 GB, the server just hangs up.
_LARGEST_STATEMENT = 64 * 1024 * 1024
_LARGEST_SCRIPT = 256 * 1024  # beyond this, parsing costs more than a round trip


class PostgresTx(Tx):
    def __init__(
        self,
        connection: Connection,
        wall: int,
        clock: Callable[[], int] | None,
        script: Script | None = None,
        reserved_ids: Sequence[int] = (),
    ) -> None:
        """Given a `script`, writes are held back until the next read or the commit."""
        super().__init__(wall, clock)
        self._connection, self._script = connection, script
        self._held: list[Statement] = []
        self._held_size = 0
        self._reserved_ids = list(reserved_ids)
        self.expected: Sequence[Query] = ()
        """The operation's first `gather`, if that is known."""
        self.early_answer: Sequence[Rows] | None = None
        """To that, if it came with BEGIN."""
        self.has_written, self.is_applications = False, script is None
        self.may_have_grown = statistics.is_time_to_look(reserved_ids)
        self.rows_updated = self.ids_used = 0

    async def rows(self, sql: str, *params: Any) -> Rows:
        if self._held:
            return (await self.gather((sql, *params)))[0]
        return await self._fetch(for_postgres(sql), params)

    async def gather(self, *queries: Query) -> Sequence[Rows]:
        if not queries:
            return []
        is_expected = not self.has_written and list(queries) == self.expected
        self.expected = ()
        if is_expected and self.early_answer is not None:
            return self.early_answer
        if (self._held or is_expected) and self._script is not None and self._script.prepares:
            return (await self._send(await self._script.question(queries)))[0]
        if len(queries) == 1:  # rows within a row cost the server twice as much
            return [await self._fetch(for_postgres(queries[0][0]), queries[0][1:])]
        statement = _as_one_row(*[(query[0], len(query) - 1) for query in queries])
        params = [param for query in queries for param in query[1:]]
        return list((await self._fetch(statement, params))[0])

    async def value(self, sql: str, *params: Any) -> Any:
        rows = await self._fetch(for_postgres(sql), params)
        return rows[0][0] if rows else None

    async def execute(self, sql: str, *params: Any) -> None:
        await self._write(for_postgres(sql), params, size_of(params))

    async def insert(self, table: str, columns: Columns) -> None:
        await self._bulk(insert_sql, table, columns)

    async def update(self, table: str, ids: Sequence[int], columns: Columns) -> None:
        self.rows_updated += len(ids)
        await self._bulk(update_sql, table, {"id": ids, **columns})

    async def new_ids(self, count: int) -> Sequence[int]:
        self.ids_used += count
        ids, self._reserved_ids = self._reserved_ids[:count], self._reserved_ids[count:]
        if len(ids) < count:
            more = await self.value(f"SELECT {next_ids('$1')}", count - len(ids))
            self.may_have_grown |= statistics.is_time_to_look(more)
            ids += more
        return ids

    async def try_gates(self, *queries: Query) -> tuple[bool, Sequence[Rows]]:
        # Two statements, since the queries must see what the lock's last holder committed.
        lock: Query = (f"SELECT pg_try_advisory_xact_lock({_GATE_LOCK})",)
        if (script := self._script) is None or not script.prepares:
            return await self.value(*lock), await self.gather(*queries)
        questions = await script.question([lock]), await script.question(queries)
        [[(is_locked,)]], answer = await self._send(*questions)
        return is_locked, answer

    async def send_held(self, *then: str) -> None:
        """Send the writes that were held back, and `then` these statements, in one round trip."""
        if self._held or then:
            await self._send(*[(sql, ()) for sql in then])

    async def _send(self, *then: Statement) -> Sequence[Sequence[Rows]]:
        assert self._script is not None
        statements, self._held, self._held_size = [*self._held, *then], [], 0
        return await self._script.run(statements)

    async def _fetch(self, sql: str, params: Sequence[Any]) -> Rows:
        await self.send_held()
        rows: Any = await self._connection.fetch(sql, *params)
        return rows  # type: ignore[no-any-return]

    async def _write(self, sql: str, params: Sequence[Any], size: int) -> None:
        self.has_written = True
        if self._held_size + size > _LARGEST_SCRIPT:
            await self.send_held()
        if self._script is None or size > _LARGEST_SCRIPT:
            await self._connection.execute(sql, *params)
        else:
            # Copies, as the operation may go on to change its lists.
            self._held.append((sql, [[*p] if isinstance(p, list | set) else p for p in params]))
            self._held_size += size

    async def _bulk(self, make_sql: Callable[..., str], table: str, columns: Columns) -> None:
        sql, params = bulk_statement(make_sql, binding, table, columns)
        size, half = size_of(params), len(next(iter(columns.values()))) // 2
        if size <= _LARGEST_STATEMENT or not half:
            await self._write(sql, params, size)
        else:
            for part in (slice(half), slice(half, None)):
                await self._bulk(make_sql, table, {name: v[part] for name, v in columns.items()})


def lock_roots(roots: Collection[int]) -> str:
    ids = integer_array([int(root) for root in roots])
    return f"SELECT FROM asyncjobs_nodes WHERE id = ANY('{ids}') ORDER BY id FOR UPDATE"


def next_ids(count: int | str) -> str:
    return f"ARRAY(SELECT nextval('asyncjobs_ids') FROM generate_series(1, {count}))"


def bulk_statement(
    make_sql: Callable[..., str], bind: Binder, table: str, columns: Columns
) -> tuple[str, list[Any]]:
    constant, varying = split_constants(columns)
    if not varying:  # one array must say how many rows there are
        first = next(iter(columns))
        varying[first] = columns[first]
        del constant[first]
    arrays = [integer_array(v) if name in INTEGER_COLUMNS else v for name, v in varying.items()]
    sql = make_sql(bind, table, tuple(constant), tuple(varying))
    return sql, [*constant.values(), *arrays]


def size_of(params: Sequence[Any]) -> int:
    size = 0
    for param in params:
        if isinstance(param, str):
            size += len(param)
        elif isinstance(param, Collection):
            size += sum([len(each) if isinstance(each, str) else 8 for each in param])
    return size


@lru_cache(maxsize=1024)
def _as_one_row(*queries: tuple[str, int]) -> str:
    """From each query's SQL and number of parameters. Each column is an array of its rows."""
    columns, used = [], 0
    for sql, count in queries:
        shifted = shift_parameters(for_postgres(sql), "$", used)
        columns.append(f"ARRAY(SELECT ROW(q.*) FROM ({shifted}) q)")
        used += count
    return f"SELECT {', '.join(columns)}"


def binding(constant: Names, varying: Names) -> Binding:
    values = {
        name: f"${index}::{'bigint' if name in INTEGER_COLUMNS else 'text'}"
        for index, name in enumerate(constant, 1)
    }
    arrays = ", ".join(
        f"${index}::{'text::bigint' if name in INTEGER_COLUMNS else 'text'}[]"
        for index, name in enumerate(varying, len(constant) + 1)
    )
    values |= {name: f"r.{name}" for name in varying}
    return Binding(values, f"FROM unnest({arrays}) r({', '.join(varying)})")
