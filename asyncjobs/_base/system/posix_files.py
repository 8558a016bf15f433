"""Locks and files on Linux, macOS and their kin."""

import contextlib
import fcntl
import os
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

assert sys.platform != "win32"

CLOSING_DROPS_LOCKS = True
"""Whether closing any descriptor of a file takes away SQLite's locks on it in this process."""

READ_WRITE = os.O_RDWR
"""The flags for `os.open`."""

_private_descriptors: dict[int, os.stat_result] = {}

_MODES = {"shared": fcntl.F_RDLCK, "exclusive": fcntl.F_WRLCK, "free": fcntl.F_UNLCK}


def create_held(path: Path, like: Path) -> int:
    """Make a file that is held from its first moment until its descriptor closes, as at a death."""
    draft = path.with_name(f"{path.name}.new")
    descriptor = os.open(draft, READ_WRITE | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        share_like(like, draft)
        draft.rename(path)
    except OSError:
        os.close(descriptor)
        draft.unlink(missing_ok=True)
        raise
    return descriptor


def is_held(path: Path) -> bool:
    with path.open("rb", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def lock_bytes(descriptor: int, span: range, mode: Literal["shared", "exclusive", "free"]) -> bool:
    """False if another lock is in the way, be it one of SQLite's in this same process.

    Unlike SQLite's, this lock belongs to the descriptor, and survives the closing of others.
    Where there are no such locks (Linux and macOS have them), it does nothing.
    """
    if sys.platform == "darwin":
        command, request = 90, struct.pack("qqihh", span.start, len(span), 0, _MODES[mode], 0)
    elif sys.platform == "linux":
        command, request = 37, struct.pack("hhqqi0q", _MODES[mode], 0, span.start, len(span), 0)
    else:
        return True
    try:
        fcntl.fcntl(descriptor, command, request)  # F_OFD_SETLK, which not every Python names
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)
    return True


def share_like(original: Path, path: Path) -> None:
    """Whoever may use `original` may use `path`, as with SQLite's own side files."""
    status = original.stat()
    mode = status.st_mode & 0o666
    with contextlib.suppress(PermissionError):
        path.chmod(mode | (mode & 0o444) >> 2 if path.is_dir() else mode)
        os.chown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def loopback_id() -> int:
    """Equal in processes that share a loopback interface, as containers mostly do not."""
    try:
        return os.stat("/proc/self/ns/net").st_ino
    except OSError:
        return 0


def after_fork(action: Callable[[], None]) -> None:
    os.register_at_fork(after_in_child=action)


def keep_from_children(descriptor: int) -> Callable[[], None]:
    """A forked child would keep a lock alive after its parent's death. Returns the undoing."""
    _private_descriptors[descriptor] = file = os.fstat(descriptor)

    def undo() -> None:
        if _private_descriptors.get(descriptor) is file:
            _private_descriptors.pop(descriptor, None)

    return undo


def _drop_private_descriptors() -> None:
    with open(os.devnull) as nothing:
        while _private_descriptors:
            descriptor, file = _private_descriptors.popitem()
            with contextlib.suppress(OSError):
                # A connection that was cut has closed itself, and its number may be another's now.
                if os.path.samestat(os.fstat(descriptor), file):
                    # Replaced rather than closed, as objects in the child still own the numbers.
                    os.dup2(nothing.fileno(), descriptor, inheritable=False)


after_fork(_drop_private_descriptors)
