"""How the processes that share a file find each other: a folder beside it.

Each runtime has a named pipe there, for hints. Each worker has a locked file, which the kernel
unlocks the moment that it dies, and whose time shows whether it is frozen.
"""

import asyncio
import contextlib
import errno
import fcntl
import os
import secrets
import select
import threading
import time
from collections.abc import Callable
from functools import reduce
from operator import or_
from pathlib import Path

from .. import presence
from ..base import EVERYTHING

_HELLO = 64
_YIELD = 32
_TO_RING = os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW


class Folder:
    def __init__(self, database: Path) -> None:
        self._database = database
        self.path = Path(f"{database}-asyncjobs")

    def create(self, name: str, make: Callable[[Path], int]) -> int:
        """Make and open a file, which others see only once it shows a living owner."""
        draft = self.path / f"{name}.new"
        for retries_left in reversed(range(100)):
            try:
                with contextlib.suppress(FileExistsError):
                    self.path.mkdir()
                    self._share(self.path)
                descriptor = make(draft)
                break
            # A neighbour that left took the empty folder, or one that made it has yet to share it.
            except (FileNotFoundError, PermissionError):
                if not retries_left:
                    raise
                time.sleep(0.001)
        self._share(draft)
        draft.rename(self.path / name)
        return descriptor

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()

    def _share(self, path: Path) -> None:
        """Whoever may use the database may use this, as with SQLite's own side files."""
        status = self._database.stat()
        mode = status.st_mode & 0o666
        with contextlib.suppress(PermissionError):
            path.chmod(mode | (mode & 0o444) >> 2 if path.is_dir() else mode)
            os.chown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


class Doorbell:
    """Hints to and from the other runtimes."""

    def __init__(self, folder: Folder, on_hints: Callable[[int], None]) -> None:
        self._folder, self._on_hints = folder, on_hints
        self._name = f"{secrets.token_hex(8)}.pipe"
        self._others: dict[str, int] = {}
        self._lock = threading.Lock()
        self.someone_waits = False
        """A neighbour has asked for a turn with the write lock."""
        self._own = folder.create(self._name, _make_pipe)
        asyncio.get_running_loop().add_reader(self._own, self._answer)
        self._greet_strangers(_HELLO)

    def ring(self, hints: int) -> None:
        """From any thread. It never raises, as it follows a commit."""
        with self._lock:
            for name in list(self._others):
                self._send(name, hints)

    def ask_for_a_turn(self) -> None:
        self.ring(_YIELD)

    def close(self) -> None:
        asyncio.get_running_loop().remove_reader(self._own)
        self._listen()
        self._folder.remove(self._name)
        with self._lock:
            for pipe in (self._own, *self._others.values()):
                os.close(pipe)
            self._others = {}

    def _answer(self) -> None:
        self._on_hints(self._listen() & EVERYTHING)

    def _listen(self) -> int:
        try:
            heard = os.read(self._own, 65536)
        except BlockingIOError:
            return 0
        hints: int = reduce(or_, set(heard), 0)
        # A hello is lost if the pipe was full.
        if hints & _HELLO or len(heard) >= select.PIPE_BUF:
            self._greet_strangers(EVERYTHING)  # they missed whatever was rung since they came
        if hints & _YIELD:
            self.someone_waits = True
        return hints

    def _greet_strangers(self, hints: int) -> None:
        with self._lock, contextlib.suppress(OSError):
            for name in os.listdir(self._folder.path):
                if name.endswith(".pipe") and name != self._name and name not in self._others:
                    try:
                        self._others[name] = os.open(self._folder.path / name, _TO_RING)
                    except OSError as error:
                        if error.errno == errno.ENXIO:  # nobody reads it any more
                            self._folder.remove(name)
                    else:
                        self._send(name, hints)

    def _send(self, name: str, hints: int) -> None:
        try:
            os.write(self._others[name], bytes([hints]))
        except BrokenPipeError:
            os.close(self._others.pop(name))
            self._folder.remove(name)
        except OSError:  # it has thousands unread
            pass


def _make_pipe(path: Path) -> int:
    os.mkfifo(path)
    return os.open(path, os.O_RDWR | os.O_NONBLOCK)  # also a writer, so it never reads as ended


class LockFile(presence.Presence):
    holds_lock = True

    def __init__(self, folder: Folder, worker: int) -> None:
        super().__init__()
        self._folder, self._name = folder, lock_name(worker)
        self._descriptor: int | None = None

    def _beat(self) -> None:
        try:
            os.utime(self._folder.path / self._name)
        except FileNotFoundError:
            self._withdraw()
            self._descriptor = self._folder.create(self._name, _make_lock)
            self._release_from_children = presence.keep_from_children(self._descriptor)

    def _withdraw(self) -> None:
        if self._descriptor is not None:
            self._folder.remove(self._name)
            self._release_from_children()
            os.close(self._descriptor)
            self._descriptor = None


def _make_lock(path: Path) -> int:
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    fcntl.flock(descriptor, fcntl.LOCK_EX)
    return descriptor


def lock_name(worker: int) -> str:
    return f"{worker:x}.lock"


def absence(folder: Folder, worker: int) -> float | None:
    """None if the worker is alive; else for how long it must go on looking dead."""
    try:
        with (folder.path / lock_name(worker)).open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                # After the machine has slept, every worker needs a moment to beat again.
                is_silent = time.time() - os.fstat(file.fileno()).st_mtime > presence.LEASE
                return 8 * presence.BEAT if is_silent else None
    except FileNotFoundError:
        return 3 * presence.BEAT  # a living worker puts its file back
    return 0.0
