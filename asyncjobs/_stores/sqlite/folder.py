"""How the processes that share a file find each other: a folder beside it, of locked files.

The kernel unlocks a file the moment that its process dies.
"""

import contextlib
import os
import time
from pathlib import Path

from ..._base import system


class Folder:
    def __init__(self, database: Path) -> None:
        self._database = database
        self.path = Path(f"{database}-asyncjobs")

    def create(self, name: str) -> int:
        """Make, open and lock a file, which others see only once it is locked."""
        tries_left = 100
        while True:
            try:
                with contextlib.suppress(FileExistsError):
                    self.path.mkdir()
                    system.share_like(self._database, self.path)
                return system.create_held(self.path / name, like=self._database)
            except OSError as error:
                # A neighbour that left took the folder, or one that made it has yet to share it.
                may_pass = isinstance(error, FileNotFoundError | PermissionError)
                if not (may_pass and tries_left and self._database.exists()):
                    self.remove(name)
                    raise
            tries_left -= 1
            time.sleep(0.001)

    def held_until(self, name: str) -> float | None:
        """The time that a file shows, or None if its process has died."""
        file = self.path / name
        return file.stat().st_mtime if system.is_held(file) else None

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            (self.path / name).unlink(missing_ok=True)
            self.path.rmdir()


class HeldFile:
    """A file of this process in the folder."""

    def __init__(self, folder: Folder, name: str) -> None:
        self._folder, self.name = folder, name
        self._descriptor: int | None = None

    def touch(self, ahead: float = 0) -> None:
        """Set its time, and make it if it is not there, as after a cleaner of temporary files."""
        try:
            os.utime(self._folder.path / self.name, (time.time() + ahead,) * 2)
        except FileNotFoundError:
            self.remove()
            self._descriptor = self._folder.create(self.name)
            self._release_from_children = system.keep_from_children(self._descriptor)

    def remove(self) -> None:
        if self._descriptor is not None:
            self._release_from_children()
            os.close(self._descriptor)  # first, as Windows deletes no file that is open
            self._descriptor = None
            self._folder.remove(self.name)
