"""A million of something, which must cost the rest nothing."""

import asyncio
import itertools
import statistics
import time

from asyncjobs import PREVIOUS, Runtime, batch, chain

from . import interfaces, jobs
from .harness import (
    cpu_share,
    dispatch_all,
    in_background,
    peak_megabytes,
    seconds,
    serve,
)

MILLION = 1_000_000


def _chains(count):
    return batch(chain(jobs.plus_one(n), jobs.plus_one(PREVIOUS)) for n in range(count))


async def lazy_batch(db):
    """Dispatched and run by one process, from the first member read to the end."""
    rows = []
    async with Runtime(db) as runtime:
        for count in (MILLION // 10, MILLION):
            began = time.perf_counter()
            final = await (await runtime.dispatch(_chains(count))).wait()
            assert final.completed == 2 * count
            rate = 2 * count / (time.perf_counter() - began)
            rows.append((f"A lazy batch of {count:,} chains of two, jobs/s", rate))
    return [*rows, ("Its peak memory, MB", peak_megabytes())]


async def cancel(db):
    """Another process dispatches throughout: while the batch is written, runs and is cancelled."""
    async with Runtime(db) as runtime:
        with in_background(_keep_dispatching, db):
            handle = await runtime.dispatch(_chains(MILLION))
            await asyncio.sleep(5)
            took = await seconds(handle.cancel())
            await handle.wait()
            longest = (await anext(runtime.find(tag="longest"))).args["seconds"]
    return [
        ("Cancelling a running batch of a million chains, ms", 1000 * took),
        ("The longest other dispatch meanwhile, ms", 1000 * longest),
    ]


async def _keep_dispatching(db, begin):
    async with Runtime(db, work=False) as client:
        begin()
        longest = 0.0
        while True:
            plan = jobs.sleep(longest).options(queue="unserved", delay=3600, tags="longest")
            longest = max(longest, await seconds(client.dispatch(plan)))
            await asyncio.sleep(0.02)


async def backlogs(db):
    """The rate of queued jobs as the store fills up; and at its fullest, the pages and commands."""
    rows = []
    async with Runtime(db, work=False) as client:

        async def rate(label):
            rates = []
            for _ in range(3):
                await dispatch_all(client, map(jobs.nothing, range(100_000)))
                async with Runtime(db, queues=["default"]) as worker:
                    rates.append(100_000 / await seconds(worker.drain()))
            rows.append((f"Queued jobs, {label}, jobs/s", statistics.median(rates)))

        start_up = interfaces.command_time("-m", "asyncjobs", "list", "--db", db)
        rows.append(("Start-up: `asyncjobs list` on an empty store, ms", start_up))
        await rate("in an empty store")
        async with Runtime(db) as worker:
            await dispatch_all(worker, map(jobs.nothing, range(MILLION)))
            await worker.drain()
        await rate("with a million finished")
        rows += await interfaces.with_a_running_batch(client, db, MILLION)
        await dispatch_all(client, itertools.repeat(jobs.nothing(0).options(delay=86_400), MILLION))
        await rate("and a million delayed")
        await dispatch_all(
            client, itertools.repeat(jobs.nothing(0).options(queue="other"), MILLION)
        )
        await rate("and a million on a queue that nobody serves")
    return rows


async def held_back(db):
    """Of 110,000 jobs over 10,000 keys, 100,000 wait: half at a limit, and half at a rate."""
    async with Runtime(db, work=False) as client:
        with in_background(serve, db, {"concurrency": 6000}) as [worker]:
            await dispatch_all(client, (jobs.limited(n % 5000, 3600) for n in range(55_000)))
            await dispatch_all(client, (jobs.hourly(n % 5000) for n in range(55_000)))
            while True:
                queue = (await client.stats()).queues["default"]
                if (queue.blocked, queue.ready, queue.running) == (100_000, 0, 5000):
                    break
                await asyncio.sleep(0.5)
            with in_background(serve, db, {}) as [idle_worker]:
                await asyncio.sleep(1)
                busy, idle = await asyncio.gather(
                    cpu_share(worker.pid, 10), cpu_share(idle_worker.pid, 10)
                )
            waits = []
            for number in range(50):
                await asyncio.sleep(0.1)
                final = await (await client.dispatch(jobs.nothing(number))).wait()
                waits.append((final.started_at - final.created_at).total_seconds())
    return [
        ("An unrelated job's wait beside 100,000, median ms", 1000 * statistics.median(waits)),
        ("The same, the slowest of 50, ms", 1000 * max(waits)),
        ("An idle worker beside them, % of a core", idle),
        ("The worker with the 5,000 sleeping jobs that hold the limits, % of a core", busy),
    ]
