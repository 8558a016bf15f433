"""A worker whose threads fight over the GIL is slow, but neither dead nor in others' way."""

import asyncio
import contextlib
import threading
import time

import aiosqlite

from asyncjobs import Runtime, job
from asyncjobs._stores import presence, starvation
from asyncjobs._stores.postgres import liveness
from asyncjobs._stores.sqlite.right_of_way import RightOfWay

from ..support.ledger import record
from .opening import opened

LEASE = 0.5


def prepare(runtime):
    """Slack is counted in leases, which are 60 times shorter in this module's workers."""
    starvation._SLACK_PER_SECOND_WAITED *= 60


def hog_the_gil(until):
    """In native calls of some 20 ms, which Python cannot interrupt."""
    while not until():
        sum(range(1_500_000))


@contextlib.contextmanager
def busy_threads(count):
    go, done = threading.Event(), threading.Event()
    threads = [
        threading.Thread(target=lambda: go.wait() and hog_the_gil(done.is_set))
        for _ in range(count)
    ]
    for thread in threads:
        thread.start()
    go.set()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


@job
def crunch(ledger: str, end: float) -> None:
    record(ledger, "start")
    hog_the_gil(lambda: time.time() > end)


async def test_a_starved_worker_keeps_its_jobs(postgres, workers, ledger, monkeypatch):
    monkeypatch.setattr(presence, "LEASE", LEASE)
    monkeypatch.setattr(presence, "BEAT", 0.02)
    db = postgres.new_schema()
    async with Runtime(db, work=False) as client:
        await workers.start(f"{db}&connect_timeout=0.3", lease=LEASE)
        handles = await client.dispatch_many([crunch(ledger.path, time.time() + 3)] * 20)
        await ledger.has("start")
        async with Runtime(db, queues=["idle"]):
            await asyncio.gather(*(handle.wait() for handle in handles))
    assert len(ledger.lines()) == 20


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


async def test_busy_threads_stand_still_while_the_files_write_lock_is_held(path):
    async def operation(tx):
        """How much CPU other threads get, although this gives up the GIL again and again."""
        began = time.process_time() - time.thread_time()
        for _ in range(10):
            time.sleep(0.001)
        return time.process_time() - time.thread_time() - began

    async with opened(path) as store:
        with busy_threads(4):
            taken = [await store.write(operation) for _ in range(3)]
    assert min(taken) < 0.02, taken  # else each of the ten sleeps costs at least one native call


async def test_a_thread_that_has_the_write_lock_is_not_kept_from_freeing_it(path, monkeypatch):
    take = RightOfWay.take_if_needed
    monkeypatch.setattr(RightOfWay, "take_if_needed", lambda self, _, caller: take(self, 0, caller))
    async with opened(path) as store, aiosqlite.connect(path) as own:
        await own.execute("BEGIN IMMEDIATE")
        writing = asyncio.ensure_future(store.write(lambda tx: tx.value("SELECT 1")))
        await asyncio.sleep(0.02)
        await own.commit()
        assert await writing == 1
