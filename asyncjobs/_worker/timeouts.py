"""The timeouts of a worker's attempts.

Nearly all are never reached, and a timer of the loop's for each would cost a twentieth of a short
job. Attempts with the same timeout run out in the order that they began, so they share one timer.
"""

import asyncio
import contextvars
from collections import OrderedDict
from collections.abc import Callable

_MOST_IDLE = 32  # timers that no attempt needs, as each call may have a timeout of its own


class Timeouts[T]:
    def __init__(self, on_timeout: Callable[[T], None]) -> None:
        self._loop, self._on_timeout = asyncio.get_running_loop(), on_timeout
        self._deadlines: dict[float, OrderedDict[T, float]] = {}
        self._timers: dict[float, asyncio.TimerHandle] = {}

    def begin(self, attempt: T, timeout: float) -> None:
        deadline = self._loop.time() + timeout
        if (deadlines := self._deadlines.get(timeout)) is None:
            deadlines = self._deadlines[timeout] = OrderedDict()
            self._wake_at(deadline, timeout)
        deadlines[attempt] = deadline

    def end(self, attempt: T, timeout: float) -> None:
        if (deadlines := self._deadlines.get(timeout)) is not None:
            deadlines.pop(attempt, None)
            if not deadlines and len(self._timers) > _MOST_IDLE:
                self._drop(timeout)

    def close(self) -> None:
        for timeout in list(self._timers):
            self._drop(timeout)

    def _wake_at(self, deadline: float, timeout: float) -> None:
        self._timers[timeout] = self._loop.call_at(
            deadline, self._expire, deadline, timeout, context=contextvars.Context()
        )

    def _expire(self, due: float, timeout: float) -> None:
        deadlines, now, expired = self._deadlines[timeout], max(due, self._loop.time()), []
        while deadlines and next(iter(deadlines.values())) <= now:
            expired.append(deadlines.popitem(last=False)[0])
        if deadlines:
            self._wake_at(next(iter(deadlines.values())), timeout)
        else:
            self._drop(timeout)
        for attempt in expired:
            self._on_timeout(attempt)

    def _drop(self, timeout: float) -> None:
        del self._deadlines[timeout]
        self._timers.pop(timeout).cancel()
