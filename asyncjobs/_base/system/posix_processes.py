"""Signals and child processes on Linux, macOS and their kin."""

import contextlib
import fcntl
import multiprocessing
import os
import resource
import shlex
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import resource_tracker
from multiprocessing.process import BaseProcess
from typing import Any

from ..signals import handling

assert sys.platform != "win32"

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
"""How a user or a supervisor asks a process to stop."""


@contextlib.contextmanager
def starting_child() -> Iterator[None]:
    """The child inherits the mask, so Ctrl-C spares it while it is still in our process group."""
    resource_tracker.ensure_running()  # starting a process would, and that resets the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextlib.contextmanager
def being_child() -> Iterator[None]:
    """The worker decides when a job ends, so its child takes no notice of `STOP_SIGNALS`."""
    os.setsid()  # in a group of its own, it can be killed along with whatever the job started
    _die_with_parent()
    # SIG_IGN would pass to the programs that the job runs.
    with handling(STOP_SIGNALS, lambda *_: None):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
        yield


def family_killer(child: BaseProcess) -> Callable[[], object]:
    """For a child that has just started: how to kill it, and whatever it starts."""
    assert child.pid is not None
    return partial(_kill_group, child.pid)


def process_settings() -> Iterator[tuple[Callable[[], Any], Callable[[Any], object]]]:
    """How to read, and how to set, each state of a process that only this system has."""
    for timer in signal.ITIMER_REAL, signal.ITIMER_VIRTUAL, signal.ITIMER_PROF:
        yield partial(_is_set, timer), partial(signal.setitimer, timer)
    mask = signal.pthread_sigmask
    yield partial(mask, signal.SIG_BLOCK, ()), partial(mask, signal.SIG_SETMASK)
    yield lambda: time.tzname, lambda _: time.tzset()
    yield partial(os.getpriority, os.PRIO_PROCESS, 0), partial(os.setpriority, os.PRIO_PROCESS, 0)
    yield os.getegid, os.setegid
    yield os.geteuid, os.seteuid
    for limit in (getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")):
        yield partial(resource.getrlimit, limit), partial(resource.setrlimit, limit)
    if sys.platform == "linux":
        yield partial(os.sched_getaffinity, 0), partial(os.sched_setaffinity, 0)


def shell_word(text: str) -> str:
    """Quoted as one word of a command that is suggested to the user."""
    return shlex.quote(text)


def _kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def _is_set(timer: int) -> bool:
    return signal.getitimer(timer)[0] > 0


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        _kill_group(0)

    threading.Thread(target=watch, daemon=True).start()
    # That thread needs the GIL, which one long call in C can keep. Linux can do the killing itself.
    if sys.platform == "linux":
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
