"""The application's own tables. They share a file with the jobs, so both can commit together."""

from collections.abc import AsyncIterator

import aiosqlite

PATH = "servers.db"

_SCHEMA = """
CREATE TABLE IF NOT EXISTS servers (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS tasks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    server_id INTEGER NOT NULL REFERENCES servers ON DELETE CASCADE,
    title TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'waiting'
);
"""


async def connect() -> AsyncIterator[aiosqlite.Connection]:
    """For FastAPI's `Depends` and for asyncjobs' `Inject` alike."""
    async with aiosqlite.connect(PATH, timeout=30) as db:
        db.row_factory = aiosqlite.Row
        await db.execute("PRAGMA foreign_keys = ON")
        yield db


async def create_tables() -> None:
    async with aiosqlite.connect(PATH, timeout=30) as db:
        await db.executescript(_SCHEMA)
