"""Several statements in one round trip.

asyncpg has no pipeline, but it can send a message of plain SQL, in which EXECUTE runs prepared
statements. Such a message has no parameters, so text goes in as base64: whatever it holds, it can
neither be read as SQL nor be shown in clear in the server's log. asyncpg drops the message's rows,
so those come back as notices, in base64 likewise.
"""

import itertools
import re
from binascii import a2b_base64, b2a_base64
from collections.abc import Sequence
from typing import Any

import msgspec
from asyncpg.prepared_stmt import PreparedStatement

from ..base import Query, Rows
from ..bulk import shift_parameters
from ..sql import for_postgres
from .address import Connection

type Statement = tuple[str, Sequence[Any]]

_MOST_PREPARED = 512
_ANSWER = "asyncjobs-answer "  # as the function `asyncjobs_answer` begins its notices
_decode = msgspec.json.Decoder(list[list[tuple[Any, ...]]]).decode


class Script:
    def __init__(self, connection: Connection, *, prepares: bool) -> None:
        self._connection, self.prepares = connection, prepares
        self._prepared: dict[str, PreparedStatement[Any]] = {}
        self._numbers = itertools.count()
        self._questions: dict[tuple[str, ...], str] = {}
        self._answers: list[str] = []
        connection.add_log_listener(self._hear)

    async def run(self, statements: Sequence[Statement]) -> Sequence[Sequence[Rows]]:
        """Returns the answers to those that are questions."""
        if len(self._prepared) > _MOST_PREPARED:
            self._prepared.clear()  # asyncpg closes them
        worded = [await self._word(sql, list(map(_literal, params))) for sql, params in statements]
        self._answers = []
        await self._connection.execute("; ".join(worded))
        return self.take_answers()

    async def question(self, queries: Sequence[Query]) -> Statement:
        """One statement that gives the rows of these queries. Only for a script that `prepares`."""
        key, params = _split(queries)
        if key not in self._questions:
            parts, used = [], 0
            for query in queries:
                sql = for_postgres(query[0])
                width = len((await self._connection.prepare(sql)).get_attributes())
                names = ", ".join(f"c{index}" for index in range(width))
                parts.append(
                    f"(SELECT coalesce(json_agg(json_build_array({names})), '[]')"
                    f" FROM ({shift_parameters(sql, '$', used)}) q({names}))"
                )
                used += len(query) - 1
            self._questions[key] = f"SELECT asyncjobs_answer(json_build_array({', '.join(parts)}))"
        return self._questions[key], params

    def known_question(self, queries: Sequence[Query]) -> str | None:
        """The same as plain SQL, if it is prepared. `take_answers` follows its running."""
        key, params = _split(queries)
        statement, self._answers = self._prepared.get(self._questions.get(key, "")), []
        return None if statement is None else _execute(statement, list(map(_literal, params)))

    def take_answers(self) -> Sequence[Sequence[Rows]]:
        answers, self._answers = self._answers, []
        return [_decode(a2b_base64(each)) for each in answers]

    def _hear(self, _connection: Any, notice: Any) -> None:
        if notice.message.startswith(_ANSWER):
            self._answers.append(notice.message.removeprefix(_ANSWER))

    async def _word(self, sql: str, values: list[str]) -> str:
        if not values and not sql.startswith("SELECT asyncjobs_answer"):
            return sql
        if not self.prepares:
            return re.sub(r"\$(\d+)", lambda number: f"({values[int(number[1]) - 1]})", sql)
        if (statement := self._prepared.get(sql)) is None:
            name = f"asyncjobs_{next(self._numbers)}"
            statement = self._prepared[sql] = await self._connection.prepare(sql, name=name)
        return _execute(statement, values)


def integer_array(numbers: Sequence[int | None]) -> str:
    """An array as text, since asyncpg would ask of each number whether it is an array itself."""
    return f"{{{msgspec.json.encode([*numbers])[1:-1].decode()}}}"


def _split(queries: Sequence[Query]) -> tuple[tuple[str, ...], list[Any]]:
    return tuple([query[0] for query in queries]), [p for query in queries for p in query[1:]]


def _execute(statement: PreparedStatement[Any], values: list[str]) -> str:
    return f"EXECUTE {statement.get_name()}" + (f"({', '.join(values)})" if values else "")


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
