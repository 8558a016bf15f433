"""Names a job that blocks the event loop. It watches from the presence's thread."""

import asyncio
import contextlib
import sys
import threading
import time
from logging import WARNING
from types import FrameType
from typing import Any

from .._base import log
from .._plans.job import known_jobs

_TOO_LONG = 1.0


class Watchdog:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._thread = loop, threading.get_ident()
        self._asked_at: float | None = None
        self._has_warned = False

    def pulse(self) -> None:
        asked_at = self._asked_at
        if asked_at is None:
            self._asked_at, self._has_warned = time.monotonic(), False
            with contextlib.suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(self._answer)
        elif time.monotonic() - asked_at > _TOO_LONG and not self._has_warned:
            self._has_warned = True
            # A job's task bears the job's name.
            if (task := asyncio.current_task(self._loop)) is not None:
                name, frame = task.get_name(), sys._current_frames().get(self._thread)
                who: dict[str, Any] = {"job" if name in known_jobs else "task": name}
                at = frame and f"{frame.f_code.co_filename}:{frame.f_lineno}"
                log.event(WARNING, "event_loop_blocked", **who, at=at, remedy=_remedy(name, frame))

    def _answer(self) -> None:
        self._asked_at = None


def _remedy(name: str, frame: FrameType | None) -> str:
    is_def = name in known_jobs and not known_jobs[name].is_async
    if is_def and frame is not None and frame.f_globals is vars(threading):
        return "busy threads keep its own from starting: lower threads=, or use process=True"
    return "await in it, or make it a plain `def`, which runs in a thread"
