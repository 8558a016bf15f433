"""A write that reads nothing, as one statement and so in one round trip.

Its operation is told neither the time nor real ids: the statement puts those in.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ..base import Rows
from ..bulk import Binding, Columns, Names, insert_sql, shift_parameters
from .address import Connection
from .kept import NOW
from .tx import PostgresTx, binding, bulk_statement, next_ids, size_of

_LARGEST = 16 * 1024 * 1024
_PUT_IN = {"id": "drawn.ids[{}]", "node": "drawn.ids[{}]", "created_at": "drawn.now + {}"}


class NeedsSight(BaseException):
    """Not an Exception, so that no operation catches it."""


class BlindTx(PostgresTx):
    def __init__(self, connection: Connection, lot: int) -> None:
        super().__init__(connection, 0, None)
        self.is_applications, self.lot = False, lot
        self._inserts: list[tuple[str, int]] = []
        self._params: list[Any] = []

    async def new_ids(self, count: int) -> Sequence[int]:
        self.ids_used += count
        return range(self.ids_used - count + 1, self.ids_used + 1)

    async def insert(self, table: str, columns: Columns) -> None:
        sql, params = bulk_statement(insert_sql, _binding, table, columns)
        self._inserts.append((sql, len(params)))
        self._params += params

    def statement(self, receipt: int, last_receipt: int) -> tuple[Any, ...]:
        """The SQL, which gives the real ids, and then its parameters."""
        if size_of(self._params) > _LARGEST:
            raise NeedsSight
        return _as_one(*self._inserts), self.ids_used, receipt, last_receipt, *self._params

    async def _fetch(self, sql: str, params: Sequence[Any]) -> Rows:
        raise NeedsSight

    async def _write(self, sql: str, params: Sequence[Any], size: int) -> None:
        raise NeedsSight


def _binding(constant: Names, varying: Names) -> Binding:
    values, source, _ = binding(constant, varying)
    real = {name: _PUT_IN.get(name, "{}").format(value) for name, value in values.items()}
    return Binding(real, f"{source}, drawn")


@lru_cache(maxsize=256)
def _as_one(*inserts: tuple[str, int]) -> str:
    """From each one's SQL and number of parameters."""
    parts = [
        f"drawn AS (SELECT {next_ids('$1')} AS ids, {NOW} AS now)",
        "issued AS (INSERT INTO asyncjobs_receipts (id, ids) SELECT $2, ids FROM drawn)",
        "spent AS (DELETE FROM asyncjobs_receipts WHERE id = $3)",
    ]
    used = 3
    for sql, count in inserts:
        parts.append(f"insert_{used} AS ({shift_parameters(sql, '$', used)})")
        used += count
    return f"WITH {', '.join(parts)} SELECT ids FROM drawn"
