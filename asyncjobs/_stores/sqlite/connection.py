"""A connection on aiosqlite's thread that runs a whole transaction in one call.

A transaction spread over awaits would hold the write lock while a job blocks the loop, and a
cancelled caller would leave it open.
"""

import sqlite3
import threading
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, cast

import aiosqlite

from ..._base.unsuspended import run_to_end
from ..borrowing import settled
from .forks import ForkSafeConnection

_CALL = "-- not SQL: call the function that stands in for the parameters"


class _Unlogged(list[Any]):
    """Parameters, which aiosqlite's DEBUG log would otherwise show, and jobs' values with them."""

    def __repr__(self) -> str:
        return "[...]"


class _Outcome:
    def __init__(self, value: object) -> None:
        self.fetchall = lambda: value


class Connection(ForkSafeConnection):
    run = sqlite3.Connection.execute

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        if sql is not _CALL:
            return self.run(sql, parameters)
        with self.in_use:
            return _Outcome(parameters[0](self))

    def complete[T](self, operation: Awaitable[T]) -> T:
        """Run an operation in the open transaction, and end that."""
        try:
            result = run_to_end(operation)
            self.run("COMMIT")  # unlike commit(), this reuses a prepared statement
        except BaseException:
            self.rollback()
            raise
        return result

    async def first(self, sql: str, params: Sequence[Any]) -> Any:
        # All rows are fetched, because a half-read cursor keeps the WAL from being reused.
        rows = self.run(sql, params).fetchall()
        return rows[0][0] if rows else None

    async def width(self, sql: str, params: Sequence[Any]) -> int:
        return len(self.run(sql, params).description)


def connect(location: str, timeout: float) -> aiosqlite.Connection:
    made: list[aiosqlite.Connection] = []

    def make() -> None:
        options: Any = {"isolation_level": None, "timeout": timeout, "cached_statements": 256}
        made.append(aiosqlite.connect(location, factory=Connection, **options))

    # A thread is a daemon if its maker is. Otherwise a program whose loop stops with the runtime
    # still open would hang at its exit.
    maker = threading.Thread(target=make, daemon=True)
    maker.start()
    maker.join()
    return made[0]


def call[T](thread: aiosqlite.Connection, function: Callable[[Connection], T]) -> Awaitable[T]:
    """Run a function on the connection's thread."""
    return cast(Awaitable[T], thread.execute_fetchall(_CALL, _Unlogged([function])))


class BorrowedDriver:
    """The application's own connection, of aiosqlite or of sqlite3."""

    def __init__(self, connection: aiosqlite.Connection | sqlite3.Connection) -> None:
        self._connection = connection

    async def first(self, sql: str, params: Sequence[Any]) -> Any:
        rows, _ = await self.run(sql, params)
        return rows[0][0] if rows else None

    async def width(self, sql: str, params: Sequence[Any]) -> int:
        return len((await self.run(sql, params))[1])

    async def run(self, sql: str, params: Sequence[Any]) -> tuple[list[Any], Sequence[Any]]:
        """The rows, and the columns."""
        cursor = await settled(self._connection.execute(sql, _Unlogged(params)))
        try:
            cursor.row_factory = None
            return list(await settled(cursor.fetchall())), cursor.description
        finally:
            await settled(cursor.close())
