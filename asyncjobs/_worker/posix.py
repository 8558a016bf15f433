"""All that child processes need of the operating system. Another one needs only its own version."""

import contextlib
import fcntl
import multiprocessing
import os
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import resource_tracker
from typing import Any

from .._base.signals import handling

Setting = tuple[Callable[[], Any], Callable[[Any], object]]
"""How to read some state of the process, and how to set it."""

_NOT_FOR_CHILDREN = signal.SIGINT, signal.SIGTERM
"""The worker decides when a job ends, also on Ctrl-C and on a supervisor's SIGTERM."""


@contextlib.contextmanager
def starting_child() -> Iterator[None]:
    """The child inherits the mask, so Ctrl-C spares it while it is still in our process group."""
    resource_tracker.ensure_running()  # starting a process would, and that resets the mask
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _NOT_FOR_CHILDREN)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextlib.contextmanager
def being_child() -> Iterator[None]:
    os.setsid()  # in a group of its own, it can be killed along with whatever the job started
    _die_with_parent()
    # SIG_IGN would pass to the programs that the job runs.
    with handling(_NOT_FOR_CHILDREN, lambda *_: None):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _NOT_FOR_CHILDREN)
        yield


def kill_family(pid: int) -> None:
    """The child, and whatever it has started."""
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def settings() -> Iterator[Setting]:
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


def _is_set(timer: int) -> bool:
    return signal.getitimer(timer)[0] > 0


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        kill_family(0)

    threading.Thread(target=watch, daemon=True).start()
    # That thread needs the GIL, which one long call in C can keep. Linux can do the killing itself.
    if sys.platform == "linux":
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
