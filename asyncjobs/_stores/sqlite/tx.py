"""Operations' SQL on SQLite.

The sqlite3 module gives up the GIL for each row and each column, and getting it back from a busy
event loop takes milliseconds. So many rows go in, and come out, as one JSON text.
"""

import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import msgspec

from ..._base.time import wall_clock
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
from ..sql import for_sqlite

_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[list[tuple[Any, ...]]]).decode  # the collector lets tuples be

# JSON pays off from a few rows on, and while SQLite need not parse long values for each column.
_FEW_ROWS = 3
_LONG_ROW = 2000

# The newer one hands over each row as it has parsed it.
_EACH = "jsonb_each" if sqlite3.sqlite_version_info >= (3, 51) else "json_each"

_gathered: dict[tuple[str, ...], str] = {}


class Driver(Protocol):
    async def first(self, sql: str, params: Sequence[Any]) -> Any:
        """Run a statement, and return the first value that it gives."""

    async def width(self, sql: str, params: Sequence[Any]) -> int:
        """How many columns a query gives."""


class SqliteTx(Tx):
    def __init__(self, driver: Driver, clock: Callable[[], int] | None) -> None:
        super().__init__(wall_clock(), clock)
        self._driver = driver
        self._next_id: int | None = None

    async def rows(self, sql: str, *params: Any) -> Rows:
        return (await self.gather((sql, *params)))[0]

    async def gather(self, *queries: Query) -> Sequence[Rows]:
        if not queries:
            return []
        key = tuple([query[0] for query in queries])
        if (statement := _gathered.get(key)) is None:
            statement = _gathered[key] = await self._as_one_json_text(queries)
        params = _bind([param for query in queries for param in query[1:]])
        return _decode(await self._driver.first(statement, params))

    async def value(self, sql: str, *params: Any) -> Any:
        return await self._driver.first(for_sqlite(sql), _bind(params))

    async def execute(self, sql: str, *params: Any) -> None:
        await self._driver.first(for_sqlite(sql), _bind(params))

    async def insert(self, table: str, columns: Columns) -> None:
        await self._bulk(insert_sql, table, columns)

    async def update(self, table: str, ids: Sequence[int], columns: Columns) -> None:
        await self._bulk(update_sql, table, {"id": ids, **columns})

    async def new_ids(self, count: int) -> Sequence[int]:
        if self._next_id is None:
            self._next_id = 1 + await self.value(
                "SELECT max(value, coalesce((SELECT max(id) FROM asyncjobs_nodes), 0))"
                " FROM asyncjobs_meta WHERE name = 'retired_id'"
            )
        first, self._next_id = self._next_id, self._next_id + count
        return range(first, first + count)

    async def retire_ids(self, highest: int) -> None:
        await self.execute(
            "UPDATE asyncjobs_meta SET value = $1 WHERE name = 'retired_id' AND value < $1", highest
        )

    async def _as_one_json_text(self, queries: Sequence[Query]) -> str:
        parts, used = [], 0
        for sql, *params in queries:
            plain = for_sqlite(sql)
            width = await self._driver.width(f"SELECT * FROM ({plain}) LIMIT 0", _bind(params))
            names = ", ".join(f"c{index}" for index in range(width))
            parts.append(
                f"(WITH q({names}) AS ({shift_parameters(plain, '?', used)})"
                f" SELECT json_group_array(json_array({names})) FROM q)"
            )
            used += len(params)
        return "SELECT '[' || " + " || ',' || ".join(parts) + " || ']'"

    async def _bulk(self, make_sql: Callable[..., str], table: str, columns: Columns) -> None:
        count = len(next(iter(columns.values())))
        if count > _FEW_ROWS:
            constant, varying = split_constants(columns)
            # One value to a row needs no array around it, which SQLite would parse again.
            rows = (
                [*zip(*varying.values(), strict=True)]
                if len(varying) != 1
                else [*next(iter(varying.values()))]
            )
            if rows and len(data := _encode(rows)) < _LONG_ROW * count:
                sql = make_sql(_binding, table, tuple(constant), tuple(varying))
                params = [*constant.values(), data.decode()]
                await self._driver.first(sql, params)
                return
        sql = make_sql(_binding, table, tuple(columns), ())
        for row in zip(*columns.values(), strict=True):
            await self._driver.first(sql, row)


def _bind(params: Sequence[Any]) -> list[Any]:
    return [p if p is None or type(p) in (int, str) else _encode(p).decode() for p in params]


def _binding(constant: Names, varying: Names) -> Binding:
    values = {name: f"?{index}" for index, name in enumerate(constant, 1)}
    values |= {name: f"json_extract(r.value, '$[{i}]')" for i, name in enumerate(varying)}
    if len(varying) == 1:
        values[varying[0]] = "r.value"
    source = f"FROM {_EACH}(?{len(constant) + 1}) r" if varying else ""
    # UPDATE FROM fills a temporary table.
    return Binding(values, source, joins=varying != ("id",))
