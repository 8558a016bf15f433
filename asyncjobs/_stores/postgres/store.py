"""The PostgreSQL store: one connection each for writing, reading, hints and a worker's presence.

Locks are taken in one order: the roots of the trees to be changed, by id, and after that only rows
under those roots, or whatever can be had without waiting. A deadlock is retried all the same.
"""

import asyncio
import contextlib
import itertools
import secrets
from collections.abc import AsyncIterator, Callable, Collection
from typing import Any

import asyncpg

from ..._base.errors import InvalidState, StoreError
from .. import schema
from ..base import CHANGES, Operation, Store, T, Tx
from ..presence import Presence
from . import liveness
from .address import Address, Connection, Link
from .hints import CHANNEL, Hints
from .thread import LoopThread
from .tx import CLAIM_LOCK, NOW, SCHEMA_LOCK, PostgresTx

_TYPES = {"int": "bigint", "text": 'text COLLATE "C"', "serial": "bigserial PRIMARY KEY"}

_EXTRAS = {
    1: """
    CREATE SEQUENCE asyncjobs_ids;
    CREATE TABLE asyncjobs_receipts (
        id bigint PRIMARY KEY, made_at timestamptz DEFAULT now(), is_void boolean DEFAULT false);
    ALTER TABLE asyncjobs_nodes SET (
        autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_cost_delay = 0)
    """
}

# Every query here is written for one index. Statistics about a queue are always out of date, and
# with them the planner scans a table that was empty a moment ago.
_SETTINGS = (
    "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL jit = off;"
    " SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;"
    " SET LOCAL enable_sort = off; SET LOCAL plan_cache_mode = force_generic_plan;"
    # A frozen worker must not keep its locks.
    " SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL lock_timeout = '5s'"
)
_BEGIN_READ = f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {_SETTINGS}"

# A key that another transaction took at the same moment is found on the next try.
_RACES = (asyncpg.DeadlockDetectedError, asyncpg.SerializationError, asyncpg.UniqueViolationError)
_RACE_RETRIES = 10


