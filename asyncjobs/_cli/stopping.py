"""Being asked to stop: once for a graceful shutdown, twice for an immediate one."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

SIGNALS = (signal.SIGINT, signal.SIGTERM)

GRACEFULLY, AT_ONCE = 1, 2

LAST_MOMENT = 2.0
"""After the second request, the seconds left for interrupting jobs and putting them back."""


class StopRequests:
    """Counts signals, and a supervisor's requests apart from them.

    Ctrl-C reaches a supervisor and its workers alike, and must not count twice.
    """

    def __init__(self) -> None:
        self._signals = self._supervisors = 0
        self.on_change: Callable[[], object] = lambda: None

    @property
    def urgency(self) -> int:
        return min(AT_ONCE, max(self._signals, self._supervisors))

    def take_signals(self) -> None:
        # Not the event loop's handlers, which cannot run while a job blocks the loop.
        for number in SIGNALS:
            signal.signal(number, self._on_signal)

    def from_supervisor(self, urgency: int) -> None:
        self._supervisors = max(self._supervisors, urgency)
        self.on_change()

    def _on_signal(self, *_: object) -> None:
        self._signals += 1
        self.on_change()


def exit_soon() -> None:
    """End the process even if a job will not. Other workers then take its jobs over."""
    timer = threading.Timer(LAST_MOMENT, exit_now, [1])
    timer.daemon = True
    timer.start()


def exit_now(status: int) -> NoReturn:
    """Without waiting for threads or tasks."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
