"""Each workload returns how many of its units go by in a second. The worker is another process."""

import asyncio
import contextlib
import importlib
import itertools
import random
import statistics
import time

from ..harness import in_background, seconds, size, spawn
from ..orders import TOTAL


async def measure(db, workload, system):
    """`worker(count)` runs one, and gives an event that is set when that many jobs have started."""
    module = f"{__package__}.with_{system}"

    @contextlib.contextmanager
    def worker(count=0):
        reached = spawn.Event()
        with in_background(_work, module, db, count, reached):
            yield reached

    async with importlib.import_module(module).client(db) as client:
        return await workload(client, worker)


def _work(module, db, count, reached, begin):
    started = itertools.count(1)

    def on_job():
        if next(started) == count:
            reached.set()

    return importlib.import_module(module).work(db, on_job, begin)


async def _in_thousands(add_many, count):
    for first in range(0, count, 1000):
        await add_many(range(first, min(count, first + 1000)))


async def _in_a_row(client, count):
    for number in range(count):
        await client.add(number)


async def _drain(client, worker, count):
    with worker(count) as reached:
        began = time.perf_counter()
        assert await asyncio.to_thread(reached.wait, 120)  # so the store is not polled until then
        while await client.is_busy():
            await asyncio.sleep(0.002)
        return count / (time.perf_counter() - began)


async def _run(worker, run, count, units_in_each=1):
    """Dispatching is part of the time. `run(count)` returns how many results it has seen."""
    with worker():
        await run(2)
        began = time.perf_counter()
        assert await run(count) == count
        return units_in_each * count / (time.perf_counter() - began)


async def drain(client, worker):
    await _in_thousands(client.add_many, size(20_000))
    return await _drain(client, worker, size(20_000))


async def drain_threads(client, worker):
    await _in_thousands(client.add_many_for_threads, size(5000))
    return await _drain(client, worker, size(5000))


async def fan_in(client, worker):
    return await _run(worker, client.fan_in, size(2000))


async def pipelines(client, worker):
    return await _run(worker, client.pipelines, size(1000), 3)


async def steps(client, worker):
    return await _run(worker, client.steps, size(200))


async def workflow_steps(client, worker):
    return await _run(worker, client.workflow_steps, size(200))


async def workflows(client, worker):
    return await _run(worker, client.workflows, size(500), 3)


async def round_trip(client, worker):
    with worker():
        assert await client.call(0) == TOTAL
        times = []
        for number in range(size(80)):
            await asyncio.sleep(random.uniform(0.005, 0.015))  # the worker falls idle
            times.append(await seconds(client.call(number)))
        return 1 / statistics.median(times)


async def bulk(client, worker):
    await client.add(0)
    return size(20_000) / await seconds(_in_thousands(client.add_many, size(20_000)))


async def crowd(client, worker):
    await client.add(0)
    tasks = [_in_a_row(client, size(50)) for _ in range(100)]
    return 100 * size(50) / await seconds(asyncio.gather(*tasks))


async def in_a_row(client, worker):
    await client.add(0)
    return size(2000) / await seconds(_in_a_row(client, size(2000)))


async def blocking(client, worker):
    def in_a_thread(count):
        client.add_blocking(0)
        began = time.perf_counter()
        for number in range(count):
            client.add_blocking(number)
        return count / (time.perf_counter() - began)

    return await asyncio.to_thread(in_a_thread, size(2000))
