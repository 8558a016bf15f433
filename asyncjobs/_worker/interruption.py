"""Cancelling a job once, as plain asyncio does, while honouring the job's own shields.

A cancelled anyio scope cancels every later await, which cuts `finally: await cleanup()` short. A
native `Task.cancel()` does not, but breaks through shields. So the job runs in a shielded scope
inside the one that is cancelled, and that shield is lowered for an instant at a time until one
cancellation has got through. When the job's time is up, it is lowered for good.
"""

import asyncio

from anyio import CancelScope

_RETRY_INTERVAL = 0.005


class Interruption:
    def __init__(
        self, task: asyncio.Task[None], outer: CancelScope, shield: CancelScope, grace: float
    ) -> None:
        self._task, self._shield, self._loop = task, shield, task.get_loop()
        self._delivered = False
        self._deadline = self._loop.time() + grace
        self._timer: asyncio.Handle = self._loop.call_soon(self._press)
        outer.cancel()

    def hurry(self, grace: float) -> None:
        self._deadline = min(self._deadline, self._loop.time() + grace)
        self._timer.cancel()
        self._timer = self._loop.call_soon(self._press)

    def end(self) -> None:
        self._timer.cancel()

    def _press(self) -> None:
        left = self._deadline - self._loop.time()
        if left <= 0:
            self._shield.shield = False
            return
        if not self._delivered:
            before = self._task.cancelling()
            self._shield.shield = False
            self._shield.shield = True
            self._delivered = self._task.cancelling() > before
        wait = left if self._delivered else min(left, _RETRY_INTERVAL)
        self._timer = self._loop.call_later(wait, self._press)
