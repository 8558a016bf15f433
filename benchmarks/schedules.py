"""Stored schedules: many that are not due, and many that fall due together."""

import asyncio
import statistics
import time
from datetime import UTC, datetime, timedelta

from asyncjobs import Runtime
from asyncjobs.testing import Clock

from . import jobs
from .harness import apart, idle, seconds, size
from .orders import an_order
from .tables import Row

TITLE = "Stored schedules"


def rows(store):
    stored, due = size(100_000), size(10_000)
    with store.fresh() as db:
        start, cost = apart(start_and_idle, db)
        yield Row("A worker's start and first job, with none stored", start, " ms")
        yield Row("Its share of a core when idle", cost.percent, "%")
        yield Row("Setting schedules, 500 at a time", apart(set_many, db, stored, due), "/s")
        took = apart(fire, db, due)
        start, cost = apart(start_and_idle, db)
        yield Row(f"A worker's start and first job, with {stored:,}", start, " ms", "no slower")
        yield Row("Its share of a core when idle beside them", cost.percent, "%", "no more")
        yield Row(f"Dispatching {due:,} of them that are due together", took, " s", "5 s")


async def start_and_idle(db):
    times = []
    for number in range(5):
        began = time.perf_counter()
        async with Runtime(db) as runtime:
            await runtime.run(jobs.a_call(number))
            times.append(1000 * (time.perf_counter() - began))
    async with Runtime(db):
        return statistics.median(times), await idle()


async def set_many(db, count, due):
    """Set as if yesterday, so that the daily ones are due when a worker starts."""
    now = datetime.now(UTC)
    daily = f"0 {(now.hour + 12) % 24} * * *"

    async def set_some(first):
        for number in range(first, count, 500):
            when = daily if number % (count // due) == 0 else timedelta(days=30)
            plan = jobs.start_time(an_order(number))
            await client.schedules.set(f"user {number}", when, plan)

    async with Runtime(db, work=False, clock=Clock(now - timedelta(days=1))) as client:
        return count / await seconds(asyncio.gather(*map(set_some, range(500))))


async def fire(db, due):
    """Seconds from the worker's start to the last dispatch. It runs the jobs meanwhile."""
    began = datetime.now(UTC)
    async with Runtime(db) as runtime:
        while min(each.next_run for each in (await runtime.stats()).schedules) < began:
            await asyncio.sleep(0.25)
        await runtime.drain()
        runs = [run.created_at async for run in runtime.find(name=jobs.start_time)]
    assert len(runs) == due
    return (max(runs) - began).total_seconds()
