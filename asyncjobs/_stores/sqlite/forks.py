"""Keeping connections from living on in a forked child.

SQLite shares its record of locks, and its map of the log's index, among a process's connections to
a file. A child that kept its parent's would write, even through a new connection, by locks that it
does not hold. So a fork waits until none is in a transaction, and the child closes them.
"""

import os
import sqlite3
import threading
import time
from typing import Any
from weakref import WeakKeyDictionary

_PATIENCE = 5.0

_connections = WeakKeyDictionary["ForkSafeConnection", None]()
_registry, _forking = threading.RLock(), threading.Lock()
_at_rest: list[ForkSafeConnection] = []


class ForkSafeConnection(sqlite3.Connection):
    def __init__(self, *args: Any, **options: Any) -> None:
        self.in_use = threading.Lock()
        """Held by the thread that uses it."""
        options["check_same_thread"] = False
        with _registry:
            super().__init__(*args, **options)
            _connections[self] = None

    def close(self) -> None:
        with self.in_use:
            super().close()


def _bring_to_rest() -> None:
    _forking.acquire()
    deadline = time.monotonic() + _PATIENCE

    def wait_for_each() -> None:
        with _registry:
            busy = [each for each in _connections if each not in _at_rest]
        # Oldest first: a writer uses its second connection while it has the first in use.
        for connection in busy:
            if connection.in_use.acquire(timeout=max(0, deadline - time.monotonic())):
                _at_rest.append(connection)

    wait_for_each()  # meanwhile a writer may need to open that second one
    _registry.acquire()
    wait_for_each()


def _go_on(*, closing: bool) -> None:
    while _at_rest:
        (connection := _at_rest.pop()).in_use.release()
        if closing:
            connection.close()
    if closing:
        _connections.clear()
    _registry.release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_bring_to_rest,
        after_in_parent=lambda: _go_on(closing=False),
        after_in_child=lambda: _go_on(closing=True),
    )
