"""Each workload returns how many of its units go by in a second. The worker is another process."""

import asyncio
import importlib
import random
import statistics
import time

from ..harness import in_background, seconds, spawn


class _Countdown:
    """Tells the client when the last job has started, so that it need not poll until then."""

    def __init__(self, count):
        self._left, self.reached = count, spawn.Event()

    def __call__(self):
        self._left -= 1
        if not self._left:
            self.reached.set()


async def measure(workload, module, db):
    system = importlib.import_module(f"{__package__}.{module}")
    async with system.client(db) as client:
        return await workload(client, lambda on_job: in_background(system.work, db, on_job))


async def _add_in_thousands(client, count):
    for first in range(0, count, 1000):
        await client.add_many(range(first, first + 1000))


async def _add_in_a_row(client, count):
    for number in range(count):
        await client.add(number)


async def drain(client, worker, count=20_000):
    await _add_in_thousands(client, count)
    countdown = _Countdown(count)
    with worker(countdown):
        began = time.perf_counter()
        await asyncio.to_thread(countdown.reached.wait)
        while await client.is_busy():
            await asyncio.sleep(0.002)
        return count / (time.perf_counter() - began)


async def fan_in(client, worker, count=2000):
    with worker(_Countdown(-1)):
        assert await client.gather(2) == 2
        return count / await seconds(client.gather(count))


async def steps(client, worker, count=200):
    with worker(_Countdown(-1)):
        assert await client.in_order(2) == 2
        return count / await seconds(client.in_order(count))


async def round_trip(client, worker, count=200):
    with worker(_Countdown(-1)):
        assert await client.call(1) == 2
        times = []
        for number in range(count):
            await asyncio.sleep(random.uniform(0.005, 0.015))  # the worker falls idle
            times.append(await seconds(client.call(number)))
        return 1 / statistics.median(times)


async def bulk(client, worker, count=20_000):
    await client.add(0)
    return count / await seconds(_add_in_thousands(client, count))


async def crowd(client, worker, count=10_000):
    await client.add(0)
    tasks = (_add_in_a_row(client, count // 100) for _ in range(100))
    return count / await seconds(asyncio.gather(*tasks))


async def in_a_row(client, worker, count=5000):
    await client.add(0)
    return count / await seconds(_add_in_a_row(client, count))
