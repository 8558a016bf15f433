"""Results and output as plain JSON for people to read, without the application's types."""

from collections.abc import Sequence
from typing import Any

import msgspec

from .._base.masking import masked
from .._base.snapshot import Failure, OutputEntry
from .._rules.ids import public_id
from .._rules.node import Node
from .._stores.sql import BYTE_LENGTH
from .._values.codec import OPEN
from .loading import Loader
from .results import Members, Result, Value, member_results, results
from .rows import SMALL, read_large
from .secrets import secrets_of

_MEMBERS = 100
_OUTPUT_ENTRIES, _OUTPUT_LOOKED_THROUGH = 50, 20_000


class Preview:
    """Reads until it has used up its `room`, in bytes. A note stands for what it leaves out."""

    def __init__(self, tree: Loader, room: float) -> None:
        self._tree, self._tx, self._room, self._members = tree, tree.tx, room, 2 * _MEMBERS

    async def of(self, id: int) -> Any:
        return (await self._plain([(await results(self._tree, [id])).get(id)]))[0]

    async def _plain(self, found: Sequence[Result]) -> list[Any]:
        jobs = await self._tree.load([each.id for each in found if isinstance(each, Value)])
        secrets, values = await secrets_of(self._tx, jobs), list[Any]()
        for each in found:
            if isinstance(each, Value):  # it may repeat what its job was given
                value, given = await self._value(each), secrets.get(each.id)
                values.append(masked(value, given) if given else value)
            elif isinstance(each, Failure):  # its message is for its job's page to show
                values.append({"failure": each.type, "job": each.job})
            else:
                values.append(each and await self._list(each))
        return values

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
        return await self._plain(page) + rest


async def latest_output(tree: Loader, node: Node, before: int) -> tuple[list[OutputEntry], int]:
    """Entries below a position, masked, and the position below which there may be more, or 0."""
    root = node.top
    if not root.state.dispatched.output or not (node is root or node.state.has_function):
        return [], 0
    before = min(before or 2**62, root.state.dispatched.output + 1)
    lowest = max(1, before - _OUTPUT_LOOKED_THROUGH)
    own = [] if node is root else [node.id]
    rows = await tree.tx.rows(
        f"SELECT position, job, token, attempt, {BYTE_LENGTH}(data),"
        f" CASE WHEN {BYTE_LENGTH}(data) <= {SMALL} THEN data END FROM asyncjobs_output"
        f" WHERE root = $1 AND position < $2 AND position >= $3{' AND job = $4' * len(own)}"
        f" ORDER BY position DESC LIMIT {_OUTPUT_ENTRIES + 1}",
        *(root.id, before, lowest, *own),
    )
    if len(rows) > _OUTPUT_ENTRIES:
        rows, lowest = rows[:-1], rows[-2][0]
    secrets = await secrets_of(tree.tx, await tree.load({row[1] for row in rows}))
    entries = [
        OutputEntry(
            position,
            public_id(job, token),
            attempt,
            masked(msgspec.json.decode(data), secrets.get(job)) if data else f"... {size:,} bytes",
        )
        for position, job, token, attempt, size, data in reversed(rows)
    ]
    return entries, lowest * (lowest > 1)
