"""Finding stored work: by id, by key, and by what it is."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from .._base.errors import NotFound
from .._base.snapshot import Snapshot, Status, statuses_of
from .._base.text import MAX_KEY, label, nearest
from .._base.time import Duration, instant, seconds
from .._plans.job import Job
from .._queries import snapshots
from .._queries.blueprints import find_key
from .._queries.jobs import STATES, JobSelection
from .._queries.loading import Loader
from .._queries.selection import AFTER_ALL_IDS, Selection, Step, Window, stored_statuses
from .._rules.ids import Ref, parse_public_id
from .._rules.node import Node
from .._stores.base import Tx
from .client import Client

_FIRST_WIDTH, _WIDEST = 1000, 64_000
_STEP_SECONDS = 0.01


class Search(Protocol):
    async def step(self, tree: Loader, window: Window) -> Step: ...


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
    tenant: str | None = None,
) -> Selection:
    if isinstance(name, Job):
        names = [name.name, *name.aliases]
    else:
        names = [] if name is None else [label(name, "name")]
    return Selection(
        stored_statuses(statuses_of(status)),
        names=names,
        queue=None if queue is None else label(queue, "queue"),
        tag=None if tag is None else label(tag, "tag"),
        tenant=None if tenant is None else label(tenant, "tenant"),
    )


def checked_job_filter(
    state: str | Iterable[str] | None = None,
    name: str | Job[..., Any] | None = None,
    *,
    since: datetime | Duration | None = None,
    until: datetime | Duration | None = None,
    **texts: str | None,
) -> JobSelection:
    """The texts are `queue`, `tenant`, `tag`, `search` and `error`."""
    given: dict[str, Any] = {n: label(text, n) for n, text in texts.items() if text is not None}
    for option in given.keys() & {"search", "error"}:
        given[option] = given[option].strip().lower()
    for option, moment in ("since", since), ("until", until):
        if isinstance(moment, datetime):
            instant(moment, option)
            given[option] = moment
        elif moment is not None:
            given[option] = seconds(moment, option)
    if isinstance(name, Job):
        given["names"] = [name.name, *name.aliases]
    elif name is not None:
        given["typed_name"] = label(name, "name").strip()
    states = [str(s).strip().lower() for s in ([state] if isinstance(state, str) else state or ())]
    for each in states:
        if each not in STATES:
            raise ValueError(f"there is no state {each!r}; {nearest(each, STATES)}")
    return JobSelection(tuple(dict.fromkeys(states)), **given)


def position_of(before: str | None) -> int:
    if (parts := (AFTER_ALL_IDS, 0) if before is None else parse_public_id(str(before))) is None:
        raise ValueError(f"before takes an id, not {str(before)[:80]!r}")
    return parts[0]


async def newest_first(
    client: Client, wanted: Search, before: str | None
) -> AsyncIterator[Snapshot]:
    scan, most = Scan(client, wanted, position_of(before)), 8  # many want only the first few
    while scan.before:
        for snapshot in await scan.step(snapshots.snapshots, most):
            yield await client.with_large_args(snapshot)
        most = min(8 * most, 256)


class Scan:
    """A search in steps, newest first. Each is one read, sized so that it takes little time."""

    def __init__(self, client: Client, wanted: Search, before: int = AFTER_ALL_IDS) -> None:
        self._client, self._wanted, self._width = client, wanted, _FIRST_WIDTH
        self.before = before
        """Where the next step begins. 0 at the end."""

    async def step[T](self, look: Callable[[Loader, list[Node]], Awaitable[T]], most: int) -> T:
        """What `look` makes of the next matches, of which there may be none as yet."""

        async def read(tx: Tx) -> tuple[T, int, float]:
            tree, began = Loader(tx), time.monotonic()
            step = await self._wanted.step(tree, Window(self.before, self._width, most))
            took = time.monotonic() - began
            return await look(tree, step.nodes), step.before, took

        found, self.before, took = await self._client.browse(read)
        width = self._width * 2 if took < _STEP_SECONDS else self._width // 2
        self._width = min(max(width, _FIRST_WIDTH), _WIDEST)
        return found
