"""A clock that moves only when told to."""

import asyncio
import weakref
from datetime import datetime
from typing import TYPE_CHECKING

from .._base.errors import InvalidState
from .._base.time import Duration, instant, micros, seconds, to_datetime, wall_clock
from .._queries.survey import survey

if TYPE_CHECKING:
    from .._runtime.runtime import Runtime
    from .._runtime.session import Session


class Clock:
    """For `Runtime(..., clock=Clock())`. It stands still, at `start` or at the time it was made.

    It governs delays, retries, expiry, rates, schedules and pruning. Timeouts stay in real time.
    """

    def __init__(self, start: datetime | None = None) -> None:
        self._now = wall_clock() if start is None else instant(start, "start")
        self._runtimes: weakref.WeakSet[Runtime] = weakref.WeakSet()

    def now(self) -> datetime:
        """The time that it shows, in UTC."""
        return to_datetime(self._now)

    async def advance(self, duration: Duration) -> None:
        """Move on, running everything that falls due on the way, each at its own time."""
        if any(session.client.caller() is not None for session in self._sessions()):
            raise InvalidState("advance() in a job would wait for that job: call it in the test")
        target = self._now + micros(seconds(duration, "duration"))
        while True:
            following = await self._settle()
            if self._now >= target:
                break
            self._now = min([target, *(time for time in following if time > self._now)])
        for session in self._sessions():
            if session.chores is not None:
                await session.chores.prune()

    def _govern(self, runtime: Runtime) -> None:
        self._runtimes.add(runtime)

    def _micros(self) -> int:
        return self._now

    def _sessions(self) -> list[Session]:
        sessions = [runtime._session for runtime in self._runtimes]
        return [each for each in sessions if each is not None and each.worker is not None]

    async def _settle(self) -> list[int]:
        """Run all that is due now. Returns the times at which more will be."""
        sessions = self._sessions()
        while True:
            changes = [session.client.watcher.next_change() for session in sessions]
            fired = [await session.scheduler.fire_due() for session in sessions]
            for session in sessions:
                await session.drain(but_for_waiters=True)
                await session.client.watcher.catch_up()
            if not any(fired) and not any(change.done() for change in changes):
                await asyncio.sleep(0)
                if all(s.worker and s.worker.is_quiet(but_for_waiters=True) for s in sessions):
                    break
        times = [(await session.client.read(survey)).next_wake for session in sessions]
        times += [session.scheduler.next_tick for session in sessions]
        return [time for time in times if time is not None]
