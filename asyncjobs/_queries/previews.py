"""Results as plain JSON for people to read, without the application's types."""

from typing import Any

from .._base.snapshot import Failure
from .._stores.base import Tx
from .._stores.sql import BYTE_LENGTH
from .._values.codec import OPEN
from .loading import Loader
from .results import Members, Result, Value, member_results, results
from .rows import read_large

_MEMBERS = 100


class Preview:
    """Reads until it has used up its `room`, in bytes. A note stands for what it leaves out."""

    def __init__(self, tx: Tx, room: float) -> None:
        self._tx, self._room, self._members = tx, room, 2 * _MEMBERS

    async def of(self, id: int) -> Any:
        return await self._plain((await results(Loader(self._tx), [id])).get(id))

    async def _plain(self, result: Result) -> Any:
        if isinstance(result, Failure):
            return {"failure": result.type, "job": result.job}  # its message is its job's to show
        if isinstance(result, Value):
            return await self._value(result)
        return await self._list(result) if isinstance(result, Members) else None

    async def _value(self, value: Value) -> Any:
        data = value.data
        if data is None:
            sql = f"SELECT {BYTE_LENGTH}(result) FROM asyncjobs_nodes WHERE id = $1"
            if (size := await self._tx.value(sql, value.id) or 0) > self._room:
                return f"... {size:,} bytes"
            data = await read_large("result", value.id, value.token, self._tx) or "null"
        self._room -= len(data)
        return OPEN.load(data)

    async def _list(self, batch: Members) -> list[Any]:
        count = min(_MEMBERS - 1, self._members)
        page = await member_results(batch, 0, count, self._tx)
        self._members -= len(page)
        rest = [f"... {batch.size - len(page):,} more"] * (batch.size > len(page))
        return [await self._plain(each) for each in page] + rest
