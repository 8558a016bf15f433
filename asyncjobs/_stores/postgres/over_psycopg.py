"""The application's psycopg connection, blocking or async, in the shape of asyncpg's."""

import sys
from typing import Any

import asyncpg

from ..base import Rows
from ..borrowing import settled


def is_psycopg(connection: object) -> bool:
    psycopg = sys.modules.get("psycopg")
    return psycopg is not None and isinstance(connection, psycopg.BaseConnection)


class Psycopg:
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def is_in_transaction(self) -> bool:
        """Without autocommit, the first statement begins one."""
        connection = self._connection
        return not connection.autocommit or connection.info.transaction_status.name != "IDLE"

    async def fetch(self, sql: str, *params: Any) -> Rows:
        # Only in binary do the fields of a record keep their types.
        return await self._run(sql, params, binary=True)

    async def execute(self, sql: str, *params: Any) -> None:
        await self._run(sql, params, binary=False)

    async def _run(self, sql: str, params: tuple[Any, ...], *, binary: bool) -> Rows:
        import psycopg

        is_async = isinstance(self._connection, psycopg.AsyncConnection)
        raw_cursor = psycopg.AsyncRawCursor if is_async else psycopg.RawCursor  # they take `$1`
        values = [list(each) if isinstance(each, tuple | set) else each for each in params]
        try:
            cursor = raw_cursor(self._connection, row_factory=psycopg.rows.tuple_row)
            try:
                await settled(cursor.execute(sql, values or None, prepare=False, binary=binary))
                rows: Rows = await settled(cursor.fetchall()) if binary else []
            finally:
                await settled(cursor.close())
        except psycopg.Error as error:
            if error.sqlstate is None:
                raise ConnectionError(str(error)) from None
            fields = {"C": error.sqlstate, "M": str(error)}
            raise asyncpg.PostgresError.new(fields) from None
        return rows
