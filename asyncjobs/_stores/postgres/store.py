"""The PostgreSQL store: one connection each for writing, reading, hints and a worker's presence.

Locks are taken in one order: the roots of the trees to be changed, by id, and after that only rows
under those roots, or whatever can be had without waiting. A deadlock is retried all the same.
"""

import asyncio
import itertools
from collections.abc import Callable, Collection, Coroutine
from typing import Any

import asyncpg

from ..._base.errors import InvalidState
from ..base import CHANGES, Operation, Store, T, Tx
from ..presence import Presence
from . import liveness, migration, receipts, statistics
from .address import Address, Connection
from .hints import CHANNEL, Hints
from .link import Link, is_behind_pooler
from .thread import LoopThread
from .tx import BEGIN_READ, BEGIN_WRITE, CLAIM_LOCK, NOW, PostgresTx
from .vacuum import Vacuum

# A key that another transaction took at the same moment is found on the next try.
_RACES = (asyncpg.DeadlockDetectedError, asyncpg.SerializationError, asyncpg.UniqueViolationError)
_RACE_RETRIES = 10


class PostgresStore(Store):
    def __init__(self, url: str, durability: str) -> None:
        self._address = Address(url)
        self.name = self._address.name
        self._begin_write = BEGIN_WRITE
        if durability == "process":
            self._begin_write += "; SET LOCAL synchronous_commit = off"
        self._writer, self._reader = Link(self._address), Link(self._address)
        self._background_reader = Link(self._address)
        self._thread: LoopThread | None = None
        self._hints: Hints | None = None
        self._receipts = receipts.Receipts(self._address, self._writer)
        self._vacuum = Vacuum(self._address)
        self._readers_seen, self._recovered_at = 1, 0

    async def open(self, on_hints: Callable[[int], None], *, create: bool) -> None:
        self._thread = LoopThread()
        loop = asyncio.get_running_loop()
        await self._run(self._open(lambda it: loop.call_soon_threadsafe(on_hints, it), create))

    async def close(self) -> None:
        if self._thread is not None:
            try:
                await self._run(self._close())
            finally:
                await self._thread.close()

    async def write(
        self,
        operation: Operation[T],
        *,
        fence: bool = False,
        roots: Collection[int] = (),
        synced: bool = True,
    ) -> T:
        return await self._run(self._write(operation, fence, roots))

    async def read(self, operation: Operation[T], *, background: bool = False) -> T:
        return await self._run(self._read(operation, background))

    async def within(self, connection: Any, operation: Operation[T]) -> T:
        if not isinstance(connection, asyncpg.Connection):
            raise InvalidState(f"connection= must be an asyncpg connection to {self.name}")
        if not connection.is_in_transaction():
            raise InvalidState("connection= has no open transaction: use connection.transaction()")
        with self._address.errors():
            for retries_left in reversed(range(_RACE_RETRIES)):
                try:
                    return await self._within_savepoint(connection, operation)
                except asyncpg.UniqueViolationError:
                    if not retries_left:
                        raise
        raise AssertionError

    def announce(self, hints: int) -> None:
        if self._thread is not None and self._hints is not None:
            self._thread.loop.call_soon_threadsafe(self._hints.send, hints)

    def presence(self, worker: int) -> Presence:
        return liveness.SessionLock(self._address, worker)

    async def absent(self, tx: Tx, workers: Collection[int]) -> dict[int, float]:
        return await liveness.absent(tx, workers, self._recovered_at, self._address.is_pooled)

    async def _run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        assert self._thread is not None
        with self._address.errors():
            return await self._thread.run(coroutine)

    async def _open(self, on_hints: Callable[[int], Any], create: bool) -> None:
        self._address.is_pooled = await is_behind_pooler(self._address)
        if self._address.is_pooled:
            self.poll_interval = 0.05  # no hints arrive
        async with self._writer.transaction("BEGIN ISOLATION LEVEL READ COMMITTED") as connection:
            tx = PostgresTx(connection, 0, None)
            await migration.prepare(tx, self.name, create=create)
            self._identity = (await migration.read_meta(tx))["identity"]
            await receipts.prune(tx)
            await connection.execute("COMMIT")
        self._hints = Hints(self._address, on_hints)
        self._listening = asyncio.create_task(self._hints.run())

    async def _close(self) -> None:
        if self._hints is not None:
            await self._hints.flush()
            self._listening.cancel()
            await asyncio.wait([self._listening])
        await self._vacuum.close()
        await self._receipts.discard_last()
        await self._writer.close()
        await self._reader.close()
        await self._background_reader.close()

    async def _read(self, operation: Operation[T], background: bool = False) -> T:
        reader = self._background_reader if background else self._reader
        async with reader.transaction(BEGIN_READ) as connection:
            tx = PostgresTx(connection, await connection.fetchval(f"SELECT {NOW}"), self.clock)
            if self._readers_seen != self._reader.connections_made:
                self._readers_seen, self._recovered_at = self._reader.connections_made, tx.wall
            result = await operation(tx)
            await connection.execute("COMMIT")
            return result

    async def _write(self, operation: Operation[T], fence: bool, roots: Collection[int]) -> T:
        for tries in itertools.count(1):
            try:
                return await self._write_once(operation, fence, roots)
            except _RACES:
                if tries == _RACE_RETRIES:
                    raise
            except asyncpg.LockNotAvailableError:
                await self._read(liveness.end_stalled_writes)
                raise
        raise AssertionError

    async def _write_once(self, operation: Operation[T], fence: bool, roots: Collection[int]) -> T:
        lock = "pg_advisory_xact_lock" if fence else "pg_advisory_xact_lock_shared"
        receipt = None
        try:
            async with self._writer.transaction(self._begin_write) as connection:
                wall = await connection.fetchval(f"SELECT {NOW} FROM {lock}({CLAIM_LOCK})")
                tx = PostgresTx(connection, wall, self.clock)
                if roots:
                    await tx.lock(roots)
                result = await operation(tx)
                if tx.may_have_grown:
                    await statistics.notice_growth(tx)
                receipt, commit = self._receipts.issue() if tx.has_written else (None, "COMMIT")
                await connection.execute(commit)
        except Exception:
            # A connection that is still open has rolled back.
            if receipt is None or self._writer.is_open:
                raise
            if not await self._receipts.was_committed(receipt):
                raise
        self._receipts.last = receipt or self._receipts.last
        self._vacuum.note(tx.rows_updated)
        if self._hints is not None and (hints := tx.news.hints):
            self._hints.send(hints)
        return result

    async def _within_savepoint(self, connection: Connection, operation: Operation[T]) -> T:
        tx = PostgresTx(connection, await connection.fetchval(f"SELECT {NOW}"), self.clock)
        if (await migration.read_meta(tx)).get("identity") != self._identity:
            raise InvalidState(f"connection= is to another database than {self.name}")
        await tx.execute("SAVEPOINT asyncjobs")
        try:
            result = await operation(tx)
            await tx.execute(f"NOTIFY {CHANNEL}, '{tx.news.hints | CHANGES}'")
        except BaseException:
            await tx.execute("ROLLBACK TO asyncjobs")
            raise
        await tx.execute("RELEASE asyncjobs")
        return result
