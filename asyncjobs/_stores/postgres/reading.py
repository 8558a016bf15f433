"""Reads. One statement sees one state by itself, and so needs no transaction around it."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from ..base import Operation, Rows
from ..starvation import fair_timeout
from .address import Address, Connection
from .kept import KeptConnection
from .liveness import stall_limit
from .tx import SETTINGS, PostgresTx


class Reader:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._kept = KeptConnection(address, SETTINGS)
        self.close = self._kept.close
        self._need_transactions: set[Hashable] = set()
        self._connections_seen = 1
        self.recovered_at = 0
        """The database's time when this was first used after having had to connect again."""

    async def read[T](self, operation: Operation[T], clock: Callable[[], int] | None) -> T:
        async with self._kept.use() as connection:
            is_back = self._kept.connections_made != self._connections_seen
            code = _code_of(operation)
            if not (is_back or self._address.is_pooled or code in self._need_transactions):
                try:
                    async with fair_timeout(self._address.timeout):
                        return await operation(_OneStatement(connection))
                except _NeedsTransaction:
                    self._need_transactions.add(code)
                except TimeoutError:  # in a transaction, a slow query is told from a dead network
                    self._need_transactions.add(code)
                    raise
            mode = "ISOLATION LEVEL REPEATABLE READ READ ONLY"
            [wall] = await self._kept.begin(mode, stall_limit())
            if is_back:
                self._connections_seen, self.recovered_at = self._kept.connections_made, wall
            result = await operation(PostgresTx(connection, wall, clock))
            await connection.execute("COMMIT")
            return result


class _NeedsTransaction(BaseException):
    """Not an Exception, so that no operation catches it."""


class _OneStatement(PostgresTx):
    """Gives up when it is asked for the time, or for a second statement."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection, 0, None)
        del self.wall, self.now, self.time_passes
        self._is_used = False

    def __getattr__(self, name: str) -> Any:
        raise _NeedsTransaction

    async def _fetch(self, sql: str, params: Sequence[Any]) -> Rows:
        if self._is_used:
            raise _NeedsTransaction
        self._is_used = True
        return await super()._fetch(sql, params)


def _code_of(operation: Callable[..., Any]) -> Hashable:
    while isinstance(operation, partial):
        operation = operation.func
    return getattr(operation, "__code__", None)
