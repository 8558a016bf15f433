"""Firing the stored schedules, and those that this process declares."""

import asyncio
import time
from functools import partial
from logging import ERROR, WARNING

from .._base import log
from .._base.time import SECOND, to_datetime, wall_clock
from .._client.client import Client
from .._client.health import wait_at_most
from .._client.schedules import Schedules
from .._operations.schedules import fire
from .._queries.schedules import agenda

_POLL = 1.0  # for what other runtimes set or resume
_RECHECK = 0.1


class Scheduler:
    def __init__(self, schedules: Schedules, client: Client) -> None:
        self._schedules, self._client = schedules, client
        self._up_since: int | None = None
        self._skew, self._pause = 0, _POLL
        self._lock, self._changed = asyncio.Lock(), asyncio.Event()
        self.next_tick: int | None = None

    def begin(self) -> None:
        wake = partial(self._client.loop.call_soon_threadsafe, self._changed.set)
        self._schedules._wake_worker = wake

    async def serve(self) -> float:
        if not await self.fire_due():
            pause = self._pause
            if self.next_tick is not None and self._client.store.clock is None:
                pause = min(pause, (self.next_tick - wall_clock() - self._skew) / SECOND + 0.001)
            await wait_at_most(self._changed, pause)
        return 0

    async def fire_due(self) -> bool:
        """As many as fit one transaction. True if any tick was dealt with."""
        schedules = self._schedules
        async with self._lock:
            declared = schedules._declared.copy()
            await schedules._store_declared(self._client)
            began = time.monotonic()
            found = await self._client.store.read(partial(agenda, declared))
            cost = time.monotonic() - began
            self._skew, self.next_tick = found.now - wall_clock(), found.next_tick
            self._pause = min(_POLL, max(_RECHECK, 10 * cost)) if found.has_waiting else _POLL
            self._up_since = started = self._up_since or found.now
            since = schedules._declared_at
            for name in found.missing:  # deleted while this worker was taken for dead
                since.pop(name, None)
            if not found.due:
                return False
            firing, _ = await schedules._fire(
                partial(fire, found.due, declared, lambda name: since.get(name, started))
            )
            self._pause = _RECHECK
            self.next_tick = min(filter(None, (firing.retry_at, found.next_tick)), default=None)
        for name, tick in firing.skipped:
            when, reason = to_datetime(tick).isoformat(), "the run before it has not finished"
            log.event(WARNING, "schedule_skipped", schedule=name, tick=when, reason=reason)
        for name, error in firing.broken:
            remedy = "it cannot be read, and is paused: set it again, and resume it"
            log.event(ERROR, "schedule_broken", schedule=name, error=str(error), remedy=remedy)
        return firing.has_moved
