"""Rebuilding stored results, for whoever awaits a handle and for `PREVIOUS`."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from .._base.errors import NotFound
from .._operations.nodes import read_large
from .._operations.results import Members, Stored, Value, member_results
from .._plans.job import known_jobs
from .._stores.base import Operation
from .._values.codec import OPEN, Codec

Read = Callable[[Operation[Any]], Awaitable[Any]]

PAGE = 1000


async def rebuild(stored: Stored, read: Read, wanted: Codec = OPEN) -> Any:
    """The value as `wanted` says, or else as the job that returned it says."""
    if isinstance(stored, Value):
        data = stored.data or await read(lambda tx: read_large(tx, "result", stored.id))
        if not data:
            raise _gone()
        return _load(stored, data, wanted)
    if not isinstance(stored, Members):
        return stored
    values: list[Any] = []
    for start in range(0, stored.size, PAGE):
        for entry in await read(partial(member_results, stored.id, start, PAGE)):
            codec = wanted.member(len(values))
            if type(entry) is Value and entry.data:
                values.append(_load(entry, entry.data, codec))
            else:
                values.append(await rebuild(entry, read, codec))
        await asyncio.sleep(0)
    if len(values) != stored.size:
        raise _gone()
    return wanted.collect(values, as_tuple=stored.as_tuple)


def _load(value: Value, data: str, wanted: Codec) -> Any:
    job = known_jobs.get(value.job)
    return wanted.load(data) if job is None else wanted.receive(data, job.result_codec)


def _gone() -> NotFound:
    return NotFound("the work was deleted, pruned or restarted while its result was being read")
