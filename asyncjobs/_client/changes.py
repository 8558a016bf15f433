"""Waiting for a plan to change, with one read for all who wait."""

import asyncio
import time
from functools import partial
from typing import Any

from .._base.errors import InvalidState
from .._base.snapshot import Snapshot
from .._queries.loading import missing
from .._queries.snapshots import watched
from .._rules.ids import Ref
from .._stores.base import Store
from .health import Health
from .watcher import Watcher

Seen = tuple[Snapshot, int]
"""A plan's snapshot without its arguments, and the count that `watched` gives."""

_PAGE = 1000
_SHORTEST_PAUSE = 0.02


class Changes:
    def __init__(self, store: Store, health: Health, watcher: Watcher) -> None:
        self._store, self._health, self._watcher = store, health, watcher
        self._waiting: dict[asyncio.Future[Seen], tuple[Ref, Seen | None]] = {}
        self._newcomer = asyncio.Event()
        self._is_closed = False

    async def after(self, ref: Ref, seen: Seen | None) -> Seen:
        """The plan's state, once it differs from `seen`. The wait outlasts an outage."""
        if self._is_closed:
            raise _closed()
        answer: asyncio.Future[Seen] = asyncio.get_running_loop().create_future()
        self._waiting[answer] = ref, seen
        self._newcomer.set()
        try:
            return await answer
        finally:
            del self._waiting[answer]

    async def run(self) -> None:
        try:
            await self._health.repeat("changes", self._pass)
        finally:
            self._is_closed = True
            for answer in self._waiting:
                if not answer.done():
                    answer.set_exception(_closed())

    async def _pass(self) -> float:
        if not self._waiting:
            self._health.works("changes")
            self._newcomer.clear()
            await self._newcomer.wait()
        self._newcomer.clear()
        change, began = self._watcher.next_change(), time.monotonic()
        waiting = list(self._waiting.items())
        for start in range(0, len(waiting), _PAGE):
            page = waiting[start : start + _PAGE]
            look = partial(watched, list({ref for _, (ref, _) in page}))
            found = await self._store.read(look, background=True)
            for answer, (ref, seen) in page:
                if answer.done() or found.get(ref, ()) == seen:
                    continue
                if ref in found:
                    answer.set_result(found[ref])
                else:
                    answer.set_exception(missing(ref))
        self._health.works("changes")
        # However many wait, this takes at most a fifth of the time, and less while all is quiet.
        cost = time.monotonic() - began
        await asyncio.sleep(min(1.0, max(_SHORTEST_PAUSE, 4 * cost)))
        newcomer: asyncio.Future[Any] = asyncio.ensure_future(self._newcomer.wait())
        try:
            poll = min(5.0, max(self._store.poll_interval, 40 * cost))
            await asyncio.wait([change, newcomer], timeout=poll, return_when="FIRST_COMPLETED")
        finally:
            newcomer.cancel()
        return 0


def _closed() -> InvalidState:
    return InvalidState("the runtime has closed")
