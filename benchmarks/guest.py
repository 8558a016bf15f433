"""What the runtime costs the program around it."""

import asyncio
import gc
import statistics
import time

import asyncjobs
from asyncjobs import Runtime, batch

from . import jobs
from .harness import apart, idle_worker, run_all, seconds, size
from .interfaces import command_time
from .jobs import a_call
from .orders import an_order
from .stores import SQLite
from .tables import Row

TITLE = "As a guest in a program"


def rows(store):
    yield from store.measure(loop_delays)
    cost = store.measure(idle_worker)
    yield Row("An idle worker, of a core", cost.percent, "%")
    yield Row("An idle worker's memory", cost.megabytes, " MB")
    if store.name == SQLite.name:
        importing = command_time("-c", "import asyncjobs") - command_time("-c", "pass")
        yield Row("`import asyncjobs`", importing, " ms")
        yield Row("`asyncjobs --help`", command_time("-m", "asyncjobs", "--help"), " ms")
        yield from apart(scripts)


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
        await runtime.run(batch(map(jobs.a_chain, range(size(5000)))))
        await runtime.run(batch(map(a_call, range(size(15_000)))))
        await run_all(runtime, map(a_call, range(size(15_000))))
        ticking.cancel()
    late = statistics.quantiles(delays, n=100, method="inclusive")
    return [
        Row("How late a timer fires under full load, median", late[49], " ms"),
        Row("The same, 99th percentile", late[98], " ms"),
        Row("The same, the longest", max(delays), " ms"),
        Row("The longest pause of Python's garbage collector meanwhile", max(collections), " ms"),
    ]


def scripts():
    def ours(count):
        asyncjobs.run(batch([a_call(number) for number in range(count)]), progress=False)

    async def in_a_task_group(count):
        async with asyncio.TaskGroup() as tasks:
            for number in range(count):
                tasks.create_task(jobs.price.fn(an_order(number)))

    def milliseconds(run, count):
        times = []
        for _ in range(3):
            began = time.perf_counter()
            run(count)
            times.append(1000 * (time.perf_counter() - began))
        return statistics.median(times)

    return [
        Row(label.format(count), milliseconds(run, count), " ms")
        for count in (10, size(10_000))
        for label, run in [
            ("`asyncjobs.run` in memory, {:,} jobs", ours),
            ("A bare `asyncio.TaskGroup`, {:,} tasks", lambda n: asyncio.run(in_a_task_group(n))),
        ]
    ]
