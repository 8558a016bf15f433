"""The SQLite store: one connection that writes and one that reads, each on its own thread."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import aiosqlite

from ..._base.errors import InvalidState, StoreError, StoreUnavailable
from .. import schema
from ..base import Operation, Store, T, Tx
from ..presence import Presence
from .checkpoints import WAL_BYTES, Checkpoints, has_checkpoint_race
from .connection import BorrowedDriver, Connection, call, connect, run_to_end
from .neighbours import Doorbell, Folder, LockFile, absence, lock_name
from .path import usable_path
from .statistics import forget_statistics
from .tx import SqliteTx

_TYPES = {"int": "INTEGER", "text": "TEXT", "serial": "INTEGER PRIMARY KEY"}

_LOCK_PATIENCE = 1.0  # then the writer reports it, and tries again
_OPEN_PATIENCE = 30.0
_LOCK_POLL = 0.0003

_REMEDIES = {
    sqlite3.SQLITE_NOTADB: "check the path; this file is something else",
    sqlite3.SQLITE_CANTOPEN: "check that its folder exists and can be written to",
    sqlite3.SQLITE_READONLY: "check that the file and its folder can be written to",
    sqlite3.SQLITE_FULL: "free some space",
    sqlite3.SQLITE_BUSY: "another program has a transaction open on it",
}


class SqliteStore(Store):
    def __init__(self, path: Path | None, durability: str) -> None:
        self.name = ":memory:" if path is None else str(path)
        self.is_durable = path is not None
        self._path = path
        self._synchronous = "FULL" if durability == "full" else "NORMAL"
        self._threads: list[aiosqlite.Connection] = []
        self._background_reader: aiosqlite.Connection | None = None
        self._connecting = asyncio.Lock()
        self._is_syncing = True
        self._doorbell: Doorbell | None = None
        self._checkpoints: Checkpoints | None = None

    async def open(self, on_hints: Callable[[int], None], *, create: bool) -> None:
        if self._path is not None:
            self._path = usable_path(self._path, create=create)
        with self._errors():
            self._writer = self._reader = await self._connect(timeout=0)
            await call(self._writer, partial(self._prepare, create))
            if self._path is not None:
                self._reader = await self._connect(timeout=_LOCK_PATIENCE)
                self._checkpoints = Checkpoints(self._path)
                self._folder = Folder(self._path)
                with contextlib.suppress(OSError):  # a file system without pipes leaves polling
                    self._doorbell = Doorbell(self._folder, on_hints)

    async def close(self) -> None:
        if (checkpoints := self._checkpoints) is not None:
            await call(self._writer, lambda _: checkpoints.close())
        while self._threads:
            await self._threads.pop().close()
        if self._doorbell is not None:
            self._doorbell.close()

    async def write(
        self,
        operation: Operation[T],
        *,
        fence: bool = False,
        roots: Collection[int] = (),
        synced: bool = True,
    ) -> T:
        return await call(self._writer, partial(self._write, operation, synced))

    async def read(self, operation: Operation[T], *, background: bool = False) -> T:
        reader = self._reader
        if background and self._path is not None:
            async with self._connecting:
                if self._background_reader is None:
                    with self._errors():
                        self._background_reader = await self._connect(timeout=_LOCK_PATIENCE)
            reader = self._background_reader
        return await call(reader, partial(self._read, operation))

    async def within(self, connection: Any, operation: Operation[T]) -> T:
        if not isinstance(connection, aiosqlite.Connection) or self._path is None:
            raise InvalidState(f"connection= must be an aiosqlite connection to {self.name}")
        tx = SqliteTx(BorrowedDriver(connection), self.clock)
        with self._errors():
            main = await tx.value("SELECT file FROM pragma_database_list WHERE name = 'main'")
            if not main or not self._path.samefile(main):
                raise InvalidState(f"connection= is to another database than {self.name}")
            if has_checkpoint_race():
                await tx.execute("PRAGMA wal_autocheckpoint = 0")
            # Takes the write lock, and begins the transaction where the driver does so implicitly.
            await tx.execute("UPDATE asyncjobs_meta SET value = value WHERE name = 'retired_id'")
            if not connection.in_transaction:
                raise InvalidState("connection= has no open transaction: BEGIN one first")
            await tx.execute("SAVEPOINT asyncjobs")
            try:
                result = await operation(tx)
            except BaseException:
                await tx.execute("ROLLBACK TO asyncjobs")
                raise
            finally:
                await tx.execute("RELEASE asyncjobs")
        return result

    def announce(self, hints: int) -> None:
        if hints and self._doorbell is not None:
            self._doorbell.ring(hints)

    def presence(self, worker: int) -> Presence:
        return Presence() if self._path is None else LockFile(self._folder, worker)

    async def absent(self, tx: Tx, workers: Collection[int]) -> dict[int, float]:
        if self._path is None:
            return {}
        verdicts = {worker: absence(self._folder, worker) for worker in workers}
        return {worker: wait for worker, wait in verdicts.items() if wait is not None}

    def forget(self, worker: int) -> None:
        self._folder.remove(lock_name(worker))

    async def _connect(self, timeout: float) -> aiosqlite.Connection:
        thread = connect(str(self._path or self.name), timeout)
        self._threads.append(thread)
        return await thread

    def _prepare(self, create: bool, connection: Connection) -> None:
        def patiently(action: Callable[[], T]) -> T:
            return self._while_busy(action, _OPEN_PATIENCE)

        def version() -> int:
            tx = SqliteTx(connection, None)
            exists = tx.value("SELECT 1 FROM sqlite_master WHERE name = 'asyncjobs_meta'")
            return run_to_end(schema.read_meta(tx))["version"] if run_to_end(exists) else 0

        # Judged before anything is written, so that a file that is refused stays as it was.
        outdated = schema.needs_migration(patiently(version), self.name, create=create)
        for setting in (
            "wal_autocheckpoint = 0",
            "journal_mode = WAL",
            f"journal_size_limit = {WAL_BYTES}",
            f"synchronous = {self._synchronous}",
            "fullfsync = ON" if self._synchronous == "FULL" else "fullfsync = OFF",
            "cache_size = -8000",
            "temp_store = MEMORY",
        ):
            patiently(lambda: connection.execute(f"PRAGMA {setting}").fetchall())  # noqa: B023
        if outdated:
            patiently(lambda: connection.execute("BEGIN IMMEDIATE"))
            with connection:
                if schema.needs_migration(found := version(), self.name, create=create):
                    run_to_end(schema.migrate(SqliteTx(connection, None), found, _TYPES))
        forget_statistics(connection, lambda: patiently(partial(connection.run, "BEGIN IMMEDIATE")))

    def _write(self, operation: Operation[T], synced: bool, connection: Connection) -> T:
        try:
            # Before the transaction, so that a failure here is never taken for a failed commit.
            if self._checkpoints is not None and self._checkpoints.is_due():
                forget_statistics(connection, partial(self._begin, connection))
                self._checkpoints.run(connection, partial(self._begin, connection))
            if synced != self._is_syncing:
                connection.run(f"PRAGMA synchronous = {self._synchronous if synced else 'NORMAL'}")
                self._is_syncing = synced
            self._begin(connection)
            tx = SqliteTx(connection, self.clock)
            result = connection.complete(operation(tx))
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error
        self.announce(tx.news.hints)
        return result

    def _read(self, operation: Operation[T], connection: Connection) -> T:
        try:
            connection.run("BEGIN")
            return connection.complete(operation(SqliteTx(connection, self.clock)))
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    def _begin(self, connection: Connection) -> None:
        # SQLite's lock has no queue, so a busy worker would take it again before a waiter looks.
        if self._doorbell is not None and self._doorbell.someone_waits:
            self._doorbell.someone_waits = False
            time.sleep(2 * _LOCK_POLL)
        self._while_busy(partial(connection.run, "BEGIN IMMEDIATE"), _LOCK_PATIENCE)

    def _while_busy(self, action: Callable[[], T], patience: float) -> T:
        """SQLite's own waiting sleeps for up to 100 ms at a time, and some steps ignore it."""
        started = time.monotonic()
        asked = 0
        while True:
            try:
                return action()
            except sqlite3.OperationalError as error:
                waited = time.monotonic() - started
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or waited > patience:
                    raise
            if self._doorbell is not None and waited > 0.002 + 0.01 * asked:
                asked += 1
                self._doorbell.ask_for_a_turn()
            time.sleep(_LOCK_POLL if waited < 0.2 else 0.005)

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    def _translated(self, error: sqlite3.DatabaseError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind = StoreUnavailable if code == sqlite3.SQLITE_BUSY else StoreError
        remedy = f"; {_REMEDIES[code]}" if code in _REMEDIES else ""
        return kind(f"cannot use {self.name}: {error}{remedy}")
