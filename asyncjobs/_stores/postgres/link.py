"""One connection, made again whenever it has been lost."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from ..presence import keep_from_children
from .address import Address, Connection


class Link:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._connection: Connection | None = None
        self._release_from_children: Callable[[], None] = lambda: None
        self._is_closed = False
        self.lock = asyncio.Lock()
        self.connections_made = 0

    @property
    def is_open(self) -> bool:
        return self._connection is not None and not self._connection.is_closed()

    async def get(self) -> Connection:
        if self._is_closed:
            raise ConnectionAbortedError("the runtime was closed")
        if self._connection is None or self._connection.is_closed():
            self.drop()
            self._connection = await self._address.connect()
            self.connections_made += 1
            socket = self._connection._transport.get_extra_info("socket")  # type: ignore[attr-defined]
            self._release_from_children = keep_from_children(socket.fileno())
        return self._connection

    @contextlib.asynccontextmanager
    async def transaction(self, begin: str) -> AsyncIterator[Connection]:
        """The body commits. Whatever else happens, the connection is left clean or dropped."""
        async with self.lock:
            try:
                connection = await self.get()
                # BEGIN waits for nothing, so no answer to it means that the network has gone.
                await connection.execute(begin, timeout=self._address.timeout)
                yield connection
            except (TimeoutError, asyncio.CancelledError):
                self.drop()
                raise
            except BaseException:
                await self._roll_back()
                raise

    def drop(self) -> None:
        self._release_from_children()
        if self._connection is not None:
            self._connection.terminate()

    async def close(self) -> None:
        self._is_closed = True
        try:
            if self._connection is not None and not self.lock.locked():
                with contextlib.suppress(Exception):
                    await self._connection.close(timeout=0.5)
        finally:
            self.drop()

    async def _roll_back(self) -> None:
        try:
            if self._connection is not None:
                await self._connection.execute("ROLLBACK", timeout=self._address.timeout)
        except BaseException as error:
            self.drop()
            if not isinstance(error, Exception):
                raise


async def is_behind_pooler(address: Address) -> bool:
    """A pooler makes up the process id that it greets a client with."""
    link = Link(address)
    try:
        async with link.transaction("BEGIN") as connection:
            actual: int = await connection.fetchval("SELECT pg_backend_pid()")
            await connection.execute("COMMIT")
        return actual != connection.get_server_pid()
    finally:
        await link.close()
