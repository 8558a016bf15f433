"""Whether the runtime's own loops work."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from logging import ERROR, INFO
from typing import Any

from .._base import log
from .._base.errors import StoreError, StoreUnavailable
from .._base.snapshot import failure_from

PATIENCE = 30.0
"""For how much of an outage callers' requests wait. Later ones are tried once."""


class Health:
    def __init__(self) -> None:
        self._faults: dict[str, str] = {}
        self._cut_off_since: dict[str, float] = {}

    @property
    def is_good(self) -> bool:
        return not self._faults

    def deadline(self) -> float:
        """Until when, by `time.monotonic`, a request waits for a database that is unavailable.

        It counts from the start of the outage, so that a server's requests do not pile up in it.
        """
        since = self._cut_off_since
        return PATIENCE + (min(since.values()) if since else time.monotonic())

    def works(self, loop: str) -> None:
        if self._faults and self._faults.pop(loop, None) is not None:
            self._cut_off_since.pop(loop, None)
            log.event(INFO, "loop_recovered", loop=loop)

    def fails(self, loop: str, error: Exception) -> None:
        failure = failure_from(error, loop)
        if str(failure) not in self._faults.values():  # once, however long and wide the fault is
            trace: dict[str, Any] = {} if isinstance(error, StoreError) else {"exc_info": error}
            log.event(ERROR, "loop_failing", loop=loop, error=str(failure), **trace)
        self._faults[loop] = str(failure)
        if isinstance(error, StoreUnavailable):
            self._cut_off_since.setdefault(loop, time.monotonic())
        else:
            self._cut_off_since.pop(loop, None)

    async def repeat(self, loop: str, chore: Callable[[], Awaitable[float]]) -> None:
        """Run a chore for ever. Each pass returns the seconds until the next."""
        while True:
            try:
                pause = await chore()
                self.works(loop)
            except Exception as error:
                self.fails(loop, error)
                pause = 0.25
            await asyncio.sleep(pause)


async def wait_at_most(event: asyncio.Event, seconds: float) -> None:
    """Wait for an event, and clear it."""
    if not event.is_set():
        timer = asyncio.get_running_loop().call_later(seconds, event.set)
        try:
            await event.wait()
        finally:
            timer.cancel()
    event.clear()
