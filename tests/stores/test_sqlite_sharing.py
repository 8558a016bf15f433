"""What jobs, operators and the application do to the file while runtimes have it open."""

import asyncio
import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
import time
from pathlib import Path

import aiosqlite
import pytest

from asyncjobs import Runtime, StoreError, job
from asyncjobs._stores.sqlite.checkpoints import WAL_BYTES

from ..crashes.tools import echo, sql
from ..support.waiting import listed, until
from ..support.workers import kill
from .opening import opened

VISIT = "import sqlite3, sys; c = sqlite3.connect(sys.argv[1]); c.execute(sys.argv[2]); c.close()"


def read_every_file(folder):
    return sum(len(each.read_bytes()) for each in Path(folder).rglob("*") if each.is_file())


@job
def back_up(folder: str) -> int:
    return read_every_file(folder)


async def pause(tx):
    await tx.execute("INSERT INTO asyncjobs_pauses VALUES (random())")


async def test_a_job_that_reads_the_files_loses_no_later_commit(path, workers):
    worker = await workers.start(path)
    async with Runtime(path, work=False) as visitor:
        assert await visitor.run(back_up(str(path.parent))) > 0
    assert os.path.exists(f"{path}-wal")  # the visitor did not take itself for the last to leave
    async with Runtime(path, work=False) as client:
        assert await client.run(echo(0)) == 0
        kill(worker)
        read_every_file(path.parent)
        subprocess.run(
            [sys.executable, "-c", VISIT, path, "SELECT * FROM sqlite_master"], check=True
        )
        for n in range(20):
            await client.dispatch(echo(n))
        shutil.copytree(path.parent, crashed := path.parent / "as a kill would leave it")
    assert sql(crashed / path.name, "SELECT count(*) FROM asyncjobs_nodes") == ["22"]


async def test_no_other_runtime_writes_during_a_write_that_lost_sqlites_lock(path, workers):
    await workers.start(path)
    async with Runtime(path, work=False) as client, opened(path) as store:
        await client.dispatch(echo(1).options(delay=0.1))

        async def operation(tx):
            await pause(tx)
            read_every_file(path.parent)
            size = os.path.getsize(f"{path}-wal")
            time.sleep(0.3)
            return os.path.getsize(f"{path}-wal") - size

        assert await store.write(operation) == 0


async def test_leaving_takes_no_lock_from_the_applications_own_connection(path):
    with contextlib.closing(sqlite3.connect(path)) as own:
        async with Runtime(path, work=False):
            own.execute("CREATE TABLE mine (x)")
        subprocess.run([sys.executable, "-c", VISIT, path, "SELECT * FROM mine"], check=True)
        assert os.path.exists(f"{path}-wal")


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
@pytest.mark.parametrize("is_replaced", [False, True])
async def test_nothing_is_acknowledged_once_a_file_is_gone(path, suffix, is_replaced):
    async with Runtime(path, work=False) as client, aiosqlite.connect(path) as own:
        await client.dispatch(echo(1))
        os.rename(f"{path}{suffix}", aside := path.with_name("aside"))
        if is_replaced:
            Path(f"{path}{suffix}").touch()
        for connection in (None, own):
            with pytest.raises(StoreError, match=f"jobs.db{suffix} was deleted, moved or replaced"):
                await client.dispatch(echo(2), connection=connection)
        with pytest.raises(StoreError, match="was deleted"):
            await client.stats()
        assert os.path.exists(f"{path}{suffix}") == is_replaced
        os.replace(aside, f"{path}{suffix}")
        await client.dispatch(echo(3))
        assert len(await listed(client.find())) == 2


async def test_a_worker_whose_file_is_deleted_is_unhealthy_and_can_leave(path, caplog):
    async with Runtime(path, shutdown_timeout=0, cancel_timeout=0.1) as runtime:
        path.unlink()
        await until(lambda: not runtime.healthy and "jobs.db was deleted" in caplog.text)


async def test_the_application_gets_its_writes_in_between_those_of_busy_runtimes(path):
    sql(path, "CREATE TABLE mine (x)")
    done = threading.Event()

    async def slow(tx):
        await pause(tx)
        time.sleep(0.01)

    async def hog(store):
        while not done.is_set():
            await store.write(slow)

    def application():
        try:
            with contextlib.closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as own:
                for _ in range(15):
                    time.sleep(0.02)
                    own.execute("INSERT INTO mine VALUES (1)")
        finally:
            done.set()

    async with opened(path) as first, opened(path) as second:
        await asyncio.gather(*map(hog, [first, second] * 2), asyncio.to_thread(application))
    assert sql(path, "SELECT count(*) FROM mine") == ["15"]


async def test_the_applications_checkpoints_never_overlap_a_commit(path):
    async def operation(tx):
        return sql(path, "PRAGMA wal_checkpoint(PASSIVE)")

    async with opened(path) as store:
        assert await store.write(operation) == ["1"]  # busy
        assert sql(path, "PRAGMA wal_checkpoint(PASSIVE)") == ["0"]


async def test_the_log_stays_level_after_a_dispatch_on_the_applications_connection(path):
    async with aiosqlite.connect(path) as own:
        await own.execute("PRAGMA wal_autocheckpoint = 900")
        await own.execute("PRAGMA synchronous = OFF")
        await own.execute("CREATE TABLE mine AS SELECT 1 AS x")
        async with Runtime(path, work=False) as client:
            await client.dispatch(echo(1), connection=own)
            largest = 0
            for _ in range(300):
                await own.execute("UPDATE mine SET x = randomblob(100000)")
                await own.commit()
                largest = max(largest, os.path.getsize(f"{path}-wal"))
                await asyncio.sleep(0.002)
            assert largest < 15 * WAL_BYTES
        assert await own.execute_fetchall("PRAGMA wal_autocheckpoint") == [(900,)]


async def test_a_database_that_ends_in_ctrl_z_keeps_its_last_byte(path):
    """Windows's C library cuts that off when a file is opened for writing as text."""
    async with Runtime(path, work=False):
        sql(path, "CREATE TABLE mine AS SELECT x'1A' AS x")
    before = path.read_bytes()
    assert before.endswith(b"\x1a")
    async with Runtime(path, work=False):
        assert path.stat().st_size == len(before)
    assert sql(path, "SELECT hex(x) FROM mine") == ["1A"]


async def test_too_old_an_sqlite_is_refused_at_once(path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"needs SQLite 3\.33 or later"):
        await Runtime(path).__aenter__()
    assert not path.exists()
