"""The SQLite store: one connection that writes and one that reads, each on its own thread."""

import asyncio
import contextlib
import sqlite3
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import aiosqlite

from ..._base.errors import InvalidState, StoreError, StoreUnavailable
from ..._base.unsuspended import run_to_end
from .. import schema
from ..base import POLL_WITHOUT_HINTS, Operation, Query, Store, Tx
from ..borrowing import driver_of
from ..presence import Presence
from .checkpoints import WAL_BYTES, Checkpoints, has_checkpoint_race
from .connection import BorrowedDriver, Connection, call, connect
from .files import Files, close_spare_descriptors
from .folder import Folder
from .hints import Hints
from .liveness import LockFile, absence, lock_name
from .path import usable_path
from .right_of_way import RightOfWay
from .statistics import forget_statistics
from .tx import SqliteTx
from .within import Borrowed, SuspendedCheckpoints, check_database, run_within
from .write_lock import PATIENCE, WriteLock, while_busy

_OLDEST = (3, 33, 0)  # for UPDATE FROM

_TYPES = {"int": "INTEGER", "text": "TEXT", "serial": "INTEGER PRIMARY KEY"}

_OPEN_PATIENCE = 30.0
_TENDING_INTERVAL = 0.05
_SLOW_WRITE = 0.05

