"""A record of what jobs did that any process can add to, and that no crash loses."""

import os
from pathlib import Path

from .system import append
from .waiting import until


def record(ledger, line):
    """Call in a job, which gets the ledger's `path` as an argument."""
    append(ledger, f"{line}\n".encode())


def record_pid(ledger, line):
    record(ledger, f"{line} {os.getpid()}")


class Ledger:
    def __init__(self, path):
        self.path = str(path)
        Path(path).touch()

    def __repr__(self):
        lines = self.lines()
        return f"<Ledger of {len(lines)} lines, ending {lines[-20:]}>"

    def lines(self, start=""):
        lines = Path(self.path).read_text("utf-8").splitlines()
        return [line for line in lines if line.startswith(start)]

    async def has(self, start, count=1):
        """Wait for so many lines that start so, and return them."""
        await until(lambda: len(self.lines(start)) >= count)
        return self.lines(start)
