"""Sharing SQLite's one write lock fairly. It has no queue: it goes to whoever looks in time."""

import sqlite3
import time
from collections.abc import Callable

from .connection import Connection
from .files import Files
from .hints import Hints
from .right_of_way import RightOfWay

PATIENCE = 1.0  # then the writer reports it, and tries again
_POLL, _SLOW_POLL = 0.0003, 0.005
_LONGEST_TURN = 0.5  # after that, SQLite's lock alone decides: the turn's holder may be frozen

# An application's connection cannot ask for a turn, and looks only every 10 to 100 ms. So a file
# that has its tables is left alone for a part of the time, in rests that are long enough to find.
_REST_PER_SECOND_HELD = 0.8
_SHORTEST_REST, _LONGEST_REST = 0.015, 0.11
_FOREIGN_TABLES = (
    "SELECT 1 FROM sqlite_master WHERE type = 'table'"
    " AND name NOT GLOB 'asyncjobs_*' AND name NOT GLOB 'sqlite_*' LIMIT 1"
)


class WriteLock:
    def __init__(self, files: Files, hints: Hints | None, right_of_way: RightOfWay) -> None:
        self._files, self._hints, self._right_of_way = files, hints, right_of_way
        self._is_bypassing = False
        self._courtesy = 2 * _POLL
        self._owed_rest = 0.0
        self._began = self._ended = time.monotonic()

    def begin(self, connection: Connection) -> None:
        """Begin a transaction. `release` follows its end."""
        if self._hints is not None and self._hints.someone_waits:
            self._hints.someone_waits = False
            time.sleep(self._courtesy)
            self._courtesy = min(2 * self._courtesy, 4 * _SLOW_POLL)  # in case it looks too late
        started, asked = time.monotonic(), 0
        idle = started - self._ended
        while True:
            waited = time.monotonic() - started
            has_turn = self._files.take_turn()
            if has_turn or self._is_bypassing or waited > _LONGEST_TURN:
                try:
                    self._rest(connection, idle)
                    connection.run("BEGIN IMMEDIATE")
                    break
                except BaseException as error:
                    self._files.end_turn()
                    self._is_bypassing = False
                    if not _is_busy(error) or waited > PATIENCE:
                        raise
            idle, self._courtesy = 0, 2 * _POLL  # someone else has been at work
            if self._hints is not None and waited > 0.002 + 0.01 * asked:
                asked += 1
                self._hints.ask_for_a_turn()
            self._right_of_way.wait_for_lock(_interval(waited))
        self._is_bypassing, self._began = not has_turn, time.monotonic()

    def release(self) -> None:
        self._files.end_turn()
        self._ended = time.monotonic()
        self._owed_rest += _REST_PER_SECOND_HELD * (self._ended - self._began)
        self._began = self._ended

    def _rest(self, connection: Connection, idle: float) -> None:
        """With the turn in hand, so that the other runtimes rest too."""
        self._owed_rest = max(0, self._owed_rest - idle)
        if self._owed_rest > _SHORTEST_REST:
            rest, self._owed_rest = min(self._owed_rest, _LONGEST_REST), 0
            if connection.run(_FOREIGN_TABLES).fetchall():
                time.sleep(rest)


def while_busy[T](action: Callable[[], T], patience: float) -> T:
    """SQLite's own waiting sleeps for up to 100 ms at a time, and some steps ignore it."""
    started = time.monotonic()
    while True:
        waited = time.monotonic() - started
        try:
            return action()
        except sqlite3.OperationalError as error:
            if not _is_busy(error) or waited > patience:
                raise
        time.sleep(_interval(waited))


def _is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY


def _interval(waited: float) -> float:
    return _POLL if waited < 0.2 else _SLOW_POLL
