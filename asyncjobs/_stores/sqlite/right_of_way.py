"""Pausing the threads of jobs that fight over the GIL, for the length of one write.

The sqlite3 module gives up the GIL several times in each statement. Beside a hundred busy threads,
winning it back takes seconds, so a write of a millisecond would hold the file's lock for minutes.
The GIL has no priorities, and a monitoring hook is the one way to make another thread wait.
Only a thread that is running a job is ever paused: the application's own are not ours to hold up.
"""

import contextlib
import os
import sys
import threading
import time
from collections.abc import Iterator

_LATE = 0.05
_LONGEST_PAUSE = 2.0  # a paused thread may hold something that the write needs

_job_threads: set[int] = set()
_one_at_a_time = threading.Lock()
_pause: tuple[threading.Event, set[int]] = (threading.Event(), set())
"""Its end, and the threads that have yet to wait for that."""


@contextlib.contextmanager
def giving_way() -> Iterator[None]:
    """For the thread that runs a job."""
    _job_threads.add(threading.get_ident())
    try:
        yield
    finally:
        _job_threads.discard(threading.get_ident())


class RightOfWay:
    """For the thread that writes."""

    def __init__(self) -> None:
        self._needed_until = self._idle_since = 0.0
        self._paused_at: float | None = None
        self._pausing = contextlib.ExitStack()

    def take_if_needed(self, asked_at: float, caller: int) -> None:
        """It is, for a while, once a write has been late to start. `caller` is not paused."""
        if not _job_threads:
            return
        now, self._caller = time.monotonic(), caller
        if (late := now - max(asked_at, self._idle_since)) > _LATE:
            self._needed_until = max(self._needed_until, now + min(60, 20 * late))
        if now < self._needed_until:
            self._take()

    def give_back(self) -> None:
        if self._paused_at is not None:
            self._paused_at = None
            self._pausing.close()
        self._idle_since = time.monotonic()

    def wait_for_lock(self, seconds: float) -> None:
        """Sleep. Now and then the jobs run meanwhile, since one of them may have that lock."""
        if self._paused_at is None or time.monotonic() - self._paused_at < _LATE:
            time.sleep(seconds)
        else:
            self.give_back()
            time.sleep(_LATE)
            self._take()

    def _take(self) -> None:
        self._pausing.enter_context(_jobs_paused(self._caller))
        self._paused_at = time.monotonic()


@contextlib.contextmanager
def _jobs_paused(spared: int) -> Iterator[None]:
    global _pause
    if not _one_at_a_time.acquire(blocking=False):
        yield
        return
    over, unhook = threading.Event(), contextlib.ExitStack()
    try:
        # An audit hook may refuse, and the write must go on.
        with contextlib.suppress(Exception):
            _pause = over, _job_threads - {spared}
            unhook.enter_context(_hooked())
        yield
    finally:
        over.set()
        unhook.close()
        _one_at_a_time.release()


@contextlib.contextmanager
def _hooked() -> Iterator[None]:
    """As a monitoring tool of its own, which leaves debuggers and profilers as they are."""
    monitoring = sys.monitoring
    tool = next(id for id in (4, 3) if monitoring.get_tool(id) is None)  # the unassigned ones
    monitoring.use_tool_id(tool, "asyncjobs")
    try:
        monitoring.register_callback(tool, monitoring.events.CALL, _give_way)
        monitoring.set_events(tool, monitoring.events.CALL)
        yield
    finally:
        monitoring.set_events(tool, 0)
        monitoring.free_tool_id(tool)


def _give_way(*_: object) -> None:
    over, threads = _pause
    if (thread := threading.get_ident()) in threads and thread in _job_threads:
        threads.remove(thread)
        over.wait(_LONGEST_PAUSE)


def _forget_threads() -> None:
    global _one_at_a_time
    _job_threads.clear()
    _one_at_a_time = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
