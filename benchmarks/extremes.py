"""Millions that are run to their end, cancelled or delayed. These take too long for every run."""

import asyncio
import resource
import time

from asyncjobs import Runtime, batch

from . import interfaces, jobs
from .harness import dispatch_all, in_background, run_all, seconds, size, spawn
from .jobs import a_call
from .tables import Row

TITLE = "Millions, to the end"

_COUNT = size(1_000_000, quick=2000)


def rows(store):
    for measurement in (lazy_batch, cancel, history):
        yield from store.measure(measurement)


def _chains(count):
    return batch(jobs.a_chain(number, steps=2) for number in range(count))


async def lazy_batch(db):
    """Dispatched and run by one process, from the first member read to the end."""
    found = []
    async with Runtime(db) as runtime:
        for count in (_COUNT // 10, _COUNT):
            began = time.perf_counter()
            final = await (await runtime.dispatch(_chains(count))).wait()
            assert final.completed == 2 * count
            rate = 2 * count / (time.perf_counter() - began)
            found.append(Row(f"The jobs of a lazy batch of {count:,} chains of two", rate, "/s"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return [*found, Row("Its peak memory", peak, " MB")]


async def cancel(db):
    """Another process dispatches throughout: while the batch is written, runs and is cancelled."""
    longest = spawn.Value("d", 0.0, lock=False)
    async with Runtime(db) as runtime:
        with in_background(_keep_dispatching, db, longest):
            handle = await runtime.dispatch(_chains(_COUNT))
            await asyncio.sleep(size(5, quick=0))
            took = await seconds(handle.cancel())
            await handle.wait()
    return [
        Row("Cancelling it while it runs", 1000 * took, " ms"),
        Row("The longest dispatch by another process meanwhile", 1000 * longest.value, " ms"),
    ]


async def _keep_dispatching(db, longest, begin):
    async with Runtime(db, work=False) as client:
        begin()
        while True:
            took = await seconds(client.dispatch(a_call(0).options(delay=3600)))
            longest.value = max(longest.value, took)
            await asyncio.sleep(0.02)


async def history(db):
    """The rate as the store fills up, and at its fullest the pages and commands."""

    async def rate(label):
        count = size(50_000)
        return Row(label, count / await seconds(run_all(runtime, map(a_call, range(count)))), "/s")

    async with Runtime(db) as runtime:
        found = [await rate("Ordinary jobs, in an empty store")]
        large = await runtime.dispatch(batch(map(a_call, range(_COUNT // 2))))
        await run_all(runtime, map(a_call, range(_COUNT // 2)))
        found.append(await rate(f"with {_COUNT:,} finished"))
        await dispatch_all(runtime, (a_call(n).options(delay=86_400) for n in range(_COUNT)))
        found.append(await rate(f"and {_COUNT:,} delayed"))
        return found + await interfaces.pages_and_commands(runtime, db, large.id)
