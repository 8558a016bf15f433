"""PostgreSQL behind a proxy that delays what passes, and counts round trips."""

import asyncio
import contextlib
import statistics
from urllib.parse import urlsplit

from asyncjobs import Runtime
from tests.stores.distance import Distance

from . import jobs
from .harness import apart, dispatch_all, run_all, seconds, size
from .jobs import a_call
from .orders import an_order
from .stores import Postgres
from .tables import Row

TITLE = "Over a network"

_FAR = 0.01  # each way: so far that the time spent computing hardly counts


def rows(store):
    if store.name != Postgres.name:
        return
    yield from store.measure(round_trips)
    with _at_a_distance(store, _FAR) as db:
        waited = apart(dispatch_beside_a_busy_worker, db) / (2000 * _FAR)
    yield Row("Round trips that a dispatch waits, on a busy worker's runtime", waited, goal="2")
    with _at_a_distance(store, 0.001) as db:
        label = "Jobs of 50 ms at concurrency 100, 1 ms each way, of a possible 2,000/s"
        yield Row(label, apart(rate_of_slow_jobs, db), "/s", "1,700/s")


@contextlib.contextmanager
def _at_a_distance(store, delay):
    """The proxy stays in this process, so that it shares no GIL with what is timed."""
    with store.fresh() as db, Distance(urlsplit(db).port, delay) as distance:
        yield distance.url(db)


async def round_trips(db):
    """On all of a runtime's connections, its chores included."""
    count = size(300, quick=30)

    async def for_each(work):
        await work()  # prepares the statements
        before = distance.round_trips
        await work()
        return (distance.round_trips - before) / count

    async def dispatch_in_a_row():
        for number in range(count):
            await client.dispatch(a_call(number).options(queue="unserved"))

    with Distance(urlsplit(db).port) as distance:
        async with Runtime(distance.url(db), work=False) as client:
            dispatch = await for_each(dispatch_in_a_row)
        async with Runtime(distance.url(db), queues=["default"]) as runtime:
            step = await for_each(lambda: runtime.run(jobs.a_chain(0, count)))
            in_turn = [jobs.limited(an_order(n), 0) for n in range(count)]
            limited = await for_each(lambda: run_all(runtime, in_turn))
    return [
        Row("Round trips for a dispatch", dispatch, goal="1"),
        Row("for a chain's step", step, goal="3"),
        Row("for a job under `Limit(1)`", limited, goal="4"),
    ]


async def dispatch_beside_a_busy_worker(db):
    async with Runtime(db) as runtime:
        await dispatch_all(
            runtime, (jobs.slow(an_order(n), 0.05) for n in range(size(10_000, 3000)))
        )
        times = []
        for number in range(size(31, quick=5)):
            await asyncio.sleep(0.013)  # so as not to fall in step with the worker
            times.append(await seconds(runtime.dispatch(a_call(number))))
        assert (await runtime.stats()).queues["default"].ready, "the worker ran out of work"
    return 1000 * statistics.median(times)


async def rate_of_slow_jobs(db):
    count = size(5000, quick=200)
    async with Runtime(db) as runtime:
        await run_all(runtime, (jobs.slow(an_order(n), 0.05) for n in range(200)))
        await runtime.pause("default")
        await dispatch_all(runtime, (jobs.slow(an_order(n), 0.05) for n in range(count)))
        await runtime.resume("default")
        return count / await seconds(runtime.drain())
