"""The worker's own tasks: the outermost batches, and the jobs that are in none.

Nothing is cancelled through these, so they do without an anyio task group, whose tasks cost four
times as much to start.
"""

import asyncio
import contextvars
from collections.abc import Coroutine
from typing import Any


class OwnTasks:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._end: asyncio.Future[None] = self._loop.create_future()

    def create_task(
        self, work: Coroutine[Any, Any, None], *, name: str, context: contextvars.Context
    ) -> None:
        task = self._loop.create_task(work, name=name, context=context)
        self._tasks.add(task)
        task.add_done_callback(self._forget, context=context)

    def close(self) -> None:
        if not self._end.done():
            self._end.set_result(None)

    async def run(self) -> None:
        """Until it is closed and its tasks have ended. What one of them raises is raised here."""
        await self._end
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _forget(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._end.done():
            self._end.set_exception(error)