_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_PROTOCOL)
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
        self._free_connection: Connection | None = None
        """The writer's, for any thread that finds it unused."""
        self._starved_until = 0.0
        self._hints: Hints | None = None
        self._files: Files | None = None
        self._right_of_way = RightOfWay()
        self._suspended = SuspendedCheckpoints()
        self._tending: asyncio.Task[None] | None = None

    async def open(self, on_hints: Callable[[int], None], *, create: bool) -> None:
        _require_recent_sqlite()
        if self._path is not None:
            self._path = usable_path(self._path, create=create)
        loop = asyncio.get_running_loop()

        def pass_on(hints: int) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(on_hints, hints)

        with self._errors():
            self._writer = self._reader = await self._connect(timeout=0)
            await call(self._writer, partial(self._prepare, create))
            if self._path is not None:
                await call(self._writer, partial(self._join, self._path, pass_on))
                self._reader = await self._connect(timeout=PATIENCE)

    async def close(self) -> None:
        if self._tending is not None:
            self._tending.cancel()
            await asyncio.wait([self._tending])
            await self._suspended.resume()
        if self._path is not None and self._threads:
            with contextlib.suppress(ValueError):  # it never connected
                await call(self._threads[0], self._leave)
        while self._threads:
            await self._threads.pop().close()
        close_spare_descriptors()

    async def write[T](
        self,
        operation: Operation[T],
        *,
        fence: bool = False,
        roots: Collection[int] = (),
        synced: bool = True,
        first: Callable[[], Sequence[Query]] = list,
        beside: bool = False,
    ) -> T:
        asked_at, caller = time.monotonic(), threading.get_ident()

        def write(connection: Connection) -> T:
            if self._path is not None:
                self._right_of_way.take_if_needed(asked_at, caller)
            try:
                return self._write(operation, synced, connection)
            finally:
                self._right_of_way.give_back()

        return await call(self._writer, write)

    def write_here[T](self, operation: Operation[T]) -> T | None:
        connection, began = self._free_connection, time.monotonic()
        if connection is None or began < self._starved_until or connection.in_use.locked():
            return None
        with connection.in_use:
            if self._free_connection is None:  # closed meanwhile
                return None
            try:
                return self._write(operation, True, connection)
            except BaseException:  # Ctrl-C can come anywhere in this thread
                connection.rollback()
                self._lock.release()
                raise
            finally:
                self._right_of_way.give_back()
                if (now := time.monotonic()) - began > _SLOW_WRITE:
                    self._starved_until = now + 1  # the store's own thread can take right of way

    async def read[T](self, operation: Operation[T], *, background: bool = False) -> T:
        reader = self._reader
        if background and self._path is not None:
            async with self._connecting:
                if self._background_reader is None:
                    self._check_files()  # or a file that is gone would be made anew
                    with self._errors():
                        self._background_reader = await self._connect(timeout=PATIENCE)
            reader = self._background_reader
        return await call(reader, partial(self._read, operation))

    async def within[T](self, connection: Any, operation: Operation[T]) -> T:
        connection = await driver_of(connection)
        if not isinstance(connection, Borrowed) or self._path is None:
            raise InvalidState(
                f"connection= must be an aiosqlite or sqlite3 connection to {self.name}, "
                "or SQLAlchemy's or Django's"
            )
        self._check_files()
        with self._errors():
            await check_database(connection, self._path)
            if not self._threads:
                await self._create_tables_within(connection)
            # A blocking connection's setting could not be put back from another thread.
            if has_checkpoint_race() and isinstance(connection, aiosqlite.Connection):
                self._tending = self._tending or asyncio.create_task(self._tend_the_log())
                await self._suspended.add(connection)
            return await run_within(connection, operation, self.clock)

    def announce(self, hints: int) -> None:
        if hints and self._hints is not None:
            self._hints.send(hints)

    def presence(self, worker: int) -> Presence:
        return Presence() if self._path is None else LockFile(self._folder, worker)

    async def absent(self, tx: Tx, workers: Collection[int]) -> dict[int, float]:
        if self._path is None:
            return {}
        waits = {worker: absence(self._folder, worker) for worker in workers}
        return {worker: wait for worker, wait in waits.items() if wait is not None}

    def forget(self, worker: int) -> None:
        self._folder.remove(lock_name(worker))

    async def _connect(self, timeout: float) -> aiosqlite.Connection:
        thread = connect(str(self._path or self.name), timeout)
        self._threads.append(thread)
        return await thread

    async def _create_tables_within(self, connection: Borrowed) -> None:
        """For a store that cannot open, as the application's transaction has the write lock."""
        _require_recent_sqlite()
        tx = SqliteTx(BorrowedDriver(connection), None)
        if schema.needs_migration(found := await _version(tx), self.name, create=True):
            if found:
                raise StoreError(f"{self.name} has an older schema: run `asyncjobs setup` once")
            await schema.migrate(tx, found, _TYPES)

    def _prepare(self, create: bool, connection: Connection) -> None:
        def patiently[T](action: Callable[[], T]) -> T:
            return while_busy(action, _OPEN_PATIENCE)

        def version() -> int:
            return run_to_end(_version(SqliteTx(connection, None)))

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

    def _join(self, path: Path, on_hints: Callable[[int], None], connection: Connection) -> None:
        """Take this runtime's place among those that share the file."""
        self._folder, self._checkpoints = Folder(path), Checkpoints(path)
        try:
            self._files = Files(path)
            self._files.hold()
        except OSError as error:
            raise StoreError(f"cannot use {self.name}: {error}; keep it on a local disk") from error
        try:
            self._hints = Hints(self._folder, on_hints, self._set_poll_interval)
        except OSError:  # as in a sandbox without a network
            self._set_poll_interval(False)
        self._lock = WriteLock(self._files, self._hints, self._right_of_way)
        self._free_connection = connection

    def _leave(self, _: Connection) -> None:
        self._free_connection = None
        if self._files is not None:
            self._files.release()
            self._checkpoints.close()
        if self._hints is not None:
            self._hints.close()

    def _set_poll_interval(self, hints_arrive: bool) -> None:
        self.poll_interval = Store.poll_interval if hints_arrive else POLL_WITHOUT_HINTS

    def _check_files(self) -> None:
        if self._files is not None:
            self._files.check()

    async def _tend_the_log(self) -> None:
        """The application may write much while this store writes nothing."""
        while True:
            await asyncio.sleep(_TENDING_INTERVAL)
            with contextlib.suppress(StoreError, sqlite3.DatabaseError):  # writes report these
                await call(self._writer, self._checkpoint_if_due)

    def _checkpoint_if_due(self, connection: Connection) -> None:
        if self._files is None or not self._checkpoints.is_due(self._files.check()):
            return
        try:
            forget_statistics(connection, partial(self._lock.begin, connection))
            self._lock.begin(connection)
            self._files.end_turn()  # which would keep out this checkpoint too
            self._checkpoints.run()
        finally:
            connection.rollback()
            self._lock.release()

    def _write[T](self, operation: Operation[T], synced: bool, connection: Connection) -> T:
        try:
            # Before the transaction, so that a failure here is never taken for a failed commit.
            self._checkpoint_if_due(connection)
            if synced != self._is_syncing:
                connection.run(f"PRAGMA synchronous = {self._synchronous if synced else 'NORMAL'}")
                self._is_syncing = synced
            if self._files is None:
                connection.run("BEGIN")
            else:
                self._lock.begin(connection)
            try:
                tx = SqliteTx(connection, self.clock)
                result = connection.complete(operation(tx))
            finally:
                if self._files is not None:
                    self._lock.release()
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error
        self.announce(tx.news.hints)
        return result

    def _read[T](self, operation: Operation[T], connection: Connection) -> T:
        self._check_files()
        try:
            connection.run("BEGIN")
            return connection.complete(operation(SqliteTx(connection, self.clock)))
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise self._translated(error) from error

    def _translated(self, error: sqlite3.DatabaseError) -> StoreError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        kind = StoreUnavailable if code in _PASSING else StoreError
        remedy = f"; {_REMEDIES[code]}" if code in _REMEDIES else ""
        return kind(f"cannot use {self.name}: {error}{remedy}")


def _require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST:
        raise StoreError(
            "asyncjobs needs SQLite 3.33 or later, and this Python has "
            f"{sqlite3.sqlite_version}: use a newer build of Python, or PostgreSQL"
        )


async def _version(tx: Tx) -> int:
    exists = await tx.value("SELECT 1 FROM sqlite_master WHERE name = 'asyncjobs_meta'")
    return (await schema.read_meta(tx))["version"] if exists else 0
