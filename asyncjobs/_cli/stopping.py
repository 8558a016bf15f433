"""Being asked to stop: once for a graceful shutdown, twice for an immediate one."""

import contextlib
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from logging import WARNING
from typing import NoReturn

from .._base import log
from .._base.signals import handling
from .._base.system import STOP_SIGNALS

GRACEFULLY, AT_ONCE = 1, 2

LAST_MOMENT = 2.0
"""After the second request, the seconds left for interrupting jobs and putting them back."""


class StopRequests:
    """Counts signals, and a supervisor's requests apart from them.

    Ctrl-C reaches a supervisor and its workers alike, and must not count twice.
    """

    def __init__(self) -> None:
        self._signals = self._overheard = self._supervisors = 0
        self.on_change: Callable[[], object] = lambda: None

    @property
    def urgency(self) -> int:
        return min(AT_ONCE, max(self._signals, self._overheard, self._supervisors))

    @contextlib.contextmanager
    def taking_signals(self) -> Iterator[None]:
        """Enter it once the event loop is made, since Windows's takes the wake-ups for itself."""
        # Not the event loop's handlers, which cannot run while a job blocks the loop. Even these
        # wait for the main thread, which a signal that reaches another does not wake.
        reading, writing = socket.socketpair()
        writing.setblocking(False)
        signal.set_wakeup_fd(writing.detach())
        threading.Thread(
            target=self._overhear, args=(reading,), name="asyncjobs-signals", daemon=True
        ).start()
        with handling(STOP_SIGNALS, self._on_signal):
            yield

    def from_supervisor(self, urgency: int) -> None:
        self._supervisors = max(self._supervisors, urgency)
        self.on_change()

    def _on_signal(self, *_: object) -> None:
        self._signals += 1
        self.on_change()

    def _overhear(self, wake_ups: socket.socket) -> None:
        while numbers := wake_ups.recv(64):
            if count := sum(number in STOP_SIGNALS for number in numbers):
                self._overheard += count
                self.on_change()


def exit_soon() -> None:
    """End the process even if a job will not. Other workers then take its jobs over."""
    timer = threading.Timer(LAST_MOMENT, exit_despite_jobs)
    timer.daemon = True
    timer.start()


def exit_despite_jobs() -> NoReturn:
    """Without waiting for threads or tasks."""
    log.event(WARNING, "worker_exits_with_jobs_running", hint="the next worker runs them again")
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    os._exit(1)
