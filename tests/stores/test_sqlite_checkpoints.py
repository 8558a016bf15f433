import asyncio
import os
import sqlite3

from asyncjobs import Runtime, job
from asyncjobs._stores.sqlite import checkpoints
from asyncjobs._stores.sqlite.checkpoints import WAL_BYTES, has_checkpoint_race

from ..crashes.tools import echo, sql


@job
async def measure(text: str) -> int:
    return len(text)


def prepare(runtime):
    """This module's worker processes checkpoint before every transaction."""
    checkpoints.Checkpoints.is_due = lambda self, size: True


def test_the_versions_with_the_race_are_known():
    racy = [(3, 40, 1), (3, 44, 5), (3, 45, 0), (3, 50, 6), (3, 51, 2)]
    assert all(map(has_checkpoint_race, racy))
    assert not any(map(has_checkpoint_race, [(3, 44, 6), (3, 50, 7), (3, 51, 3), (3, 52, 0)]))


async def test_nobody_can_commit_while_a_checkpoint_runs_and_none_is_automatic(path, monkeypatch):
    connect, statements, rivals = sqlite3.connect, [], []

    def watch(statement):
        if statement.startswith("PRAGMA"):
            statements.append(statement)
        if "wal_checkpoint" in statement:
            rival = connect(path, timeout=0)
            try:
                rivals.append(rival.execute("BEGIN IMMEDIATE") and "could commit")
            except sqlite3.OperationalError as error:
                rivals.append(str(error))
            rival.close()

    def watched(*args, **kwargs):
        connection = connect(*args, **kwargs)
        connection.set_trace_callback(watch)
        return connection

    monkeypatch.setattr(sqlite3, "connect", watched)
    async with Runtime(path) as runtime:
        for _ in range(3):
            await runtime.run(measure("x" * WAL_BYTES))
    assert set(rivals) == {"database is locked"}
    assert "PRAGMA wal_autocheckpoint = 0" in statements


async def test_no_commit_is_lost_among_processes_that_checkpoint_all_the_time(path, workers):
    await workers.start_many(2, path, concurrency=1, durability="process")
    async with Runtime(path, work=False, durability="process") as client:
        handles = [await client.dispatch(echo(n)) for n in range(300)]
        assert [await handle for handle in handles] == list(range(300))
    assert sql(path, "PRAGMA integrity_check") == ["ok"]


async def test_the_log_stays_small_although_others_never_stop_reading(path):
    async def read_on(runtime):
        while True:
            await runtime.stats()

    largest = 0
    async with Runtime(path, durability="process") as runtime, Runtime(path, work=False) as other:
        readers = [asyncio.ensure_future(read_on(each)) for each in (runtime, other) * 2]
        for _ in range(120):
            await runtime.run(measure("x" * (WAL_BYTES // 4)))
            largest = max(largest, os.path.getsize(f"{path}-wal"))
        for reader in readers:
            reader.cancel()
    assert os.path.getsize(path) > 30 * WAL_BYTES
    assert largest < 15 * WAL_BYTES
