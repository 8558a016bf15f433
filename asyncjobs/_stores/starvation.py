"""Allowing for a process whose threads fight over the GIL.

Beside a hundred threads in native code, each return from a system call can take ten seconds. A
timeout that ran on regardless would blame the database, or take a living worker for dead.
"""

import asyncio
import contextlib
import threading
import time
from collections.abc import AsyncIterator

_HALF_LIFE = 60.0
_SLACK_PER_SECOND_WAITED = 2.0  # waits vary widely, and a heartbeat takes several
_TICK = 0.25

_longest_wait, _noted_at = 0.0, 0.0


def measured_wait(event: threading.Event, seconds: float) -> bool:
    """`event.wait`, noting how late it wakes."""
    global _longest_wait, _noted_at
    began, cpu = time.monotonic(), time.process_time()
    is_set = event.wait(seconds)
    now = time.monotonic()
    # A process that was stopped, or a machine that slept, has used no CPU meanwhile.
    late = min(now - began - seconds, time.process_time() - cpu)
    _longest_wait, _noted_at = max(late, _recent_wait()), now
    return is_set


def slack() -> float:
    """By how many times its length to extend a timeout that others apply to this process."""
    # Many threads can turn busy at once, before anything is measured. That much is always given,
    # and keeps the rescue from a frozen worker within two leases.
    for_threads = min(0.8, threading.active_count() / 100)
    return min(20.0, max(for_threads, _SLACK_PER_SECOND_WAITED * _recent_wait()))


def _recent_wait() -> float:
    return float(_longest_wait * 0.5 ** ((time.monotonic() - _noted_at) / _HALF_LIFE))


@contextlib.asynccontextmanager
async def fair_timeout(seconds: float) -> AsyncIterator[None]:
    """`asyncio.timeout`, not counting the time in which the loop could not run."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def tick(left: float) -> None:
        nonlocal timer
        if left > 0:
            timer = loop.call_later(min(left, _TICK), tick, left - _TICK)
        else:
            timeout.reschedule(0)

    async with asyncio.timeout(None) as timeout:
        timer = loop.call_later(min(seconds, _TICK), tick, seconds - _TICK)
        try:
            yield
        finally:
            timer.cancel()
