"""Dispatching the schedules that this process declares."""

import asyncio
from collections.abc import Mapping
from functools import partial
from logging import WARNING

from .._base import log
from .._base.time import SECOND, to_datetime, wall_clock
from .._client.client import Client
from .._client.dispatcher import Access
from .._client.health import wait_at_most
from .._operations.schedules import declare
from .._plans.schedule import Schedule

_LONGEST_SLEEP = 30.0  # the machine may sleep too, or have its clock set
_RECHECK = 0.1


class Scheduler:
    def __init__(self, access: Access, client: Client, declared: Mapping[str, Schedule]) -> None:
        self._access, self._client, self._declared = access, client, declared
        self._declared_at: dict[Schedule, int] = {}
        self._next: dict[Schedule, int] = {}
        self._waiting: set[Schedule] = set()
        self._skew = 0
        self._lock = asyncio.Lock()
        self.changed = asyncio.Event()

    @property
    def next_tick(self) -> int | None:
        return min((t for s, t in self._next.items() if s not in self._waiting), default=None)

    async def serve(self) -> float:
        await self.fire_due()
        tick = None if self._client.store.clock else self.next_tick
        pause = _LONGEST_SLEEP if tick is None else (tick - self._now()) / SECOND + 0.001
        await wait_at_most(self.changed, min(pause, _RECHECK if self._waiting else _LONGEST_SLEEP))
        return 0

    async def fire_due(self) -> bool:
        """True if any tick was dealt with."""
        moved = False
        async with self._lock:
            for schedule in list(self._declared.values()):
                if schedule not in self._declared_at:
                    self._declared_at[schedule] = await self._client.write(
                        partial(declare, schedule)
                    )
                    self._next[schedule] = 0
                if self._next[schedule] <= self._now():
                    moved |= await self._fire(schedule)
        return moved

    async def _fire(self, schedule: Schedule) -> bool:
        firing = await self._access.dispatcher.fire(schedule, self._declared_at[schedule])
        self._skew = firing.now - wall_clock()
        self._next[schedule] = firing.next_run or firing.now + int(_LONGEST_SLEEP * SECOND)
        (self._waiting.add if firing.waits else self._waiting.discard)(schedule)
        if firing.skipped is not None:
            tick = to_datetime(firing.skipped).isoformat()
            reason = "the run before it has not finished"
            log.event(WARNING, "schedule_skipped", schedule=schedule.name, tick=tick, reason=reason)
        return not firing.waits

    def _now(self) -> int:
        clock = self._client.store.clock
        return clock() if clock else wall_clock() + self._skew
