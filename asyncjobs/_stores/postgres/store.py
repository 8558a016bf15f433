"""The PostgreSQL store: two connections for writes, two for reads, and one for hints."""

import asyncio
from collections.abc import Callable, Collection, Coroutine, Sequence
from typing import Any

import asyncpg

from ..._base.errors import InvalidState
from ..base import POLL_WITHOUT_HINTS, News, Operation, Query, Store, Tx
from ..borrowing import driver_of
from ..presence import Presence
from . import liveness, migration, receipts
from .address import Address
from .hints import Hints
from .kept import KeptConnection
from .over_psycopg import Psycopg, is_psycopg
from .reading import Reader
from .thread import LoopThread
from .tx import PostgresTx
from .within import run_within
from .writing import Writer


class PostgresStore(Store):
    writes_side_by_side = True

    def __init__(self, url: str, durability: str) -> None:
        self._address = Address(url)
        self.name = self._address.name
        self._writer = Writer(self._address, durability)
        self._writer_beside = Writer(self._address, durability)
        self._reader, self._background_reader = Reader(self._address), Reader(self._address)
        self._thread: LoopThread | None = None
        self._hints: Hints | None = None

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
        writer = self._writer_beside if beside else self._writer
        return await self._run(self._write(writer, operation, fence, roots, first()))

    async def write_blind[T](self, operation: Operation[T]) -> tuple[T, Sequence[int]] | None:
        if self.clock is not None or not self._writer_beside.may_write_blind:
            return None
        return await self._run(self._write_blind(operation))

    async def read[T](self, operation: Operation[T], *, background: bool = False) -> T:
        reader = self._background_reader if background else self._reader
        return await self._run(reader.read(operation, self.clock))

    async def within[T](self, connection: Any, operation: Operation[T]) -> T:
        if is_psycopg(connection := await driver_of(connection)):
            connection = Psycopg(connection)
        elif not isinstance(connection, asyncpg.Connection):
            raise InvalidState(
                f"connection= must be an asyncpg or psycopg 3 connection to {self.name}, "
                "or SQLAlchemy's or Django's over one of those"
            )
        with self._address.errors():
            return await run_within(connection, self._home, operation, self.clock)

    def announce(self, hints: int) -> None:
        if self._thread is not None and self._hints is not None:
            self._thread.loop.call_soon_threadsafe(self._hints.send, hints)

    def presence(self, worker: int) -> Presence:
        return liveness.SessionLock(self._address, worker)

    async def absent(self, tx: Tx, workers: Collection[int]) -> dict[int, float]:
        recovered_at = max(self._reader.recovered_at, self._background_reader.recovered_at)
        return await liveness.absent(tx, workers, recovered_at, self._address.is_pooled)

    async def _run[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        assert self._thread is not None
        with self._address.errors():
            return await self._thread.run(coroutine)

    async def _open(self, on_hints: Callable[[int], Any], create: bool) -> None:
        # On a connection of its own: a migration wants none of the writer's settings.
        setting_up = KeptConnection(self._address)
        try:
            async with setting_up.use() as connection:
                [wall, process] = await setting_up.begin(
                    "ISOLATION LEVEL READ COMMITTED", tell="pg_backend_pid()"
                )
                tx = PostgresTx(connection, wall, None)
                self._home = await migration.prepare(tx, self.name, create=create)
                await receipts.prune(tx)
                await connection.execute("COMMIT")
                # A pooler makes up the process id that it greets a client with.
                self._address.is_pooled = process != connection.get_server_pid()
        finally:
            await setting_up.close()
        if self._address.is_pooled:
            self.poll_interval = POLL_WITHOUT_HINTS
        self._hints = Hints(self._address, on_hints)
        self._listening = asyncio.create_task(self._hints.run())

    async def _close(self) -> None:
        if self._hints is not None:
            await self._hints.flush()
            self._listening.cancel()
            await asyncio.wait([self._listening])
        await self._writer.close()
        await self._writer_beside.close()
        await self._reader.close()
        await self._background_reader.close()

    async def _write[T](
        self,
        writer: Writer,
        operation: Operation[T],
        fence: bool,
        roots: Collection[int],
        first: Sequence[Query],
    ) -> T:
        try:
            result, news = await writer.write(operation, self.clock, fence, roots, first)
        except asyncpg.LockNotAvailableError:
            await self._reader.read(liveness.end_stalled_writes, None)
            raise
        self._pass_on(news)
        return result

    async def _write_blind[T](self, operation: Operation[T]) -> tuple[T, Sequence[int]] | None:
        if (written := await self._writer_beside.write_blind(operation)) is None:
            return None
        self._pass_on(written[2])
        return written[:2]

    def _pass_on(self, news: News) -> None:
        if self._hints is not None and (hints := news.hints):
            self._hints.send(hints)
