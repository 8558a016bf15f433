"""Chains, batches, callbacks, stop and restart, with real worker processes that really die."""

import asyncio
import os
from pathlib import Path

from asyncjobs import batch, chain, current, job

from ..support.ledger import record, record_pid
from ..support.waiting import counts, until
from ..support.workers import kill


@job
async def note(ledger: str, line: str) -> None:
    record(ledger, line)


@job
async def wait_for_go(ledger: str, line: str) -> None:
    record_pid(ledger, line)
    await until(Path(f"{ledger}.go").exists)


@job
async def ignore_cancel(ledger: str) -> None:
    try:
        await wait_for_go.fn(ledger, "stubborn")
    except asyncio.CancelledError:
        await wait_for_go.fn(ledger, "interrupted")


@job(retries=1, backoff=0)
async def add_then_die(ledger: str) -> None:
    await current().batch.add([note(ledger, "added")])
    if current().attempt == 1:
        raise RuntimeError("after adding")
    if current().attempt == 2:
        os.kill(os.getpid(), 9)


def go(ledger):
    Path(f"{ledger.path}.go").touch()


async def test_members_that_end_together_on_two_workers_call_back_once(client, db, workers, ledger):
    def called_back(plan, name):
        path = ledger.path
        return plan.then(note(path, f"then {name}")).finally_(note(path, f"finally {name}"))

    await workers.start_many(2, db, concurrency=10)
    members = [called_back(wait_for_go(ledger.path, "member"), n) for n in range(20)]
    handle = await client.dispatch(called_back(batch(members), "batch"))
    assert len(set(await ledger.has("member", 20))) == 2
    go(ledger)
    await handle
    callbacks = ledger.lines()[20:]
    assert len(set(callbacks)) == len(callbacks) == 42
    assert callbacks[-2:] == ["then batch", "finally batch"]


async def test_a_cancel_outlives_a_worker_and_needs_none(client, db, workers, ledger):
    path = ledger.path
    unstarted = await client.dispatch(note(path, "never").finally_(note(path, "finally")))
    assert await unstarted.cancel()
    worker = await workers.start(db, cancel_timeout=80)
    assert (await unstarted.wait()).status == "cancelled"
    assert ledger.lines() == ["finally"]

    handle = await client.dispatch(chain(ignore_cancel(path), note(path, "next")))
    await ledger.has("stubborn")
    assert await handle.cancel()
    await ledger.has("interrupted")
    kill(worker)
    await workers.start(db)
    final = await handle.wait()
    assert (final.status, counts(final)) == ("cancelled", {"cancelled": 2})
    go(ledger)
    await handle.restart()
    await handle
    assert (len(ledger.lines("stubborn")), ledger.lines("next")) == (2, ["next"])


async def test_a_stop_outlives_the_worker(client, db, workers, ledger):
    path, worker = ledger.path, await workers.start(db)
    handle = await client.dispatch(chain(note(path, "first"), wait_for_go(path, "second")))
    await ledger.has("second")
    await handle.stop()
    assert (await handle.snapshot()).status == "stopping"
    kill(worker)
    await workers.start(db)
    final = await handle.wait()
    assert (final.status, counts(final)) == ("stopped", {"completed": 1, "pending": 1})
    go(ledger)
    await handle.restart()
    await handle
    assert [line.split()[0] for line in ledger.lines()] == ["first", "second", "second"]


async def test_a_member_that_fails_and_dies_after_adding_adds_once(client, db, workers, ledger):
    await workers.start_many(2, db)
    assert await client.run(batch([add_then_die(ledger.path)])) == [None, None]
    assert ledger.lines() == ["added"]
