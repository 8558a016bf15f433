"""Pausing the threads that fight over the GIL, for the length of one write.

The sqlite3 module gives up the GIL several times in each statement. Beside a hundred busy threads,
winning it back takes seconds, so a write of a millisecond would hold the file's lock for minutes.
The GIL has no priorities, and a profile hook is the one way to make another thread wait.
"""

import contextlib
import gc
import sys
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import accumulate, chain, repeat, takewhile
from typing import Any

_LATE = 0.05
_LONGEST_PAUSE = 2.0  # a paused thread may hold something that the write needs

_one_at_a_time = threading.Lock()
_pause: tuple[threading.Event, tuple[int, ...]] = (threading.Event(), ())


class RightOfWay:
    """For the thread that writes."""

    def __init__(self) -> None:
        self._needed_until = self._idle_since = 0.0
        self._paused_at: float | None = None
        self._pausing = contextlib.ExitStack()

    def take_if_needed(self, asked_at: float, caller: int) -> None:
        """It is, for a while, once a write has been late to start. `caller` is not paused."""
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
        """Sleep. Now and then the others run meanwhile, since one of them may have that lock."""
        if self._paused_at is None or time.monotonic() - self._paused_at < _LATE:
            time.sleep(seconds)
        else:
            self.give_back()
            time.sleep(_LATE)
            self._take()

    def _take(self) -> None:
        self._pausing.enter_context(others_paused(self._caller))
        self._paused_at = time.monotonic()


@contextlib.contextmanager
def others_paused(spared: int) -> Iterator[None]:
    global _pause
    if not _one_at_a_time.acquire(blocking=False):
        yield
        return
    _pause = (over := threading.Event(), (threading.get_ident(), spared))
    try:
        _try_to_hook(_give_way)
        yield
    finally:
        _try_to_hook(None)
        _one_at_a_time.release()
        over.set()


def _try_to_hook(hook: Callable[..., int] | None) -> None:
    with contextlib.suppress(Exception):  # an audit hook may refuse, and the write must go on
        _hook_all_threads(hook)


def _give_way(*_: object) -> int:
    sys.setprofile(None)
    over, spared = _pause
    if threading.get_ident() not in spared and _one_at_a_time.locked():
        over.wait(_LONGEST_PAUSE)
    return 0


if sys.version_info >= (3, 12):
    _hook_all_threads = threading.setprofile_all_threads
else:
    # Now, as an import takes minutes once it is needed. Some builds lack it, and pause nothing.
    with contextlib.suppress(ImportError):
        import ctypes

    def _hook_all_threads(hook: Callable[..., int] | None) -> None:
        """The same through the C API, which no longer changes in Python 3.11."""
        pointer, api = ctypes.c_void_p, ctypes.pythonapi
        interpreter = ctypes.PYFUNCTYPE(pointer)(("PyInterpreterState_Get", api))()
        first, following = (
            ctypes.PYFUNCTYPE(pointer, pointer)((name, api))
            for name in ("PyInterpreterState_ThreadHead", "PyThreadState_Next")
        )
        set_hook = ctypes.PYFUNCTYPE(ctypes.c_int, *[pointer] * 3)(("_PyEval_SetProfile", api))
        # No bytecode may run during the walk, or a thread could end and leave a dangling pointer.
        threads = accumulate(chain(map(first, [interpreter]), repeat(None)), following)
        walk = map(set_hook, takewhile(bool, threads), repeat(hook and _for_c(hook)), repeat(None))
        collects = gc.isenabled()
        gc.disable()
        try:
            list(walk)
        finally:
            if collects:
                gc.enable()

    @cache
    def _for_c(hook: Callable[..., int]) -> Any:
        return ctypes.PYFUNCTYPE(ctypes.c_int)(hook)
