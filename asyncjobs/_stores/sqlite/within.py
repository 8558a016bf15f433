"""Running an operation in a transaction that the application has open."""

import asyncio
import contextlib
import sqlite3
from collections.abc import Callable
from pathlib import Path
from weakref import WeakKeyDictionary

import aiosqlite

from ..._base.errors import InvalidState, StoreError
from ..base import Operation
from .connection import BorrowedDriver
from .tx import SqliteTx

Borrowed = aiosqlite.Connection | sqlite3.Connection


async def check_database(connection: Borrowed, path: Path) -> None:
    # Not a SELECT. After one, the transaction would fail at a held write lock instead of waiting.
    [(_, _, main), *_], _ = await BorrowedDriver(connection).run("PRAGMA database_list", ())
    if not main or not (path.exists() and path.samefile(main)):
        raise InvalidState(f"connection= is to another database than {path}")


async def run_within[T](
    connection: Borrowed, operation: Operation[T], clock: Callable[[], int] | None
) -> T:
    tx = SqliteTx(BorrowedDriver(connection), clock)
    try:
        # Takes the write lock, and begins the transaction where the driver does so implicitly.
        await tx.execute("UPDATE asyncjobs_meta SET value = value WHERE name = 'retired_id'")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY_SNAPSHOT:
            raise
        raise StoreError(
            "the file has changed since your transaction first read it: roll back and retry it, "
            "or start it with BEGIN IMMEDIATE"
        ) from error
    if not connection.in_transaction:
        raise InvalidState("connection= has no open transaction: BEGIN one first")
    await tx.execute("SAVEPOINT asyncjobs")
    try:
        return await operation(tx)
    except BaseException:
        await tx.execute("ROLLBACK TO asyncjobs")
        raise
    finally:
        await tx.execute("RELEASE asyncjobs")


class SuspendedCheckpoints:
    """The application's connections, whose checkpoints the store makes while it is open."""

    def __init__(self) -> None:
        self._settings: WeakKeyDictionary[aiosqlite.Connection, int] = WeakKeyDictionary()

    async def add(self, connection: aiosqlite.Connection) -> None:
        driver = BorrowedDriver(connection)
        if pages := await driver.first("PRAGMA wal_autocheckpoint", ()):
            self._settings[connection] = pages
            await driver.first("PRAGMA wal_autocheckpoint = 0", ())

    async def resume(self) -> None:
        for connection, pages in list(self._settings.items()):
            with contextlib.suppress(Exception):  # it has been closed, or will get to this later
                setting = BorrowedDriver(connection).first(f"PRAGMA wal_autocheckpoint={pages}", ())
                await asyncio.wait_for(setting, 1)
