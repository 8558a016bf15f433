"""Several statements in one round trip.

asyncpg has no pipeline, but it can send a message of plain SQL, in which EXECUTE runs prepared
statements. Such a message has no parameters, so text goes in as base64: whatever it holds, it can
neither be read as SQL nor be shown in clear in the server's log.
"""

import itertools
import re
from binascii import b2a_base64
from collections.abc import Sequence
from typing import Any

import msgspec
from asyncpg.prepared_stmt import PreparedStatement

from .address import Connection

_MOST_PREPARED = 512


class Script:
    def __init__(self, connection: Connection, *, prepares: bool) -> None:
        self._connection, self._prepares = connection, prepares
        self._prepared: dict[str, PreparedStatement[Any]] = {}
        self._numbers = itertools.count()

    async def run(self, statements: Sequence[tuple[str, Sequence[Any]]]) -> None:
        if len(self._prepared) > _MOST_PREPARED:
            self._prepared.clear()  # asyncpg closes them
        worded = [await self._word(sql, list(map(_literal, params))) for sql, params in statements]
        await self._connection.execute("; ".join(worded))

    async def _word(self, sql: str, values: list[str]) -> str:
        if not values:
            return sql
        if not self._prepares:
            return re.sub(r"\$(\d+)", lambda number: f"({values[int(number[1]) - 1]})", sql)
        if (statement := self._prepared.get(sql)) is None:
            name = f"asyncjobs_{next(self._numbers)}"
            statement = self._prepared[sql] = await self._connection.prepare(sql, name=name)
        return f"EXECUTE {statement.get_name()}({', '.join(values)})"


def integer_array(numbers: Sequence[int | None]) -> str:
    """An array as text, since asyncpg would ask of each number whether it is an array itself."""
    return f"{{{msgspec.json.encode([*numbers])[1:-1].decode()}}}"


def _literal(value: Any) -> str:
    if value is None:
        return "NULL"
    if isinstance(value, int):
        return f"{value:d}"
    if isinstance(value, str):
        encoded = b2a_base64(value.encode(), newline=False).decode()
        return f"convert_from(decode('{encoded}', 'base64'), 'UTF8')"
    if not any(isinstance(each, str) for each in value):
        return f"'{integer_array([each if each is None else int(each) for each in value])}'"
    elements = [
        "NULL" if text is None else '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for text in value
    ]
    return _literal(f"{{{','.join(elements)}}}") + "::text[]"
