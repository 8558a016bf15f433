"""Dispatching the schedules that this process declares."""

from __future__ import annotations

import asyncio
from contextlib import nullcontext
from functools import partial
from logging import WARNING
from typing import TYPE_CHECKING

from .._base import log
from .._base.time import SECOND, to_datetime, wall_clock
from .._operations.dispatch import Dispatch, dispatch
from .._operations.schedules import declare, fire
from .._plans.schedule import Schedule
from .._stores.base import Tx
from .health import wait_at_most

if TYPE_CHECKING:
    from .session import Session

_LONGEST_SLEEP = 30.0  # the machine may sleep too, or have its clock set
_RECHECK = 0.1


class Scheduler:
    def __init__(self, session: Session) -> None:
        self._session = session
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
        tick = None if self._session.store.clock else self.next_tick
        pause = _LONGEST_SLEEP if tick is None else (tick - self._now()) / SECOND + 0.001
        await wait_at_most(self.changed, min(pause, _RECHECK if self._waiting else _LONGEST_SLEEP))
        return 0

    async def fire_due(self) -> bool:
        """True if any tick was dealt with."""
        moved = False
        async with self._lock:
            for schedule in list(self._session.runtime._schedules.values()):
                if schedule not in self._declared_at:
                    self._declared_at[schedule] = await self._session.write(
                        partial(declare, schedule)
                    )
                    self._next[schedule] = 0
                if self._next[schedule] <= self._now():
                    moved |= await self._fire(schedule)
        return moved

    async def _fire(self, schedule: Schedule) -> bool:
        session, recorder = self._session, self._session.runtime._recorder
        telemetry = session.telemetry
        is_faked = recorder is not None and recorder.takes(schedule.plan)

        async def send(item: Dispatch, tx: Tx) -> int | None:
            if is_faked:
                return None
            with nullcontext() if telemetry is None else telemetry.sending([item]):
                [(root, _)] = await dispatch([item], tx)
            return root.id

        firing = await session.write(partial(fire, schedule, self._declared_at[schedule], send))
        if recorder is not None and is_faked and firing.sent:
            await recorder.offer(schedule.plan)
        self._skew = firing.now - wall_clock()
        self._next[schedule] = firing.next_run or firing.now + int(_LONGEST_SLEEP * SECOND)
        (self._waiting.add if firing.waits else self._waiting.discard)(schedule)
        if firing.skipped is not None:
            tick = to_datetime(firing.skipped).isoformat()
            reason = "the run before it has not finished"
            log.event(WARNING, "schedule_skipped", schedule=schedule.name, tick=tick, reason=reason)
        return not firing.waits

    def _now(self) -> int:
        clock = self._session.store.clock
        return clock() if clock else wall_clock() + self._skew
