"""A `key` apart, no acknowledged dispatch ends without a run that started after it."""

import asyncio
from datetime import timedelta

import asyncpg
import pytest

from asyncjobs import Runtime, current, job
from asyncjobs.testing import Clock

from ..controls.doors import doors
from ..support.waiting import ended, listed, reaches, result, until
from .tools import visit

DAY = timedelta(days=1)
world = {}


@pytest.fixture(autouse=True)
def new_world():
    world.clear()
    world.update(version=1, rounds=0)


@job(unique=True)
async def refresh() -> int:
    seen = world["version"]
    await doors.visit("refresh")
    return seen


@job(unique=True)
async def poll() -> None:
    world["rounds"] += 1
    if world["rounds"] < 5:
        await current().runtime.dispatch(poll())


@job(unique=True, retries=1, backoff=DAY)
async def refresh_or_fail() -> int:
    if world["version"] == 1:
        raise ConnectionError
    return world["version"]


@job(unique=True)
async def read_balance(db: str) -> int:
    connection = await asyncpg.connect(db)
    try:
        return await connection.fetchval("SELECT balance FROM account")
    finally:
        await connection.close()


async def test_calls_during_a_run_become_one_more_run_after_it(runtime):
    first = await runtime.dispatch(refresh())
    await until(lambda: doors.started)
    world["version"] = 2
    second, third = await runtime.dispatch(refresh()), await runtime.dispatch(refresh())
    assert first != second == third
    await doors.settle(runtime, {"refresh"}, blocked=1)
    doors.open("refresh")
    assert (await result(first), await result(second), len(doors.started)) == (1, 2, 2)


async def test_a_job_can_dispatch_its_own_next_round(runtime):
    await runtime.dispatch(poll())
    await runtime.drain()
    assert world["rounds"] == 5


async def test_no_update_is_lost_in_a_stream_of_them(runtime, client):
    doors.open("refresh")
    sent = {}
    for version in range(60):
        world["version"] = version
        sent[version] = await (client if version % 2 else runtime).dispatch(refresh())
    assert [version for version, handle in sent.items() if await result(handle) < version] == []


async def test_a_call_for_now_does_not_wait_for_an_equal_one_of_tomorrow(db):
    doors.open("refresh")
    async with Runtime(db, queues=["urgent"]) as runtime:
        tomorrow = await runtime.dispatch(refresh().options(delay=DAY, queue="nightly"))
        assert await runtime.dispatch(refresh().options(queue="urgent")) == tomorrow
        final = await ended(tomorrow)
    assert (final.status, final.queue, doors.started) == ("completed", "urgent", ["refresh"])


async def test_a_call_for_tomorrow_does_not_put_off_an_equal_one_for_now(client, db):
    doors.open("refresh")
    now = await client.dispatch(refresh())
    assert await client.dispatch(refresh().options(delay=DAY, queue="nightly")) == now
    async with Runtime(db, queues=["default"]):
        assert await result(now) == 1


@pytest.mark.parametrize("priorities", [(0, 9), (9, 0)], ids=str)
async def test_a_merged_call_has_the_higher_priority(client, db, priorities):
    doors.open("refresh", "other")
    other = await client.dispatch(visit("other").options(priority=5))
    for priority in priorities:
        await client.dispatch(refresh().options(priority=priority))
    async with Runtime(db, concurrency=1):
        await result(other)
    assert doors.started == ["refresh", "other"]


async def test_a_call_does_not_wait_out_the_backoff_of_an_equal_one(runtime):
    await reaches(await runtime.dispatch(refresh_or_fail()), status="pending", attempt=1)
    world["version"] = 2
    assert await result(await runtime.dispatch(refresh_or_fail())) == 2


async def test_a_call_does_not_expire_with_an_equal_one(db):
    doors.open("refresh")
    async with Runtime(db, clock=(clock := Clock())) as runtime:
        await runtime.pause("default")
        await runtime.dispatch(refresh().options(expires=60))
        patient = await runtime.dispatch(refresh())
        await clock.advance(120)
        await runtime.resume("default")
        assert await result(patient) == 1


async def test_a_call_is_not_held_with_an_equal_one_that_is_stopped(client, db):
    doors.open("refresh")
    await (await client.dispatch(refresh())).stop()
    handle = await client.dispatch(refresh())
    async with Runtime(db):
        assert await result(handle) == 1


@pytest.mark.parametrize("end", ["COMMIT", "ROLLBACK"])
async def test_a_call_in_a_transaction_has_a_run_after_the_commit(postgres, end):
    db = postgres.new_schema()
    postgres.sql("CREATE TABLE account AS SELECT 1 AS balance", db)
    async with Runtime(db, work=False) as client, asyncpg.create_pool(db, min_size=1) as pool:
        pending = await client.dispatch(read_balance(db))
        async with pool.acquire() as connection:
            await connection.execute("BEGIN; UPDATE account SET balance = 2")
            handle = await client.dispatch(read_balance(db), connection=connection)
            async with Runtime(db):
                await asyncio.sleep(0.3)  # the pending call may run meanwhile, or be held back
                await connection.execute(end)
                if end == "COMMIT":
                    assert await result(handle) == 2
                else:
                    assert await result(pending) == 1
                    assert len(await listed(client.find())) == 1
