"""Finding stored work: by id, by key, and by what it is."""

from collections.abc import AsyncIterator, Iterable
from functools import partial
from typing import Any

from .._base.errors import NotFound
from .._base.snapshot import Snapshot, Status, statuses_of
from .._base.text import MAX_KEY, label
from .._plans.job import Job
from .._queries import snapshots
from .._queries.blueprints import find_key
from .._rules.ids import Ref, parse_public_id
from .client import Client

_AFTER_ALL_IDS = 2**62


async def by_id(client: Client, id: str) -> Ref:
    if (parts := parse_public_id(str(id))) is None:
        raise NotFound(f"{str(id)[:80]!r} is not an id, which looks like 2a-09f1c3d5e7b24680")
    return (await client.read(partial(snapshots.locate, Ref(*parts, 0)))).ref


async def by_key(client: Client, key: str) -> Ref:
    try:
        key = label(key, "key", MAX_KEY)
    except ValueError as error:  # as from a URL: no work can have it
        raise NotFound(str(error)) from None
    if (found := await client.read(partial(find_key, key))) is None:
        raise NotFound(f"no stored work has the key {key!r}")
    return found


def checked_filter(
    status: Status | str | Iterable[Status | str] | None,
    name: str | Job[..., Any] | None,
    queue: str | None,
    tag: str | None,
) -> snapshots.Filter:
    name, aliases = (name.name, name.aliases) if isinstance(name, Job) else (name, ())
    return snapshots.Filter(
        statuses_of(status),
        None if name is None else label(name, "name"),
        None if queue is None else label(queue, "queue"),
        None if tag is None else label(tag, "tag"),
        aliases,
    )


async def newest_first(
    client: Client, wanted: snapshots.Filter, before: str | None
) -> AsyncIterator[Snapshot]:
    if (parts := (_AFTER_ALL_IDS, 0) if before is None else parse_public_id(str(before))) is None:
        raise ValueError(f"before takes an id, not {str(before)[:80]!r}")
    last, count = parts[0], 8  # many callers want only the first few
    while True:
        page = await client.browse(partial(snapshots.find, wanted, last, count))
        for _, snapshot in page:
            yield await client.with_large_args(snapshot)
        if len(page) < count:
            return
        last, count = page[-1][0], min(8 * count, 256)
