"""A worker whose threads fight over the GIL is slow, but neither dead nor in others' way."""

import asyncio
import contextlib
import sqlite3
import sys
import threading
import time
from pathlib import Path

import pytest

from asyncjobs import Runtime, job
from asyncjobs._stores import presence, starvation
from asyncjobs._stores.postgres import liveness
from asyncjobs._stores.sqlite.right_of_way import RightOfWay

from ..crashes.tools import release, sql
from ..support.ledger import record
from ..support.waiting import ended, until
from .opening import opened

LEASE = 0.5


def prepare(runtime):
    """Slack is counted in leases, which are 60 times shorter in this module's workers."""
    starvation._SLACK_PER_SECOND_WAITED *= 60


def hog_the_gil(until):
    """In native calls of some 20 ms, which Python cannot interrupt."""
    while not until():
        sum(range(1_500_000))


@job
def crunch(ledger: str) -> None:
    record(ledger, "start")
    hog_the_gil(Path(f"{ledger}.released").exists)


async def test_a_starved_worker_keeps_its_jobs(postgres, workers, ledger, monkeypatch):
    monkeypatch.setattr(presence, "LEASE", LEASE)
    monkeypatch.setattr(presence, "BEAT", 0.02)
    db = postgres.new_schema()
    async with Runtime(db, work=False) as client:
        await workers.start(f"{db}&connect_timeout=0.3", lease=LEASE)
        handles = await client.dispatch_many([crunch(ledger.path)] * 10)
        await ledger.has("start", 10)
        # With real leases, what it is given for its threads lasts until it has measured its waits.
        asked = f"SELECT 1 FROM asyncjobs_workers WHERE slack > {10 * LEASE * 1e6}"
        await until(lambda: sql(db, asked))
        async with Runtime(db, queues=["idle"]):
            await asyncio.sleep(3 * LEASE)
            release(ledger)
            await asyncio.gather(*map(ended, handles))
    assert len(ledger.lines()) == 10


async def test_a_timeout_does_not_count_the_time_in_which_the_loop_could_not_run():
    async with starvation.fair_timeout(0.3):
        time.sleep(0.35)
        for _ in range(5):
            await asyncio.sleep(0)


async def test_a_starved_transaction_outlasts_the_servers_usual_patience(postgres, monkeypatch):
    monkeypatch.setattr(liveness, "STALL_SECONDS", 0.25)

    async def slow(tx):
        time.sleep(0.5)
        return await tx.value("SELECT 1")

    async with opened(postgres.new_schema()) as store:
        monkeypatch.setattr(starvation, "_recent_wait", lambda: 5)
        assert await store.write(slow) == 1


class Spinner:
    def __init__(self):
        self.turns, self.is_done = 0, False

    def spin(self):
        hog_the_gil(self._turn)

    def _turn(self):
        self.turns += 1
        return self.is_done


spinners = []


@job
def spin(index: int) -> None:
    spinners[index].spin()


async def test_busy_jobs_stand_still_during_a_write_and_other_threads_do_not(path):
    spinners[:] = own, *jobs = [Spinner() for _ in range(4)]
    thread = threading.Thread(target=own.spin)

    async def turns_taken(tx):
        before = [each.turns for each in spinners]
        for _ in range(5):
            time.sleep(0.001)  # which gives up the GIL, as a statement does
        return [each.turns - was for each, was in zip(spinners, before, strict=True)]

    async def only_its_own_thread_ran():
        by_own, *by_jobs = await store.write(turns_taken)
        return by_own > 0 and by_jobs == [0, 0, 0]

    async with Runtime(":memory:") as runtime, opened(path) as store:
        await runtime.dispatch_many([spin(index) for index in (1, 2, 3)])
        thread.start()
        try:
            await until(lambda: all(each.turns for each in jobs))
            for _ in range(3):
                await until(only_its_own_thread_ran)
        finally:
            for each in spinners:
                each.is_done = True
            thread.join()


@pytest.fixture
def always_late(monkeypatch):
    take = RightOfWay.take_if_needed
    monkeypatch.setattr(RightOfWay, "take_if_needed", lambda self, _, caller: take(self, 0, caller))


holding, asked = threading.Event(), threading.Event()


@job
def hold_the_write_lock(path: str) -> None:
    with contextlib.closing(sqlite3.connect(path)) as own:
        own.execute("BEGIN IMMEDIATE")
        holding.set()
        asked.wait()
        own.commit()


async def test_a_pause_spares_the_lock_holder_and_the_applications_profiler(path, always_late):
    def profiler(*_):
        pass

    async with Runtime(":memory:") as runtime, opened(path) as store:
        await runtime.dispatch(hold_the_write_lock(str(path)))
        await until(holding.is_set)
        sys.setprofile(profiler)
        try:
            writing = asyncio.ensure_future(store.write(lambda tx: tx.value("SELECT 1")))
            await asyncio.sleep(0.02)
            asked.set()
            assert await writing == 1
            assert sys.getprofile() is profiler
        finally:
            sys.setprofile(None)
