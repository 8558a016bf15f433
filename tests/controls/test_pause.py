import pytest

from asyncjobs import Limit, Runtime, batch, chain, job

from ..support.waiting import counts
from .doors import doors


@job
async def note(name: str) -> None:
    doors.started.append(name)


@job
async def visit(name: str) -> None:
    await doors.visit(name)


SHARED = Limit(1, name="shared")


async def test_a_pause_is_stored_and_holds_only_its_queue(db, client):
    await client.pause("mail")
    await client.pause("mail")
    mail = await client.dispatch(note("mail").options(queue="mail"))
    async with Runtime(db) as worker:
        await worker.run(note("other"))
        await worker.drain()
        assert doors.started == ["other"] and (await worker.stats()).queues["mail"].paused
        await client.resume("mail")
        await client.resume("never paused")
        await mail


async def test_a_running_job_finishes_and_the_next_step_waits(runtime):
    handle = await runtime.dispatch(chain(visit("first"), note("second")))
    await doors.settle(runtime, {"first"}, blocked=0)
    await runtime.pause("default")
    doors.open("first")
    await runtime.drain()
    assert counts(await handle.snapshot()) == {"completed": 1, "pending": 1}
    await runtime.resume("default")
    await handle


async def test_a_paused_queue_keeps_no_shared_place_from_other_queues(db, client):
    names = [str(n) for n in range(20)]
    held = batch([note(name).options(limit=SHARED) for name in names]).options(queue="mail")
    handle = await client.dispatch(held)
    async with Runtime(db, queues=["default"]) as worker:
        await worker.drain()  # one of them has the place now
        await client.pause("mail")
        await worker.run(note("other").options(limit=SHARED))
    async with Runtime(db) as worker:
        await worker.drain()
        assert (await worker.stats()).queues["mail"].blocked == 20
        await client.resume("mail")
        await handle
    assert doors.started == ["other", *names]


async def test_more_paused_waiters_than_one_transaction_takes_all_come_back(runtime):
    wide = Limit(2000, name="wide")
    await runtime.pause("default")
    handle = await runtime.dispatch(batch([note("").options(limit=wide)] * 1100))
    await runtime.drain()
    assert (await runtime.stats()).queues["default"].blocked == 1100
    await runtime.resume("default")
    assert len(await handle) == 1100


async def test_a_queue_must_be_named(client):
    with pytest.raises(ValueError, match="queue must be 1 to"):
        await client.pause("")
