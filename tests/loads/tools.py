"""Jobs and measures that these tests share."""

import contextlib
import threading
import tracemalloc

from asyncjobs import job

from ..controls.doors import doors
from ..crashes.tools import sql

MB = 1_000_000


@job
async def visit(name: str) -> str:
    await doors.visit(name)
    return name


class Gauge:
    """How many are inside `with gauge:` at once, in any threads."""

    def __init__(self):
        self.now = self.peak = 0
        self._lock = threading.Lock()

    def __repr__(self):
        return f"<Gauge at {self.now}, peak {self.peak}>"

    def __enter__(self):
        with self._lock:
            self.now += 1
            self.peak = max(self.peak, self.now)

    def __exit__(self, *_):
        with self._lock:
            self.now -= 1


@contextlib.contextmanager
def memory_below(most):
    """The block may allocate only so many bytes at once, in all threads."""
    tracemalloc.start()
    try:
        yield
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < most, f"it took {peak / MB:.1f} MB"


def logged(caplog, event):
    """The level and the whole text, fields included, of each such event."""
    return [
        (record.levelname, f"{record.getMessage()} {vars(record)}")
        for record in caplog.records
        if record.getMessage().startswith(event)
    ]


def _row_of(id):
    return f"id = {int(id.partition('-')[0], 16)}"


def change_row(db, id, assignment):
    sql(db, f"UPDATE asyncjobs_nodes SET {assignment} WHERE {_row_of(id)}")


def delete_row(db, id):
    sql(db, f"DELETE FROM asyncjobs_nodes WHERE {_row_of(id)}")


def read_column(db, id, column):
    return sql(db, f"SELECT {column} FROM asyncjobs_nodes WHERE {_row_of(id)}")[0]
