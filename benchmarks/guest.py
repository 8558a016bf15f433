"""What the runtime costs the program around it."""

import asyncio
import gc
import statistics
import time

import psutil

import asyncjobs
from asyncjobs import PREVIOUS, Runtime, batch, chain

from . import jobs
from .harness import cpu_share, dispatch_all, in_background, seconds, serve
from .interfaces import command_time


async def loop_delays(db):
    """How late a timer of 1 ms fires, while the runtime dispatches and runs at full speed."""
    delays, collections = [], []

    def time_collection(phase, info):
        now = 1000 * time.perf_counter()
        collections.append(now if phase == "start" else now - collections.pop())

    async def tick():
        while True:
            delays.append(1000 * await seconds(asyncio.sleep(0.001)) - 1)

    async with Runtime(db) as runtime:
        gc.collect()
        gc.callbacks.append(time_collection)
        ticking = asyncio.create_task(tick())
        await runtime.run(
            batch(chain(jobs.plus_one(n), jobs.plus_one(PREVIOUS)) for n in range(20_000))
        )
        await runtime.run(batch(map(jobs.yielding, range(30_000))))
        await dispatch_all(runtime, map(jobs.nothing, range(30_000)))
        await runtime.drain()
        ticking.cancel()
    return [
        ("The loop's delay under full load, median ms", statistics.median(delays)),
        ("The same, 99th percentile, ms", statistics.quantiles(delays, n=100)[-1]),
        ("The same, the longest, ms", max(delays)),
        ("The longest pause of Python's garbage collector meanwhile, ms", max(collections)),
    ]


async def idle(db):
    with in_background(serve, db, {}) as [worker]:
        await asyncio.sleep(1)
        share = await cpu_share(worker.pid, 10)
        memory = psutil.Process(worker.pid).memory_info().rss / 2**20
    return [("An idle worker, % of a core", share), ("An idle worker, MB", memory)]


def start_up():
    bare = command_time("-c", "pass")
    return [
        ("`import asyncjobs`, ms", command_time("-c", "import asyncjobs") - bare),
        ("`asyncjobs --help`, ms", command_time("-m", "asyncjobs", "--help")),
    ]


def scripts():
    async def bare(count):
        async with asyncio.TaskGroup() as tasks:
            for number in range(count):
                tasks.create_task(jobs.yielding.fn(number))

    def milliseconds(run):
        times = []
        for _ in range(5):
            began = time.perf_counter()
            run()
            times.append(1000 * (time.perf_counter() - began))
        return statistics.median(times)

    rows = []
    for count in (10, 10_000):
        plan = batch([jobs.yielding(number) for number in range(count)])
        ours = milliseconds(lambda: asyncjobs.run(plan, progress=False))  # noqa: B023
        theirs = milliseconds(lambda: asyncio.run(bare(count)))  # noqa: B023
        rows.append((f"`asyncjobs.run` in memory, {count:,} jobs, ms", ours))
        rows.append((f"A bare `asyncio.TaskGroup`, {count:,} tasks, ms", theirs))
    return rows