class PostgresStore(Store):
    def __init__(self, url: str, durability: str) -> None:
        self._address = Address(url)
        self.name = self._address.name
        self._begin_write = f"BEGIN ISOLATION LEVEL READ COMMITTED; {_SETTINGS}"
        if durability == "process":
            self._begin_write += "; SET LOCAL synchronous_commit = off"
        self._writer, self._reader = Link(self._address), Link(self._address)
        self._thread: LoopThread | None = None
        self._hints: Hints | None = None
        self._receipt = 0
        self._is_cut_off = False
        self._recovered_at = 0

    async def open(self, on_hints: Callable[[int], None], *, create: bool) -> None:
        self._thread = LoopThread()
        loop = asyncio.get_running_loop()
        try:
            await self._run(
                self._open(lambda hints: loop.call_soon_threadsafe(on_hints, hints), create)
            )
        except ValueError:  # its text may quote a part of the password
            raise StoreError("cannot read the URL; is the port a number?") from None

    async def close(self) -> None:
        if self._thread is not None:
            try:
                await self._run(self._close())
            finally:
                await self._thread.close()

    async def write(self, operation: Operation[T], *, fence: bool = False) -> T:
        result: T = await self._run(self._write(operation, fence))
        return result

    async def read(self, operation: Operation[T]) -> T:
        result: T = await self._run(self._read(operation))
        return result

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
        return await liveness.absent(tx, workers, self._recovered_at)

    async def _run(self, coroutine: Any) -> Any:
        assert self._thread is not None
        with self._address.errors():
            return await self._thread.run(coroutine)

    async def _open(self, on_hints: Callable[[int], Any], create: bool) -> None:
        await self._address.look_for_pooler()
        if self._address.is_pooled:
            self.poll_interval = 0.05  # no hints arrive
        async with self._transaction(
            self._writer, "BEGIN ISOLATION LEVEL READ COMMITTED"
        ) as connection:
            tx = PostgresTx(connection, 0, None)
            if schema.needs_migration(await _version(tx), self.name, create=create):
                await tx.execute(f"SELECT pg_advisory_xact_lock({SCHEMA_LOCK})")
                if schema.needs_migration(found := await _version(tx), self.name, create=create):
                    await schema.migrate(tx, found, _TYPES, _EXTRAS)
            self._identity = (await schema.read_meta(tx))["identity"]
            await tx.execute(
                "DELETE FROM asyncjobs_receipts WHERE id IN (SELECT id FROM asyncjobs_receipts"
                " WHERE made_at < now() - interval '30 days' FOR UPDATE SKIP LOCKED); COMMIT"
            )
        self._hints = Hints(self._address, on_hints)
        self._listening = asyncio.create_task(self._hints.run())

    async def _close(self) -> None:
        if self._hints is not None:
            await self._hints.flush()
            self._listening.cancel()
            await asyncio.wait([self._listening])
        if self._receipt and self._writer.is_open and not self._writer.lock.locked():
            with contextlib.suppress(Exception):
                forget = f"DELETE FROM asyncjobs_receipts WHERE id = {self._receipt}"
                await (await self._writer.get()).execute(forget, timeout=0.5)
        await self._writer.close()
        await self._reader.close()

    @contextlib.asynccontextmanager
    async def _transaction(self, link: Link, begin: str) -> AsyncIterator[Connection]:
        """The body commits. Whatever else happens, the connection is left clean or dropped."""
        async with link.lock:
            try:
                connection = await link.get()
                await connection.execute(begin)
                yield connection
            except BaseException as error:
                try:
                    if isinstance(error, TimeoutError | asyncio.CancelledError) or not link.is_open:
                        raise
                    await (await link.get()).execute("ROLLBACK", timeout=5)
                except BaseException:
                    link.drop()
                    self._is_cut_off = True
                raise

    async def _read(self, operation: Operation[T]) -> T:
        async with self._transaction(self._reader, _BEGIN_READ) as connection:
            tx = PostgresTx(connection, await connection.fetchval(f"SELECT {NOW}"), self.clock)
            if self._is_cut_off:
                self._is_cut_off, self._recovered_at = False, tx.wall
            result = await operation(tx)
            await connection.execute("COMMIT")
            return result

    async def _write(self, operation: Operation[T], fence: bool) -> T:
        for tries in itertools.count(1):
            try:
                return await self._write_once(operation, fence)
            except _RACES:
                if tries == _RACE_RETRIES:
                    raise
        raise AssertionError

    async def _write_once(self, operation: Operation[T], fence: bool) -> T:
        lock = "pg_advisory_xact_lock" if fence else "pg_advisory_xact_lock_shared"
        receipt = None
        try:
            async with self._transaction(self._writer, self._begin_write) as connection:
                wall = await connection.fetchval(f"SELECT {NOW} FROM {lock}({CLAIM_LOCK})")
                tx = PostgresTx(connection, wall, self.clock)
                result = await operation(tx)
                commit = "COMMIT"
                if tx.has_written:
                    receipt = secrets.randbits(63)
                    commit = (
                        f"DELETE FROM asyncjobs_receipts WHERE id = {self._receipt};"
                        f" INSERT INTO asyncjobs_receipts VALUES ({receipt}); COMMIT"
                    )
                await connection.execute(commit)
        except Exception:
            if receipt is None or self._writer.is_open or not await self._was_committed(receipt):
                raise
        self._receipt = receipt or self._receipt
        if self._hints is not None and (hints := tx.news.hints):
            self._hints.send(hints)
        return result

    async def _was_committed(self, receipt: int) -> bool:
        """Settle a commit whose answer was lost, however long it takes to reach the server.

        Taking the receipt's id waits for that transaction, and fails it if it is still on its way.
        The row is marked as void, in case this answer is lost too.
        """
        while True:
            with contextlib.suppress(StoreError), self._address.errors():
                async with self._transaction(self._writer, self._begin_write) as connection:
                    is_void = await connection.fetchval(
                        "INSERT INTO asyncjobs_receipts VALUES ($1, now(), true) ON CONFLICT (id)"
                        " DO UPDATE SET made_at = now() RETURNING is_void",
                        receipt,
                    )
                    await connection.execute("COMMIT")
                    return not is_void
            await asyncio.sleep(0.1)

    async def _within_savepoint(self, connection: Connection, operation: Operation[T]) -> T:
        tx = PostgresTx(connection, await connection.fetchval(f"SELECT {NOW}"), self.clock)
        if not await _version(tx) or (await schema.read_meta(tx))["identity"] != self._identity:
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


async def _version(tx: Tx) -> int:
    # From the catalogue itself: a lookup by name may be answered from a stale cache.
    exists = await tx.value(
        "SELECT 1 FROM pg_tables"
        " WHERE tablename = 'asyncjobs_meta' AND schemaname = ANY(current_schemas(false))"
    )
    return (await schema.read_meta(tx))["version"] if exists else 0
