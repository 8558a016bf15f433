"""Keeping the planner's statistics away from our tables.

Each query is written for one index, which SQLite takes unless it has statistics. An application
that shares the file may run ANALYZE or `PRAGMA optimize` while a table is small, after which
SQLite would scan that table however large it became.
"""

from collections.abc import Callable

from .connection import Connection

_OURS = "WHERE tbl GLOB 'asyncjobs_*'"


def forget_statistics(connection: Connection, begin: Callable[[], object]) -> None:
    tables = connection.run(
        "SELECT name FROM sqlite_master WHERE name IN ('sqlite_stat1', 'sqlite_stat4')"
    ).fetchall()
    if not any(connection.run(f"SELECT 1 FROM {t} {_OURS} LIMIT 1").fetchall() for (t,) in tables):
        return
    begin()
    with connection:
        for (table,) in tables:
            connection.run(f"DELETE FROM {table} {_OURS}")
        # This connection reloads them on this command, and the others on a change of the schema.
        connection.run("ANALYZE sqlite_master")
        connection.run("CREATE VIEW asyncjobs_nothing AS SELECT 1")
        connection.run("DROP VIEW asyncjobs_nothing")
