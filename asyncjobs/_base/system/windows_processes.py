"""Signals and child processes on Windows."""

import _winapi
import contextlib
import ctypes
import re
import signal
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.process import BaseProcess
from typing import Any

from ..signals import handling

assert sys.platform == "win32"

from . import windows_api as api  # noqa: E402

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGBREAK

_EXTENDED_LIMITS, _KILL_ON_CLOSE = 9, 0x2000


@contextlib.contextmanager
def starting_child() -> Iterator[None]:
    """In a group of its own, which Ctrl-C spares. `multiprocessing` has no option for that."""
    create, starter = _winapi.CreateProcess, threading.get_ident()

    def create_in_new_group(*arguments: Any) -> Any:
        *before, flags, environment, folder, startup = arguments
        if threading.get_ident() == starter:
            flags |= subprocess.CREATE_NEW_PROCESS_GROUP
        return create(*[*before, flags, environment, folder, startup])

    _winapi.CreateProcess = create_in_new_group
    try:
        yield
    finally:
        _winapi.CreateProcess = create


def being_child() -> contextlib.AbstractContextManager[None]:
    return handling(STOP_SIGNALS, lambda *_: None)  # Ctrl-Break reaches every group


def family_killer(child: BaseProcess) -> Callable[[], object]:
    """Windows kills all in a job object when its handle closes, as it does if this process dies."""
    job, limits = api.CreateJobObject(None, None), api.JobLimits(flags=_KILL_ON_CLOSE)
    kill = weakref.finalize(child, api.CloseHandle, job)
    api.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
    with contextlib.suppress(PermissionError):  # it has died already
        api.AssignProcessToJobObject(job, child.sentinel)
    return kill


def process_settings() -> Iterator[tuple[Callable[[], Any], Callable[[Any], object]]]:
    own = _winapi.GetCurrentProcess()
    yield partial(api.GetPriorityClass, own), partial(api.SetPriorityClass, own)


def shell_word(text: str) -> str:
    """Double quotes are the only ones that both cmd and PowerShell know."""
    return text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"'
