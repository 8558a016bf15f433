"""A throwaway PostgreSQL server on loopback, from the installed binaries.

Run with a command, this lends one to that command: tests under Wine cannot start their own.
"""

import asyncio
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

HOW_TO_INSTALL = (
    "PostgreSQL's binaries were not found (pg_config --bindir): "
    "`apt-get install postgresql libpq-dev`, or `brew install postgresql`"
)


def find_binaries():
    if sys.platform == "win32" or shutil.which("pg_config") is None:
        return None
    folder = Path(subprocess.check_output(["pg_config", "--bindir"], text=True).strip())
    return folder if (folder / "initdb").exists() else None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def unprivileged_user():
    """Who to run a server as: PostgreSQL and PgBouncer refuse to run as root."""
    return "nobody" if os.geteuid() == 0 else None


class Postgres:
    """Use as a context manager. `fsync=False` is for tests that do not crash the machine."""

    def __init__(self, *, fsync=False):
        self._binaries = find_binaries()
        self._settings = f"-c fsync={'on' if fsync else 'off'} -c max_connections=200"
        self.port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="asyncjobs-postgres-"))
        if user := unprivileged_user():
            shutil.chown(self.folder, user)
        self._run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "-N")
        self.start()
        return self

    def __exit__(self, *_):
        try:
            if (self.folder / "data" / "postmaster.pid").exists():
                self.stop("immediate")
        finally:
            shutil.rmtree(self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' {self._settings}"
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", options)

    def stop(self, mode="fast"):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", mode)

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    def sql(self, statement, url=None):
        """Run SQL through psql, and return what it prints."""
        return self._run("psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statement, url or self.url)

    def new_database(self):
        """The URL of an empty database."""
        name = f"test_{secrets.token_hex(6)}"
        self.sql(f"CREATE DATABASE {name}")
        return f"{self.url.rpartition('/')[0]}/{name}"

    def new_schema(self):
        """The URL of an empty schema, which is much quicker to make than a database."""
        name = f"test_{secrets.token_hex(6)}"
        self.sql(f"CREATE SCHEMA {name}")
        return self.url_of_schema(name)

    def url_of_schema(self, name):
        return f"{self.url}?options=-csearch_path%3D{name}"

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._binaries / program, *arguments],
            cwd=self.folder,
            user=unprivileged_user(),
            env={"LC_ALL": "C", "PATH": os.defpath},
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stdout}{done.stderr}")
        return done.stdout.strip()


class LentPostgres(Postgres):
    """A server that someone else runs, on a machine that may have no psql."""

    url = os.environ.get("TEST_POSTGRES_URL")

    def __init__(self):
        self.port = urlsplit(self.url).port
        self.folder = Path(os.environ.get("TEST_POSTGRES_FOLDER", "")).absolute()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def sql(self, statement, url=None):
        with ThreadPoolExecutor(1) as thread:
            rows = thread.submit(asyncio.run, _fetch(statement, url or self.url)).result()
        return "\n".join("|".join(map(_as_psql_shows, row)) for row in rows)


async def _fetch(statement, url):
    import asyncpg

    connection = await asyncpg.connect(url)
    try:
        if ";" not in statement:
            return await (await connection.prepare(statement)).fetch()  # which no test spies on
        await connection.execute(statement)
        return []
    finally:
        await connection.close()


def _as_psql_shows(value):
    return "ft"[value] if isinstance(value, bool) else "" if value is None else str(value)


if __name__ == "__main__":
    with Postgres() as server:
        lent = {"TEST_POSTGRES_URL": server.url, "TEST_POSTGRES_FOLDER": str(server.folder)}
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | lent))
