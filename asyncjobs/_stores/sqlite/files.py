"""Guarding the database's files against what else this process, or an operator, does to them.

Closing any descriptor of a file drops all the POSIX locks that its process has on that file. So a
job that copies the database's folder takes SQLite's locks away, and the next process to leave
believes itself the last, and deletes the log. Here the locks are doubled by a kind that survives.
"""

import contextlib
import os
from pathlib import Path

from ..._base import system
from ..._base.errors import StoreError

# From SQLite's file formats, which do not change.
_DATABASE_IN_USE = range(0x40000002, 0x40000200)
_INDEX_IN_USE = range(128, 129)
_CHECKPOINTING = range(121, 122)

# Closing one of ours would do the same harm to the process's other connections. So each waits here,
# with the name of its index, to be used again or for the last connection to have gone.
_spare: list[tuple[int, str]] = []
system.after_fork(_spare.clear)


class Files:
    def __init__(self, path: Path) -> None:
        """For a database that is open in WAL mode."""
        self._path, self._log, self._index = str(path), f"{path}-wal", f"{path}-shm"
        self._known = {name: os.stat(name) for name in (self._path, self._index, self._log)}
        self._in_use = {self._path: _DATABASE_IN_USE, self._index: _INDEX_IN_USE}
        self._descriptors: dict[str, int] = {}
        self._has_turn = False

    def hold(self) -> None:
        for name, span in self._in_use.items():
            self._descriptors[name] = _open(name)
            system.lock_bytes(self._descriptors[name], span, "shared")

    def check(self) -> int:
        """Raise if a commit would go to a file that nobody will find. Returns the log's size."""
        for name, known in self._known.items():
            try:
                found = os.stat(name)
            except OSError:
                found = None
            if found is None or not os.path.samestat(found, known):
                raise StoreError(
                    f"cannot use {self._path}: {os.path.basename(name)} was deleted, moved or "
                    "replaced while in use; put it back, or restart every process that has it open"
                )
        assert found is not None
        return found.st_size

    def take_turn(self) -> bool:
        """Keep out every checkpoint, and other runtimes' writes even if SQLite's lock is lost."""
        index = self._descriptors[self._index]
        self._has_turn = self._has_turn or system.lock_bytes(index, _CHECKPOINTING, "exclusive")
        return self._has_turn

    def end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            system.lock_bytes(self._descriptors[self._index], _CHECKPOINTING, "free")

    def release(self) -> None:
        """Before the connections close, so that the last one can tidy up."""
        self.end_turn()
        while self._descriptors:
            name, descriptor = self._descriptors.popitem()
            system.lock_bytes(descriptor, self._in_use[name], "free")
            if system.CLOSING_DROPS_LOCKS:
                _spare.append((descriptor, self._index))
            else:
                os.close(descriptor)


def close_spare_descriptors() -> None:
    for entry in _spare[:]:
        descriptor, index = entry
        if _take(entry):
            if os.fstat(descriptor).st_nlink and os.path.exists(index):
                _spare.append(entry)
            else:
                os.close(descriptor)


def _open(name: str) -> int:
    wanted = os.stat(name)
    for entry in _spare[:]:
        if _take(entry):
            if os.path.samestat(os.fstat(entry[0]), wanted):
                return entry[0]
            _spare.append(entry)
    descriptor = os.open(name, system.READ_WRITE)
    system.keep_from_children(descriptor)
    return descriptor


def _take(entry: tuple[int, str]) -> bool:
    """False if another thread was quicker."""
    with contextlib.suppress(ValueError):
        _spare.remove(entry)
        return True
    return False
