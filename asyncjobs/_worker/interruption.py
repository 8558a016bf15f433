"""Cancelling a job once, as plain asyncio does, while honouring the job's own shields.

A cancelled anyio scope cancels every later await, which cuts `finally: await cleanup()` short. A
native `Task.cancel()` does not, but breaks through shields. So the job runs in a shielded scope
inside those that can be cancelled. That shield is lowered until one cancellation has got through,
and then raised again. When the job's time is up, it is lowered for good.
"""

import asyncio
import math
from collections.abc import Callable
from typing import Any

from anyio import CancelScope

REASON = "the job was interrupted"


class Interruption:
    def __init__(
        self, task: asyncio.Task[Any], shield: CancelScope, on_time_up: Callable[[], None]
    ) -> None:
        self._task, self._shield, self._loop = task, shield, task.get_loop()
        self._deadline, self._is_delivering = math.inf, False
        self._timer: asyncio.TimerHandle | None = None
        self._on_time_up = on_time_up

    def deliver(self) -> None:
        # anyio delivers by calling this method, and offers no other way to learn that it has.
        # Polling instead would miss a job that leaves its own shields only for an instant.
        self._task.cancel = self._cancel_task  # type: ignore[method-assign]
        self._is_delivering = True
        self._shield.shield = False

    def count_as_delivered(self) -> None:
        if self._is_delivering:
            self._is_delivering = False
            del self._task.cancel
            self._shield.shield = True

    def insist_after(self, grace: float) -> None:
        if (deadline := self._loop.time() + grace) < self._deadline:
            if self._timer is not None:
                self._timer.cancel()
            self._deadline, self._timer = deadline, self._loop.call_later(grace, self._insist)

    def end(self) -> None:
        self.count_as_delivered()
        self._shield.shield = True
        if self._timer is not None:
            self._timer.cancel()

    def _cancel_task(self, msg: Any = None) -> bool:
        if str(msg).endswith(REASON):  # and not one of the job's own timeouts
            self.count_as_delivered()
        return asyncio.Task.cancel(self._task, msg)

    def _insist(self) -> None:
        self.count_as_delivered()
        self._shield.shield = False
        self._on_time_up()
