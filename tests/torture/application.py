"""An application that keeps its own table in the jobs' SQLite file, and writes all the time."""

import asyncio
import itertools
import sqlite3

import aiosqlite

from asyncjobs import StoreError

from . import jobs
from .plans import Facts

# A frozen worker may hold the write lock for longer than sqlite3's default of 5 s.
_TIMEOUT = 30


async def write_beside(db, user, random, seconds):
    """Commit a row every 20 ms, some with a dispatch, and roll some back. Returns problems."""
    loop, problems, committed = asyncio.get_running_loop(), [], []
    deadline = loop.time() + seconds
    async with aiosqlite.connect(db, timeout=_TIMEOUT, isolation_level=None) as connection:
        await connection.execute("PRAGMA wal_autocheckpoint = 0")
        await connection.execute("DROP TABLE IF EXISTS orders")
        await connection.execute("CREATE TABLE orders (number INTEGER PRIMARY KEY)")
        for number in itertools.takewhile(lambda _: loop.time() < deadline, itertools.count()):
            await asyncio.sleep(0.02)
            tag, handle = f"a{number}", None
            try:
                await connection.execute("BEGIN IMMEDIATE")
                await connection.execute("INSERT INTO orders VALUES (?)", [number])
                if random.random() < 0.2:
                    call = jobs.work(tag, "quick")
                    handle = await user.client.dispatch(call, connection=connection)
                if random.random() < 0.8:
                    await connection.commit()
                    committed.append(number)
                    if handle is not None:
                        user.acknowledge(handle, Facts(tag))
            except (sqlite3.Error, StoreError) as error:
                problems.append(f"application: its write was refused: {error}")
            await connection.rollback()

        stored = await connection.execute_fetchall("SELECT number FROM orders ORDER BY number")
        if [number for (number,) in stored] != committed:
            problems.append("application: its rows are not those that it committed")
        if (verdict := await connection.execute_fetchall("PRAGMA quick_check")) != [("ok",)]:
            problems.append(f"application: the file is corrupt: {verdict}")
    user.counts["application's commits"] += len(committed)
    return problems
