"""Moving the write-ahead log into the database file, without the race that loses commits.

Before SQLite 3.51.3, a checkpoint that overlaps another connection's commit can drop committed
rows, and `integrity_check` finds nothing. So no connection checkpoints by itself, and this does it
while holding the write lock. A RESTART checkpoint alone is not enough. The application's own are
kept from overlapping our commits by `Files.take_turn`.
"""

import sqlite3
import time
from pathlib import Path

from .forks import ForkSafeConnection

# Small, because syncing a file that grows costs twice as much as syncing one that is reused.
WAL_BYTES = 1024 * 1024

_TRIES = 20  # a runtime that looks whether it may write is in the way for a moment


def has_checkpoint_race(version: tuple[int, int, int] = sqlite3.sqlite_version_info) -> bool:
    backported = (3, 44, 6) <= version < (3, 45, 0) or (3, 50, 7) <= version < (3, 51, 0)
    return version < (3, 51, 3) and not backported


class Checkpoints:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._seen = WAL_BYTES
        self._second: sqlite3.Connection | None = None

    def is_due(self, size: int) -> bool:
        # `journal_size_limit` cuts the file back whenever the log starts over, so a file beyond
        # that size is a log that long. While readers keep it from starting over, try less often.
        if size <= WAL_BYTES:
            self._seen = WAL_BYTES
        elif size > self._seen:
            self._seen = size + WAL_BYTES // 2
            return True
        return False

    def run(self) -> None:
        """While another connection of ours holds the write lock."""
        if self._second is None:
            self._second = sqlite3.connect(self._path, factory=ForkSafeConnection)
            self._second.execute("PRAGMA checkpoint_fullfsync = ON")
        for _ in range(_TRIES):
            [(is_busy, *_)] = self._second.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            if not is_busy:
                break
            time.sleep(0.0001)

    def close(self) -> None:
        if self._second is not None:
            self._second.close()
