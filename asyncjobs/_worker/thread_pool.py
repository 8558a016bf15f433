"""The threads that plain `def` jobs run in.

The pools of anyio and of the standard library wake a thread, and then the loop, for each call,
which costs more than all the rest of a short job. Here a thread that is awake takes the next call,
and the loop is woken once for all that have ended.
"""

import asyncio
import contextvars
import threading
from collections import deque
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

_Call = tuple[asyncio.Future[Any], contextvars.Context, Callable[[], Any]]


class ThreadPool:
    """No call waits for another to end: the worker's slots bound how many there are."""

    def __init__(self, most_idle: int) -> None:
        self._loop, self._most_idle = asyncio.get_running_loop(), most_idle
        self._calls = SimpleQueue[_Call | None]()
        self._ended = deque[tuple[asyncio.Future[Any], Any, BaseException | None]]()
        self._idle = 0
        self._is_delivery_due = False

    def run(self, function: Callable[[], Any]) -> asyncio.Future[Any]:
        if self._idle:
            self._idle -= 1
        else:  # a daemon, so that a job that never returns cannot keep the program from ending
            threading.Thread(target=self._serve, name="asyncjobs-job", daemon=True).start()
        answer = self._loop.create_future()
        self._calls.put((answer, contextvars.copy_context(), function))
        return answer

    def close(self) -> None:
        """A thread that is still at work ends after its call."""
        self._most_idle = 0
        self._retire()

    def _serve(self) -> None:
        while (call := self._calls.get()) is not None:
            self._ended.append((call[0], *_outcome_of(call[1], call[2])))
            del call  # or an idle thread would keep its last job's arguments alive
            if not self._is_delivery_due:
                self._is_delivery_due = True
                try:
                    self._loop.call_soon_threadsafe(self._deliver)
                except RuntimeError:  # the loop has closed
                    self._is_delivery_due = False
                    return

    def _deliver(self) -> None:
        self._is_delivery_due = False  # first, so that whatever ends from now on asks again
        while self._ended:
            answer, value, error = self._ended.popleft()
            self._idle += 1
            if answer.cancelled():
                continue
            if error is None:
                answer.set_result(value)
            elif isinstance(error, StopIteration):  # which a future refuses to hold
                answer.set_exception(stopped := RuntimeError("the job raised StopIteration"))
                stopped.__cause__ = error
            else:
                answer.set_exception(error)
        self._retire()

    def _retire(self) -> None:
        while self._idle > self._most_idle:
            self._idle -= 1
            self._calls.put(None)


def _outcome_of(
    context: contextvars.Context, function: Callable[[], Any]
) -> tuple[Any, BaseException | None]:
    """Apart from the future, which would form a cycle with the error's traceback."""
    try:
        return context.run(function), None
    except BaseException as error:
        return None, error
