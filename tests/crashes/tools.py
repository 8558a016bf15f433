"""Jobs, and ways to make a database misbehave, for the tests of crashes and of the stores."""

import asyncio
import contextlib
import os
import signal
import sqlite3
import subprocess
import time
from pathlib import Path

import psutil

from asyncjobs import current, job

from ..support.ledger import record, record_pid
from ..support.postgres import LentPostgres, find_binaries
from ..support.waiting import until

JOBS = __name__


@job
async def echo(value: int) -> int:
    return value


@job
async def note(ledger: str, line: str) -> str:
    record(ledger, line)
    return line


@job(timeout=3600)
async def hold(ledger: str, name: str = "hold") -> int:
    """Runs until `release`, and returns its process's id."""
    record_pid(ledger, f"start {name}")
    try:
        await until(Path(f"{ledger}.released").exists)
    except asyncio.CancelledError:
        record_pid(ledger, f"interrupted {name}")
        raise
    return os.getpid()


@job(retries=1, backoff=0)
async def fail_once(ledger: str) -> int:
    record(ledger, "fail_once")
    if current().attempt == 1:
        raise ValueError("not yet")
    return current().attempt


def release(ledger):
    Path(f"{ledger.path}.released").touch()


def is_postgres(db):
    return str(db).startswith("postgres")


def sql(db, statement):
    """Run a statement as another program would. Returns the rows' first values, as text."""
    if is_postgres(db) and LentPostgres.url:
        return [row.split("|")[0] for row in LentPostgres().sql(statement, db).splitlines()]
    if is_postgres(db):
        psql = [find_binaries() / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", statement, db]
        return [row.split("|")[0] for row in subprocess.check_output(psql, text=True).splitlines()]
    with contextlib.closing(sqlite3.connect(db, timeout=60, isolation_level=None)) as connection:
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        return [str(row[0]) for row in connection.execute(statement)]


@contextlib.contextmanager
def write_lock(db):
    with contextlib.closing(sqlite3.connect(db, timeout=60, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def refusing(db, change, condition="true"):
    """Meanwhile the database fails any such change, such as "UPDATE ON asyncjobs_nodes"."""
    trigger = f"CREATE TRIGGER fault BEFORE {change} FOR EACH ROW WHEN ({condition})"
    if is_postgres(db):
        sql(
            db,
            "CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql"
            f" AS $$BEGIN RAISE 'disk on fire'; END$$; {trigger} EXECUTE FUNCTION fault()",
        )
    else:
        sql(db, f"{trigger} BEGIN SELECT RAISE(ABORT, 'disk on fire'); END")
    yield
    sql(db, "DROP FUNCTION fault CASCADE" if is_postgres(db) else "DROP TRIGGER fault")


def freeze(process, db):
    """SIGSTOP. On SQLite not inside a write, where it would hold up every other process."""
    with contextlib.nullcontext() if is_postgres(db) else write_lock(db):
        process.send_signal(signal.SIGSTOP)
        while psutil.Process(process.pid).status() != psutil.STATUS_STOPPED:
            time.sleep(0.001)
