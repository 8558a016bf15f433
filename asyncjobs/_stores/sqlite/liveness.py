"""Whether a worker lives: a file that its death unlocks, and whose time shows if it is frozen."""

import time

from .. import presence, starvation
from .folder import Folder, HeldFile


class LockFile(presence.Presence):
    holds_lock = True

    def __init__(self, folder: Folder, worker: int) -> None:
        super().__init__()
        self._file = HeldFile(folder, lock_name(worker))

    def _beat(self) -> None:
        self._file.touch(ahead=presence.LEASE * starvation.slack())

    def _withdraw(self) -> None:
        self._file.remove()


def lock_name(worker: int) -> str:
    return f"{worker:x}.lock"


def absence(folder: Folder, worker: int) -> float | None:
    """None if the worker is alive; else for how long it must go on looking dead."""
    now = time.time()  # first, since this process may itself be slow
    try:
        beat = folder.held_until(lock_name(worker))
    except FileNotFoundError:
        return 3 * presence.BEAT  # a living worker puts its file back
    if beat is None:
        return 0.0
    # After the machine has slept, every worker needs a moment to beat again.
    return 8 * presence.BEAT if now - beat > presence.LEASE else None
