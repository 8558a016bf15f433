"""A connection that is kept open, and made again whenever it has been lost."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Any

import asyncpg

from ..._base.system import keep_from_children
from ..starvation import fair_timeout
from .address import Address, Connection
from .script import Script

NOW = "(extract(epoch FROM clock_timestamp()) * 1000000)::bigint"


class KeptConnection:
    def __init__(self, address: Address, settings: tuple[str, ...] = ()) -> None:
        """`settings` hold for the session, or behind a pooler for each transaction."""
        self._address, self._settings = address, settings
        self._connection: Connection | None = None
        self._release_from_children: Callable[[], None] = lambda: None
        self._is_closed = False
        self._told: list[str] = []
        self._lock = asyncio.Lock()
        self.connections_made = 0

    @property
    def is_open(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    @property
    def is_idle(self) -> bool:
        return self.is_open and not self._lock.locked()

    async def get(self) -> Connection:
        if self._is_closed:
            raise ConnectionAbortedError("the runtime was closed")
        if not self.is_open or self._demotions != self._address.demotions:
            self.drop()
            await self._connect()
        assert self._connection is not None
        return self._connection

    @contextlib.asynccontextmanager
    async def use(self) -> AsyncIterator[Connection]:
        """The body commits what it begins. Otherwise the connection is left clean, or dropped."""
        async with self._lock:
            try:
                yield await self.get()
            except TimeoutError, asyncio.CancelledError:
                self.drop()
                raise
            except BaseException as error:
                if isinstance(error, asyncpg.ReadOnlySQLTransactionError):
                    self._address.demotions += 1
                await self._roll_back()
                raise

    async def begin(self, mode: str, *steps: str, tell: str = "''", waits: float = 0) -> list[int]:
        """Begin and run `steps`, in one round trip. Returns the time, then the numbers in `tell`.

        They come as a notice, since asyncpg drops the rows of a message with several statements.
        Unless a step `waits` for a lock, no answer means that the network has gone.
        """
        assert self._connection is not None
        local = [f"SET LOCAL {each}" for each in self._settings if self._address.is_pooled]
        notice = f"DO $$BEGIN RAISE INFO 'asyncjobs % %', {NOW}, {tell}; END$$"
        self._told = []
        async with fair_timeout(self._address.timeout + waits):
            await self._connection.execute("; ".join([f"BEGIN {mode}", *local, *steps, notice]))
        if not self._told:
            raise ConnectionError("a proxy withholds the server's notices")
        return list(map(int, self._told))

    def drop(self) -> None:
        self._release_from_children()
        if self._connection is not None:
            self._connection.terminate()

    async def close(self) -> None:
        self._is_closed = True
        try:
            if self._connection is not None and self.is_idle:
                with contextlib.suppress(Exception):
                    await self._connection.close(timeout=0.5)
        finally:
            self.drop()

    async def _connect(self) -> None:
        self._demotions = self._address.demotions
        self._connection = connection = await self._address.connect()
        self.connections_made += 1
        self.script = Script(connection, prepares=not self._address.is_pooled)
        connection.add_log_listener(self._hear)
        # asyncpg has no public way to its socket. A test pins this, and an upper bound.
        socket = connection._transport.get_extra_info("socket")  # type: ignore[attr-defined]
        self._release_from_children = keep_from_children(socket.fileno())
        if self._settings and not self._address.is_pooled:
            try:
                async with fair_timeout(self._address.timeout):
                    await connection.execute("; ".join(f"SET {each}" for each in self._settings))
            except BaseException:
                self.drop()
                raise

    def _hear(self, _connection: Any, notice: Any) -> None:
        if notice.message.startswith("asyncjobs "):
            self._told = notice.message.split()[1:]

    async def _roll_back(self) -> None:
        try:
            if self._connection is not None and self._connection.is_in_transaction():
                async with fair_timeout(self._address.timeout):
                    await self._connection.execute("ROLLBACK")
        except BaseException as error:
            self.drop()
            if not isinstance(error, Exception):
                raise
