"""Stores that have their tables and no work. Migrating costs more than most tests do."""

import asyncio
import contextlib
import secrets
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

from asyncjobs import Runtime


def set_up(db):
    async def open_once():
        async with Runtime(db, work=False):
            pass

    with ThreadPoolExecutor(1) as thread:  # this one may have a loop
        thread.submit(asyncio.run, open_once()).result()


def _new_identity():
    return f"UPDATE asyncjobs_meta SET value = {secrets.randbits(62)} WHERE name = 'identity'"


class ReadyFiles:
    """Copies of one SQLite file."""

    def __init__(self, folder):
        self._original = folder / "original.db"
        set_up(self._original)

    def copy_to(self, path):
        shutil.copyfile(self._original, path)
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript(f"PRAGMA synchronous = off; {_new_identity()}")
        return str(path)


# It changes when a test adds or alters anything, and when the planner learns of a table's size.
_CONDITION = """
SELECT (SELECT string_agg(concat_ws(' ', oid, xmin, reltuples), ',' ORDER BY oid) FROM pg_class
        WHERE relnamespace = current_schema()::regnamespace),
    (SELECT count(*) FROM pg_proc WHERE pronamespace = current_schema()::regnamespace),
    pg_relation_size('asyncjobs_nodes') < 200000
"""
_EMPTYING = """
SELECT string_agg(CASE relkind WHEN 'S' THEN format('SELECT setval(%L, 1, false)', relname)
    ELSE format('LOCK %I NOWAIT; DELETE FROM %1$I', relname) END, '; ')
FROM pg_class WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'S')
"""


class ReadySchemas:
    """One PostgreSQL schema, emptied for each test, and replaced if a test has left its mark.

    It gets a new name each time, so that nothing left over from an earlier test can reach it.
    """

    def __init__(self, server):
        import psycopg

        self._server, self._name = server, None
        self._connection = psycopg.connect(server.url, autocommit=True, prepare_threshold=None)

    def close(self):
        self._connection.close()

    def take(self):
        """The URL of an empty store, which lasts until the next call."""
        name = f"test_{secrets.token_hex(6)}"
        if not (self._name and self._reuse_as(name)):
            self._create(name)
        self._name = name
        return self._server.url_of_schema(name)

    def _create(self, name):
        run = self._connection.execute
        run(f"CREATE SCHEMA {name}; SET search_path = {name}")
        set_up(self._server.url_of_schema(name))
        meta = ", ".join(map(str, run("SELECT name, value FROM asyncjobs_meta")))
        self._emptying = f"{run(_EMPTYING).fetchone()[0]}; INSERT INTO asyncjobs_meta VALUES {meta}"
        self._as_new = run(_CONDITION).fetchone()

    def _reuse_as(self, name):
        run = self._connection.execute
        with contextlib.suppress(self._connection.DatabaseError):  # such as a lock that is held
            if run(_CONDITION).fetchone() == self._as_new:
                renaming = f"ALTER SCHEMA {self._name} RENAME TO {name}; SET search_path = {name}"
                run(f"{self._emptying}; {_new_identity()}; {renaming}")
                return True
        return False
