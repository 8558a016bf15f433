"""An event loop in a thread, so that a job that blocks the application's loop holds no lock.

anyio's portal would block the caller's loop at each call, until this thread had the GIL.
"""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any


class LoopThread:
    def __init__(self) -> None:
        # Of the same kind as the application's, since uvloop makes asyncpg much faster.
        self.loop: asyncio.AbstractEventLoop = type(asyncio.get_running_loop())()
        self._closing = asyncio.Event()
        self._thread = threading.Thread(target=self._main, name="asyncjobs-postgres", daemon=True)
        self._thread.start()

    async def run[T](self, coroutine: Coroutine[Any, Any, T]) -> T:
        """From any loop. Cancelling the caller leaves the coroutine to finish its transaction."""
        answer: Future[T] = Future()
        answer.set_running_or_notify_cancel()

        async def deliver() -> None:
            try:
                answer.set_result(await coroutine)
            except asyncio.CancelledError:
                answer.set_exception(ConnectionAbortedError("the runtime was closed"))
            except Exception as error:
                answer.set_exception(error)

        self.loop.call_soon_threadsafe(self.loop.create_task, deliver())
        return await asyncio.wrap_future(answer)

    async def close(self) -> None:
        self.loop.call_soon_threadsafe(self._closing.set)
        while self._thread.is_alive():
            await asyncio.sleep(0.001)

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self.loop) as runner:
            runner.run(self._closing.wait())
