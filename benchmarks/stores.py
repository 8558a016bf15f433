"""Empty stores that sync every commit."""

import contextlib
import os
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

from tests.support import postgres

from .harness import SERVER_VARIABLE, apart


class Store:
    name: str

    def measure(self, function, *arguments):
        """`function(db, *arguments)`, on a fresh store and in a fresh process."""
        with self.fresh() as db:
            return apart(function, db, *arguments)


class SQLite(Store):
    name = "SQLite"

    @contextlib.contextmanager
    def fresh(self):
        with tempfile.TemporaryDirectory(prefix="asyncjobs-bench-") as folder:
            yield f"{folder}/jobs.db"

    @contextlib.contextmanager
    def with_slow_sync(self, microseconds):
        """A fresh store, for the processes that start meanwhile. Needs Linux and a C compiler."""
        with self.fresh() as db:
            source, library = Path(__file__).with_name("slow_sync.c"), f"{db}.so"
            compiler = ["cc", "-shared", "-fPIC", f"-DDELAY={microseconds}"]
            subprocess.run([*compiler, "-o", library, source], check=True)
            with mock.patch.dict(os.environ, LD_PRELOAD=library):
                yield db


class Postgres(Store):
    """Its server starts at the first use."""

    name = "PostgreSQL"

    def __init__(self, stack):
        self._stack, self._server = stack, None

    @contextlib.contextmanager
    def fresh(self):
        self._server = server = self._server or self._stack.enter_context(
            postgres.Postgres(fsync=True)
        )
        url = server.new_database()
        pid = (server.folder / "data" / "postmaster.pid").read_text().split()[0]
        try:
            with mock.patch.dict(os.environ, {SERVER_VARIABLE: pid}):
                yield url
        finally:
            server.sql(f"DROP DATABASE {_name(url)} WITH (FORCE)")

    @contextlib.contextmanager
    def with_slow_sync(self, microseconds):
        with self.fresh() as url:
            for setting in (f"commit_delay = {microseconds}", "commit_siblings = 0"):
                self._server.sql(f"ALTER DATABASE {_name(url)} SET {setting}")
            yield url


def _name(url):
    return url.rpartition("/")[2]
