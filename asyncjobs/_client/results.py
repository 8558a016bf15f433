"""Rebuilding stored results, for whoever awaits a handle and for `PREVIOUS`."""

import asyncio
from functools import partial
from typing import Any

from .._base.errors import NotFound
from .._plans.job import known_jobs
from .._plans.waiting import value_codecs
from .._queries.history import Read
from .._queries.results import Members, Result, Value, member_results
from .._queries.rows import read_large
from .._values.codec import OPEN, Codec

PAGE = 1000


async def rebuild(stored: Result, read: Read, wanted: Codec = OPEN) -> Any:
    """The value as `wanted` says, or else as the job that returned it says."""
    if isinstance(stored, Value):
        data = stored.data or await read(partial(read_large, "result", stored.id, stored.token))
        if not data:
            raise _gone()
        return _load(stored, data, wanted)
    if not isinstance(stored, Members):
        return stored
    values: list[Any] = []
    for start in range(0, stored.size, PAGE):
        for entry in await read(partial(member_results, stored, start, PAGE)):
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
    if (job := known_jobs.get(value.job)) is not None:
        return wanted.receive(data, job.result_codec)
    of_signal = None if data == "null" else value_codecs.get(value.job)  # a default may be None
    return wanted.load(data) if of_signal is None else wanted.receive(data, of_signal)


def _gone() -> NotFound:
    return NotFound("the work was deleted, pruned or restarted while its result was being read")
