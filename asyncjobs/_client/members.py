"""A plan's members and output, page by page and again as they change: for a handle's iterators."""

from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from .._base.snapshot import OutputEntry, Status
from .._queries import output, snapshots
from .._queries.results import Result, ready_results
from .._rules.ids import Ref
from .._stores.base import Operation, Tx
from .changes import Seen
from .client import Client

PAGE = 500


class _Follower:
    """Reads, and waits for the plan to have changed since."""

    def __init__(self, client: Client, ref: Ref) -> None:
        self._client, self._ref = client, ref
        self._seen: Seen | None = None

    async def read[T](self, look: Operation[T]) -> T:
        return await self._client.read(look, patient=True, background=True)

    async def changed(self) -> None:
        """The first time, it returns at once: there is nothing yet to compare with."""
        async with self._client.waiting_for(self._ref):
            self._seen = await self._client.changes.after(self._ref, self._seen)


async def in_order[T](
    client: Client, ref: Ref, read_page: Callable[[Ref, int, int, Tx], Awaitable[list[T]]]
) -> AsyncIterator[T]:
    """One entry for each member."""
    start = 0
    while page := await client.browse(partial(read_page, ref, start, PAGE)):
        for entry in page:
            yield entry
        start += len(page)


async def as_they_end(client: Client, ref: Ref, in_callback: bool) -> AsyncIterator[Ref]:
    follower, after, has_skipped = _Follower(client, ref), 0, False
    while True:
        look = partial(snapshots.ended_members, ref, after, PAGE, in_callback)
        page, status = await follower.read(look)
        for end_order, member in page:
            after, has_skipped = end_order, has_skipped or member is None
            if member is not None:
                yield member
        if len(page) < PAGE:
            if status.is_final:
                break
            await follower.changed()
    # Those that it never reached have ended with it, as have the losers of a restarted race.
    if status in ("failed", "cancelled") or has_skipped:
        async for member in in_order(client, ref, snapshots.unreached_members):
            if member is not None:
                yield member


async def result_pages(
    client: Client, ref: Ref, in_callback: bool
) -> AsyncIterator[tuple[list[Result], Status]]:
    """The members' results as they are there, with the plan's status. The last has a final one."""
    follower, start, count = _Follower(client, ref), 0, 16
    while True:
        page, status = await follower.read(partial(ready_results, ref, start, count, in_callback))
        yield page, status
        if len(page) < count:
            if status.is_final:
                return
            await follower.changed()
        # Short pages while an early member holds the rest up.
        start, count = start + len(page), min(PAGE, 2 * len(page) + 8)


async def output_entries(
    client: Client, ref: Ref, after: int, in_callback: bool
) -> AsyncIterator[OutputEntry]:
    follower = _Follower(client, ref)
    while True:
        look = partial(output.page, ref, after, PAGE, in_callback=in_callback)
        page, has_more, status = await follower.read(look)
        for entry in page:
            after = entry.position
            yield entry
        if not has_more:
            if status.is_final:
                return
            await follower.changed()
