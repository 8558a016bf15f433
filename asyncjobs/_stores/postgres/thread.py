"""An event loop in a thread, so that a job that blocks the application's loop holds no lock."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    def __init__(self) -> None:
        # Of the same kind as the application's, since uvloop makes asyncpg much faster.
        self.loop: asyncio.AbstractEventLoop = type(asyncio.get_running_loop())()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._main, name="asyncjobs-postgres", daemon=True)
        self._thread.start()

    async def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Cancelling the caller leaves the coroutine to finish: no transaction is cut in half."""
        caller = asyncio.get_running_loop()
        answer: asyncio.Future[T] = caller.create_future()

        def deliver(task: asyncio.Task[T]) -> None:
            if answer.done():
                return
            if task.cancelled():
                answer.set_exception(ConnectionAbortedError("the runtime was closed"))
            elif (error := task.exception()) is not None:
                answer.set_exception(error)
            else:
                answer.set_result(task.result())

        def finished(task: asyncio.Task[T]) -> None:
            if not task.cancelled():
                task.exception()  # seen, even if the caller has gone
            if not caller.is_closed():
                caller.call_soon_threadsafe(deliver, task)

        self.loop.call_soon_threadsafe(
            lambda: self.loop.create_task(coroutine).add_done_callback(finished)
        )
        return await answer

    async def close(self) -> None:
        self.loop.call_soon_threadsafe(self._closing.set)
        while self._thread.is_alive():
            await asyncio.sleep(0.001)

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._closing.wait())
