"""Tenants, order and debounce with many keys, and many jobs held back by limits and rates."""

import asyncio
import statistics

from asyncjobs import Debounce, Rate, Runtime

from . import jobs
from .harness import cpu_seconds, dispatch_all, idle_worker, size, workers
from .jobs import a_call, ordinary
from .orders import Order, an_order, total
from .tables import Row

TITLE = "Sharing capacity"

_KEYS = size(100_000)

_finished = asyncio.Queue()


@ordinary()
async def noted(order: Order, key: int) -> float:
    await asyncio.sleep(0)
    _finished.put_nowait(key)
    return total(order)


in_order = ordinary(name="in order", ordered="key")(noted.fn)
debounced = ordinary(name="debounced", debounce=Debounce(0.001, key="key"))(noted.fn)
hourly = ordinary(name="hourly", rate=Rate(1, 3600, key="key"))(noted.fn)


def _of_a_tenant(number, key):
    return noted(an_order(number), key).options(tenant=f"tenant {key}")


def _in_order(number, key):
    return in_order(an_order(number), key)


def rows(store):
    for what, plan, sample in [("tenant", _of_a_tenant, 10_000), ("ordered key", _in_order, 2000)]:
        one = store.measure(cost, plan, 1, size(sample), size(sample))
        many = store.measure(cost, plan, _KEYS, _KEYS, size(10_000))
        yield from _compared(what, one, many)
    yield from _compared("debounced key", *store.measure(debounce_costs))
    yield from store.measure(held_back)


def _compared(what, one, many):
    yield Row(f"CPU for each job, with one {what}", one, " µs")
    yield Row(f"With {_KEYS:,} {what}s, against that", many / one, "x", "1.5x")


async def cost(db, plan, keys, stored, run):
    """Microseconds to dispatch a job and to run it, from the first `run` of those `stored`."""

    async def run_some():
        async with Runtime(db):
            for _ in range(run):
                await _finished.get()

    async with Runtime(db, work=False) as client:
        dispatching = await cpu_seconds(
            dispatch_all(client, (plan(number, number % keys) for number in range(stored)))
        )
    running = await cpu_seconds(run_some())
    return 1e6 * (dispatching / stored + running / (run + _finished.qsize()))


async def debounce_costs(db):
    """One key's calls are merged, so on both sides each call is run before the next is made."""
    count = size(300)

    async def in_a_row(keys):
        for key in keys:
            await runtime.run(debounced(an_order(key), key))

    async with Runtime(db, queues=["default"]) as runtime:
        await in_a_row([-1] * 3)
        one = await cpu_seconds(in_a_row([-1] * count))
        others = (debounced(an_order(key), key).options(queue="unserved") for key in range(_KEYS))
        await dispatch_all(runtime, others)
        await in_a_row([-1] * 3)  # their delays have passed by now
        many = await cpu_seconds(in_a_row(range(_KEYS, _KEYS + count)))
    return 1e6 * one / count, 1e6 * many / count


async def held_back(db):
    """Ten jobs wait behind each key's first: for half of the keys at a limit, else at a rate."""
    keys = _KEYS // 20
    async with Runtime(db, work=False) as client:
        with workers(db, "sharing", concurrency=keys + 100):
            numbers = range(11 * keys)
            await dispatch_all(client, (jobs.limited(an_order(n), n % keys, 3600) for n in numbers))
            await dispatch_all(client, (hourly(an_order(n), n % keys) for n in numbers))
            while True:
                queue = (await client.stats()).queues["default"]
                if (queue.blocked, queue.ready, queue.running) == (_KEYS, 0, keys):
                    break
                await asyncio.sleep(0.2)
            waits = []
            for number in range(size(50, quick=5)):
                await asyncio.sleep(0.02)
                final = await (await client.dispatch(a_call(number))).wait()
                waits.append(1000 * (final.started_at - final.created_at).total_seconds())
            beside = await idle_worker(db)
    label = f"An unrelated job's wait beside {_KEYS:,} held back by limits and rates, median"
    return [
        Row(label, statistics.median(waits), " ms"),
        Row(f"The same, the slowest of {len(waits)}", max(waits), " ms"),
        Row("An idle worker beside them, of a core", beside.percent, "%"),
    ]
