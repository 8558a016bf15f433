"""Telling a frozen worker from one that is only busy."""

import asyncio
import os
import signal
import threading
import time

from asyncjobs import Runtime, chain, current, job
from asyncjobs._stores import presence

from ..support.ledger import record
from ..support.system import WINDOWS
from ..support.waiting import counts, until
from .tools import freeze, hold, is_postgres, note, release, sql

LEASE = 0.5


@job
async def block_the_loop(ledger: str, seconds: float) -> None:
    record(ledger, "blocking")
    time.sleep(seconds)


@job
async def finish_on_waking(ledger: str) -> int:
    """Its first attempt returns before the worker can learn that the claim is gone."""
    if current().attempt == 1:
        woken = threading.Event()
        signal.signal(signal.SIGCONT, lambda *_: woken.set())
        record(ledger, "asleep")
        while not woken.is_set():
            time.sleep(0.01)
        record(ledger, "late")
    return current().attempt


async def test_a_frozen_worker_loses_its_jobs_and_works_on_when_it_wakes(
    db, client, workers, ledger, monkeypatch
):
    monkeypatch.setattr(presence, "LEASE", LEASE)
    frozen = await workers.start(db, lease=LEASE)
    running = await client.dispatch(hold(ledger.path))
    await ledger.has("start")
    late = await client.dispatch(chain(finish_on_waking(ledger.path), note(ledger.path, "next")))
    await ledger.has("asleep")
    freeze(frozen, db)
    async with Runtime(db):
        await ledger.has("start", 2)
        await late
        frozen.send_signal(signal.SIGCONT)
        assert await ledger.has("interrupted") == [f"interrupted hold {frozen.pid}"]
        release(ledger)
        assert await running == os.getpid()

    assert await client.run(hold(ledger.path)) == frozen.pid
    await until(lambda: sql(db, "SELECT id FROM asyncjobs_workers"))
    assert [each.pid for each in (await client.stats()).workers] == [frozen.pid]
    assert (ledger.lines("late"), ledger.lines("next")) == (["late"], ["next"])
    assert [result async for result in late.results()] == [2, "next"]
    assert counts(await late.snapshot()) == {"completed": 2}


async def test_a_worker_whose_loop_is_blocked_for_many_leases_is_not_taken_for_dead(
    db, client, workers, ledger, monkeypatch, capfd
):
    monkeypatch.setattr(presence, "LEASE", LEASE)
    busy = await workers.start(db, lease=LEASE)
    neighbour = await client.dispatch(hold(ledger.path))
    await ledger.has("start")
    blocker = await client.dispatch(block_the_loop(ledger.path, 7 * LEASE))
    await ledger.has("blocking")
    async with Runtime(db):
        if not is_postgres(db) and not WINDOWS:  # as a cleaner of temporary files might
            for name in os.listdir(f"{db}-asyncjobs"):
                if name.endswith(".lock"):
                    await asyncio.to_thread(os.unlink, f"{db}-asyncjobs/{name}")
        await blocker
        release(ledger)
        assert await neighbour == busy.pid
    assert ledger.lines() == [f"start hold {busy.pid}", "blocking"]
    assert f"event_loop_blocked job='{block_the_loop.name}'" in capfd.readouterr().err
