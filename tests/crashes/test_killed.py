"""kill -9. The lease is an hour, so only the sign of death can lead to a rescue in time."""

import asyncio
import os
import time

import pytest

from asyncjobs import JobFailed, Limit, Runtime, batch, chain, current, job
from asyncjobs._stores import presence

from ..support.ledger import record_pid
from ..support.system import KILL
from ..support.waiting import counts, ended, result, until
from ..support.workers import kill
from .tools import hold, note, refusing, release, sql


@pytest.fixture(autouse=True)
def endless_lease(monkeypatch):
    monkeypatch.setattr(presence, "LEASE", 3600)


@job
async def fork_and_hold(ledger: str) -> None:
    if current().attempt == 1:
        if os.fork() == 0:
            record_pid(ledger, "child")
            time.sleep(120)
            os._exit(0)
        await asyncio.Event().wait()


@job(retries=50)
async def poison(ledger: str) -> None:
    record_pid(ledger, "poison")
    await asyncio.sleep(0)
    os.kill(os.getpid(), KILL)


async def test_a_killed_workers_jobs_run_again_and_its_plans_go_on(db, client, workers, ledger):
    limited = hold(ledger.path, "limited").options(limit=Limit(1, name="one"))
    steps = chain(note(ledger.path, "before"), hold(ledger.path), note(ledger.path, "after"))
    handle = await client.dispatch(batch([steps, limited, limited]).then(note(ledger.path, "then")))
    victim = await workers.start(db)
    await ledger.has("start", 2)
    async with Runtime(db) as survivor:
        kill(victim)
        await ledger.has("start", 4)
        release(ledger)
        assert await handle == ["after", os.getpid(), os.getpid()]
        await until(lambda: len(sql(db, "SELECT id FROM asyncjobs_workers")) == 1)
        assert survivor.healthy
    assert counts(await handle.snapshot()) == {"completed": 5}
    assert [len(ledger.lines(line)) for line in ("before", "after", "then")] == [1, 1, 1]
    assert not os.path.exists(f"{db}-asyncjobs") or len(os.listdir(f"{db}-asyncjobs")) == 1


async def test_workers_that_die_together_are_rescued_from_together(
    db, client, workers, ledger, caplog
):
    """One after another, each would wait for its turns in a busy survivor's writer."""
    handle = await client.dispatch(batch([hold(ledger.path)] * 4))
    victims = await workers.start_many(4, db, concurrency=1)
    await ledger.has("start", 4)
    for victim in victims:
        kill(victim)
    release(ledger)
    async with Runtime(db):
        assert await handle == [os.getpid()] * 4
        await until(lambda: len(sql(db, "SELECT id FROM asyncjobs_workers")) == 1)
    rescued = [r.jobs for r in caplog.records if getattr(r, "event", "") == "jobs_rescued"]
    assert sum(rescued) == 4 and len(rescued) <= 2  # the server may notice the last one late


async def test_a_cancel_or_a_stop_outlasts_the_worker(db, client, workers, ledger):
    cancelled = await client.dispatch(hold(ledger.path).finally_(note(ledger.path, "finally")))
    stopped = await client.dispatch(chain(hold(ledger.path), note(ledger.path, "next")))
    victim = await workers.start(db)
    await ledger.has("start", 2)
    await stopped.stop()
    kill(victim)
    assert await cancelled.cancel()
    async with Runtime(db):
        assert (await cancelled.wait()).status == "cancelled"
        assert (await stopped.wait()).status == "stopped"
        assert (len(ledger.lines("start")), ledger.lines("finally")) == (2, ["finally"])
        release(ledger)
        await cancelled.restart()
        await stopped.restart()
        assert (await cancelled, await stopped) == (os.getpid(), "next")


async def test_jobs_are_rescued_although_the_workers_row_is_gone(db, client, workers, ledger):
    handle = await client.dispatch(hold(ledger.path))
    victim = await workers.start(db)
    await ledger.has("start")
    sql(db, "DELETE FROM asyncjobs_workers")
    await until(lambda: sql(db, "SELECT id FROM asyncjobs_workers"))  # the living put it back
    kill(victim)
    sql(db, "DELETE FROM asyncjobs_workers")
    release(ledger)
    async with Runtime(db):
        assert await handle == os.getpid()
    assert (await handle.snapshot()).attempt == 2


async def test_neither_a_forked_child_nor_a_reused_pid_keeps_a_worker_alive(
    db, client, workers, ledger
):
    handle = await client.dispatch(fork_and_hold(ledger.path))
    victim = await workers.start(db)
    child = int((await ledger.has("child"))[0].split()[1])
    try:
        kill(victim)
        reuse = f"""replace(profile, '"pid":{victim.pid}', '"pid":{child}')"""
        sql(db, f"UPDATE asyncjobs_workers SET profile = {reuse}")
        async with Runtime(db):
            await handle
    finally:
        os.kill(child, KILL)


async def test_a_rescue_that_fails_halfway_is_finished_later(db, client, workers, ledger, caplog):
    handle = await client.dispatch(batch([hold(ledger.path)] * 3))
    victim = await workers.start(db)
    await ledger.has("start", 3)
    kill(victim)
    release(ledger)
    survivor = Runtime(db)
    with refusing(db, "INSERT ON asyncjobs_history"):  # after the jobs' own rows are written
        await survivor.__aenter__()
        await until(lambda: not survivor.healthy)
        assert counts(await handle.snapshot()) == {"running": 3}
    try:
        assert await handle == [os.getpid()] * 3
        await until(lambda: survivor.healthy)
    finally:
        await survivor.__aexit__(None)
    assert "loop_failing loop='rescue'" in caplog.text and "disk on fire" in caplog.text
    assert len(ledger.lines("start")) == 6


async def test_a_job_that_kills_its_workers_fails_and_spares_its_neighbours(
    db, client, workers, ledger
):
    neighbours = [hold(ledger.path, name) for name in "ab"]
    killer, *others = await client.dispatch_many([poison(ledger.path), *neighbours])
    await workers.supervise(db)
    await ledger.has("poison", 4)  # with both beside it each time, which is the worst for them
    release(ledger)
    with pytest.raises(JobFailed, match=r"WorkerCrashed.*5 of 5"):
        await result(killer)
    assert len(ledger.lines("poison")) == 5
    assert [(await ended(other)).status for other in others] == ["completed"] * 2
