"""What jobs and faults did, in one order, outside the store.

Lines go through a pipe, so they are whole and in order, survive a kill, and are written even by a
process whose writes to files fail.
"""

import contextlib
import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

_pipe = None


class Line(NamedTuple):
    event: str
    pid: int
    time: float
    subject: str
    """A job's tag, or a plan's."""
    id: str
    detail: str


def write(event, subject="-", id="-", detail="-", pid=None):
    line = f"{event} {pid or os.getpid()} {time.monotonic():.6f} {subject} {id} {detail}"
    os.write(_pipe, f"{line[:2000]}\n".encode())


def attach(path):
    global _pipe
    _pipe = os.open(path, os.O_WRONLY)


@contextlib.contextmanager
def collecting(folder):
    """Yields the pipe's path. Afterwards, `read` has every line."""
    path = Path(folder, "ledger.pipe")
    os.mkfifo(path)
    with Path(folder, "ledger").open("wb") as file:
        copier = subprocess.Popen(["cat", path], stdout=file)
    attach(path)
    try:
        yield path
    finally:
        os.close(_pipe)
        copier.wait()
        path.unlink()


def read(folder):
    with Path(folder, "ledger").open() as file:
        rows = (line.rstrip("\n").split(" ", 5) for line in file)
        return [Line(event, int(pid), float(at), *rest) for event, pid, at, *rest in rows]
