"""Reading a plan page by page, and again as it changes: what a handle's iterators are made of."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

from .._base.errors import StoreUnavailable
from .._base.snapshot import Snapshot, Status
from .._operations import snapshots
from .._operations.results import Stored, ready_results
from .._rules.node import Ref
from .._stores.base import Operation, T, Tx

if TYPE_CHECKING:
    from .session import Session

PAGE = 500

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.02, 1.0


class Follower:
    """Reads, and waits for something to have changed since."""

    def __init__(self, session: Session) -> None:
        self._session = session

    async def read(self, look: Operation[T]) -> T:
        while True:
            self._change, began = self._session.watcher.next_change(), time.monotonic()
            try:
                found = await self._session.read(look)
                break
            except StoreUnavailable:  # like awaiting a handle, following one outlasts an outage
                await asyncio.sleep(0.1)
        # Never so often that it keeps the store's reader busy.
        self._pause = min(_LONGEST_PAUSE, max(_SHORTEST_PAUSE, 4 * (time.monotonic() - began)))
        return found

    async def changed(self) -> None:
        async with self._session.lending_slot():
            await self._session.watcher.wait_for(self._change, self._pause)


async def changes(session: Session, ref: Ref) -> AsyncIterator[Snapshot]:
    follower, last = Follower(session), None
    while True:
        now = await follower.read(partial(snapshots.snapshot, ref))
        if now != last:
            yield (last := now)
        if now.status.is_final:
            return
        await follower.changed()


async def in_order(
    session: Session, ref: Ref, read_page: Callable[[Ref, int, int, Tx], Awaitable[list[T]]]
) -> AsyncIterator[T]:
    """One entry for each member."""
    start = 0
    while page := await session.read(partial(read_page, ref, start, PAGE)):
        for entry in page:
            yield entry
        start += len(page)


async def as_they_end(session: Session, ref: Ref, in_callback: bool) -> AsyncIterator[Ref]:
    follower, after = Follower(session), 0
    while True:
        look = partial(snapshots.ended_members, ref, after, PAGE, in_callback)
        page, status = await follower.read(look)
        for ordinal, member in page:
            after = ordinal
            if member is not None:
                yield member
        if len(page) < PAGE:
            if status.is_final:
                break
            await follower.changed()
    if status in ("failed", "cancelled"):  # those that it never reached have ended with it
        async for member in in_order(session, ref, snapshots.unreached_members):
            if member is not None:
                yield member


async def result_pages(
    session: Session, ref: Ref, in_callback: bool
) -> AsyncIterator[tuple[list[Stored], Status]]:
    """The members' results as they are there, with the plan's status. The last has a final one."""
    follower, start, count = Follower(session), 0, 16
    while True:
        page, status = await follower.read(partial(ready_results, ref, start, count, in_callback))
        yield page, status
        if len(page) < count:
            if status.is_final:
                return
            await follower.changed()
        # Short pages while an early member holds the rest up.
        start, count = start + len(page), min(PAGE, 2 * len(page) + 8)
