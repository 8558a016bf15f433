"""What a job may change in its process, and the next job there must not inherit."""

import contextlib
import gc
import locale
import os
import random
import signal
import socket
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .._base import system


class ProcessState:
    def __init__(self) -> None:
        self._saved = [(read, write, read()) for read, write in _settings()]

    def restore(self) -> bool:
        """False if that cannot be done, as after `os.nice`, and so the process must go."""
        random.seed()
        try:
            for read, write, value in self._saved:
                with contextlib.suppress(OSError):  # the job has deleted its folder, say
                    if read() == value:
                        continue
                write(value)
                if read() != value:
                    return False
        except Exception:
            return False
        return True


def _settings() -> Iterator[tuple[Callable[[], Any], Callable[[Any], object]]]:
    """How to read each, and how to set it."""
    yield os.getcwd, os.chdir
    yield os.environ.copy, _set_environment
    yield _umask, os.umask
    yield from system.process_settings()
    for number in signal.valid_signals():
        yield partial(signal.getsignal, number), partial(signal.signal, number)
    for owner, name in (sys, "stdin"), (sys, "stdout"), (sys, "stderr"), (tempfile, "tempdir"):
        yield partial(getattr, owner, name), partial(setattr, owner, name)
    yield _standard_files, lambda _: None
    yield lambda: list(sys.path), lambda path: setattr(sys, "path", list(path))
    yield lambda: list(warnings.filters), _set_filters
    yield partial(locale.setlocale, locale.LC_ALL), partial(locale.setlocale, locale.LC_ALL)
    yield sys.getrecursionlimit, sys.setrecursionlimit
    yield socket.getdefaulttimeout, socket.setdefaulttimeout
    yield gc.isenabled, lambda is_on: gc.enable() if is_on else gc.disable()


def _set_environment(variables: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(variables)


def _umask() -> int:
    os.umask(mask := os.umask(0o077))
    return mask


def _standard_files() -> list[object]:
    streams = filter(None, (sys.__stdout__, sys.__stderr__))
    return [each.closed or os.fstat(each.fileno())[1:3] for each in streams]


def _set_filters(filters: list[Any]) -> None:
    warnings.resetwarnings()
    warnings.filters = list(filters)
