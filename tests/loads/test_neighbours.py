"""Watchers, workers, threads and the application do not starve or trip each other."""

import asyncio
import sqlite3
import threading
import time
from collections import Counter
from pathlib import Path

import pytest

from asyncjobs import Plan, Runtime, batch, job

from ..crashes.tools import echo, is_postgres, release, sql
from ..support.ledger import record_pid
from ..support.traffic import metered
from ..support.waiting import ended, listed, result, until
from .tools import Gauge, logged


async def test_idle_watchers_share_their_reads(db):
    async with metered(db) as traffic, Runtime(traffic.db) as runtime:
        handles = await runtime.dispatch_many([echo(n).options(delay=3600) for n in range(200)])
        seen = []

        async def watch(handle):
            async for snapshot in handle.watch():
                seen.append(snapshot.status)

        async def cost_of_watching(more, watchers):
            expected = len(seen) + len(more)
            for handle in more:
                watchers.create_task(watch(handle))
            await until(lambda: len(seen) == expected)
            before = traffic.statements
            for number in range(5):  # other work, which might have changed what they watch
                await runtime.run(echo(number))
                await asyncio.sleep(0.05)
            return traffic.statements - before

        async with asyncio.TaskGroup() as watchers:
            of_one = await cost_of_watching(handles[:1], watchers)
            of_all = await cost_of_watching(handles[1:], watchers)
            await asyncio.gather(*(handle.cancel() for handle in handles))
            await until(lambda: seen.count("cancelled") == len(handles))
    assert of_all <= 2 * of_one + 50


@job
def slow(ledger: str) -> None:
    record_pid(ledger, "start")
    while not Path(f"{ledger}.released").exists():
        time.sleep(0.1)


async def test_slow_work_spreads_over_idle_workers(db, client, workers, ledger):
    await workers.supervise(db, 4)
    handle = await client.dispatch(batch([slow(ledger.path)] * 80))
    shares = Counter(await ledger.has("start", 80))
    release(ledger)
    await result(handle)
    assert len(shares) >= 3 and max(shares.values()) <= 50, shares


# Threads.

shared = {}


@pytest.fixture
def stuck():
    shared.update(unstuck=threading.Event(), threads=Gauge())
    yield shared["threads"]
    shared["unstuck"].set()


@job
def hang() -> None:
    with shared["threads"]:
        shared["unstuck"].wait()


@job
def in_a_thread() -> str:
    return "ran"


async def test_threads_that_hang_past_their_timeout_are_named_and_others_go_on(db, stuck, caplog):
    async with Runtime(db, concurrency=4, cancel_timeout=0.05, shutdown_timeout=0) as runtime:
        hung = await runtime.dispatch_many([hang().options(timeout=0.05)] * 3)
        await until(lambda: len(logged(caplog, "job_overdue")) == 3)
        assert await result(await runtime.dispatch(in_a_thread())) == "ran"
        assert runtime.healthy

        hung.append(await runtime.dispatch(hang().options(timeout=0.05)))
        await until(lambda: not runtime.healthy)
        waiting = await runtime.dispatch_many([in_a_thread()] * 10)
        assert await result(await runtime.dispatch(batch([echo(1), echo(2)]))) == [1, 2]
        assert not runtime.healthy

        shared["unstuck"].set()
        assert [await result(handle) for handle in waiting] == ["ran"] * 10
        assert {(await ended(handle)).status for handle in hung} <= {"completed", "failed"}
        await until(lambda: runtime.healthy)
    events = logged(caplog, "job_overdue")
    assert [[level for level, text in events if h.id in text] for h in hung] == [["WARNING"]] * 4


async def test_threads_are_bounded_apart_from_concurrency(db, stuck):
    async with Runtime(db, concurrency=10, threads=2, shutdown_timeout=0) as runtime:
        threaded = await runtime.dispatch(batch([hang()] * 20))
        await until(lambda: stuck.now == 2)
        assert await result(await runtime.dispatch(echo(1))) == 1
        assert runtime.healthy  # busy, and not stuck
        shared["unstuck"].set()
        await result(threaded)
    assert stuck.peak == 2


def batch_over_a_cursor(rows):
    """sqlite3 refuses the use of a cursor in any thread but the one that made it."""
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE numbers (number)")
    connection.executemany("INSERT INTO numbers VALUES (?)", [(n,) for n in range(rows)])

    def members():
        yield from (echo(number) for (number,) in connection.execute("SELECT * FROM numbers"))
        connection.close()

    return batch(members())


@job
def fan_out(rows: int) -> Plan[list[int]]:
    return batch_over_a_cursor(rows)


@job
def fan_out_nested(rows: int) -> Plan[list[int]]:
    return batch([batch_over_a_cursor(rows)]).finally_(batch_over_a_cursor(1))


@pytest.mark.parametrize(
    ("db", "rows"), [("sqlite", 3), ("postgres", 3), ("sqlite", 1500)], indirect=["db"]
)
async def test_a_generator_is_read_in_the_thread_that_made_it(runtime, db, rows):
    def dispatch_from_this_thread(through):
        return through.dispatch_sync(batch_over_a_cursor(rows))

    assert await result(await runtime.dispatch(fan_out(rows))) == list(range(rows))
    assert await result(await runtime.dispatch(fan_out_nested(2))) == [[0, 1]]
    for through in (runtime, Runtime(db)):
        id = await asyncio.to_thread(dispatch_from_this_thread, through)
        assert await result(await runtime.get(id)) == list(range(rows))


# The application's own use of the database.


async def test_every_table_has_a_primary_key(client, db):
    if is_postgres(db):
        lacking = """SELECT relname FROM pg_class c
            WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace AND NOT EXISTS
                (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)"""
    else:
        lacking = """SELECT name FROM sqlite_master t
            WHERE type = 'table' AND name LIKE 'asyncjobs%' AND NOT EXISTS
                (SELECT 1 FROM pragma_table_info(t.name) WHERE pk)"""
    assert sql(db, lacking) == []


async def test_work_can_be_deleted_under_a_publication_of_all_tables(postgres):
    db = postgres.new_database()
    postgres.sql("CREATE PUBLICATION everything FOR ALL TABLES", db)
    async with Runtime(db) as runtime:
        handle = await runtime.dispatch(batch([echo(1)]).options(tags=["tagged"]))
        assert await result(handle) == [1]
        await handle.delete()
        assert await listed(runtime.find()) == [] and runtime.healthy
