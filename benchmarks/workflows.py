"""Workflows: long ones, many side by side, and many that wait."""

import asyncio
import itertools
import statistics
import time

from asyncjobs import Runtime, Signal, batch, workflow

from . import jobs
from .harness import apart, dispatch_all, idle, require_no_failure, seconds, size, workers
from .orders import TOTAL, Order, an_order
from .tables import Row

TITLE = "Workflows"

approval = Signal("approval", bool)


@workflow
async def check_out(order: Order) -> float:
    return await jobs.add_fee(await jobs.add_fee(await jobs.price(order)))


@workflow
async def add_fees(steps: int) -> float:
    amount = 0.0
    for _ in range(steps):
        amount = await jobs.add_fee(amount)
    return amount


@workflow
async def time_steps(steps: int) -> list[float]:
    return [await jobs.start_time(an_order(number)) for number in range(steps)]


@workflow
async def once_approved(order: Order) -> float:
    await approval.wait()
    return await jobs.start_time(order)


def rows(store):
    steps, waiting = size(10_000), size(100_000)
    alone, among_three = (store.measure(one_long, steps, count) for count in (1, 3))
    yield Row("Steps of many workflows of three", store.measure(side_by_side), "/s")
    yield Row(f"Steps of one workflow of {steps:,}", 1 / statistics.mean(alone), "/s")
    yield Row("Its last steps' time, against its first", _late_against_early(alone), "x", "1x")
    yield Row("The same with three workers", _late_against_early(among_three), "x", "1x")
    with store.fresh() as db:
        apart(dispatch_waiting, db, waiting)
        cost = apart(run_until_all_wait, db)
        label = f"The worker that has brought {waiting:,} to wait for a signal"
        yield Row(label, cost.megabytes, " MB", "100 MB")
        yield Row("Its share of a core then", cost.percent, "%", "1%")
        delays = apart(signal_delays, db)
    label = "From `send` to the next step's start in another process, median"
    yield Row(label, 1000 * statistics.median(delays), " ms", "10 ms")
    yield Row(f"The same, the slowest of {len(delays)}", 1000 * max(delays), " ms")


def _late_against_early(gaps):
    """Means, so that a replay now and then would count."""
    window = len(gaps) // 20
    return statistics.mean(gaps[-window:]) / statistics.mean(gaps[10 : 10 + window])


async def one_long(db, steps, count):
    """The seconds from each step to the next."""
    async with Runtime(db, work=False) as client:
        with workers(db, "workflows", count):
            starts = await client.run(time_steps(steps))
    return [later - earlier for earlier, later in itertools.pairwise(starts)]


async def side_by_side(db):
    count = size(3000)
    async with Runtime(db) as runtime:
        assert await runtime.run(check_out(an_order(0))) == TOTAL + 2
        plan = batch(check_out(an_order(number)) for number in range(count))
        return 3 * count / await seconds(runtime.run(plan))


async def dispatch_waiting(db, count):
    async with Runtime(db, work=False) as client:
        await dispatch_all(client, (once_approved(an_order(n)) for n in range(count)))


async def run_until_all_wait(db):
    async with Runtime(db) as runtime:
        await runtime.drain()
        await require_no_failure(runtime)
        return await idle()


async def signal_delays(db):
    """The worker is new, so it has none of them in memory."""
    delays = []
    async with Runtime(db, work=False) as client:
        waiting = client.find()
        handles = [await client.get((await anext(waiting)).id) for _ in range(size(50, quick=5))]
        with workers(db, "workflows"):
            await client.run(jobs.a_call(0))
            for handle in handles:
                await asyncio.sleep(0.02)  # the worker falls idle
                sent = time.time()
                await handle.send(approval, True)
                delays.append(await handle - sent)
    return delays
