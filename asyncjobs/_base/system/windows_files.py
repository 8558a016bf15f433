"""Locks and files on Windows."""

import ctypes
import msvcrt
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

assert sys.platform == "win32"

from . import windows_api as api  # noqa: E402

CLOSING_DROPS_LOCKS = False

# Opened for writing as text, a file loses its last byte if that is Ctrl-Z.
READ_WRITE = os.O_RDWR | os.O_BINARY

_GENERIC_READ, _SHARE_READ, _SHARE_DELETE, _OPEN_EXISTING = 0x80000000, 1, 4, 3
_FAIL_IMMEDIATELY, _EXCLUSIVE = 1, 2


def create_held(path: Path, like: Path) -> int:
    """Being open for writing is the lock. It also keeps the file from being deleted."""
    return os.open(path, READ_WRITE | os.O_CREAT)


def is_held(path: Path) -> bool:
    sharing = _SHARE_READ | _SHARE_DELETE  # but not writing, so that a writer is in the way
    try:
        probe = api.CreateFile(str(path), _GENERIC_READ, sharing, None, _OPEN_EXISTING, 0, None)
    except PermissionError:
        return True
    api.CloseHandle(probe)
    return False


def lock_bytes(descriptor: int, span: range, mode: Literal["shared", "exclusive", "free"]) -> bool:
    file, start = msvcrt.get_osfhandle(descriptor), ctypes.byref(api.Overlapped(offset=span.start))
    try:
        if mode == "free":
            api.UnlockFileEx(file, 0, len(span), 0, start)
        else:
            flags = _FAIL_IMMEDIATELY | (_EXCLUSIVE if mode == "exclusive" else 0)
            api.LockFileEx(file, flags, 0, len(span), 0, start)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def share_like(original: Path, path: Path) -> None:
    """A new file takes the permissions of its folder, as SQLite's own do."""


def loopback_id() -> int:
    return 0


def after_fork(action: Callable[[], None]) -> None:
    """Windows does not fork."""


def keep_from_children(descriptor: int) -> Callable[[], None]:
    return lambda: None
