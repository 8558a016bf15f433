"""One tenant's million ready jobs, which must cost the rest nothing."""

import asyncio
import logging
import statistics

from asyncjobs import GiveUp, Runtime, batch

from . import interfaces, jobs
from .harness import dispatch_all, run_all, seconds, size, workers
from .jobs import a_call, ordinary
from .orders import Order, an_order
from .tables import Row

TITLE = "A million jobs"

_COUNT, _JOB_SECONDS = size(1_000_000, quick=10_000), 0.05


@ordinary()
async def refused(order: Order) -> float:
    raise GiveUp(f"card {order.number % 10} was refused")


def rows(store):
    return store.measure(beside_a_million)


def _of_the_large_tenant(plan):
    return plan.options(tenant="large", queue="shared")


async def beside_a_million(db):
    """Nine in ten are dispatched one by one, and the others as a batch."""

    def slow(count):
        return (jobs.slow(an_order(number), _JOB_SECONDS) for number in range(count))

    async def rate():
        async with Runtime(db, queues=["default"]) as worker:
            return size(20_000) / await seconds(run_all(worker, map(a_call, range(size(20_000)))))

    async with Runtime(db, work=False) as client:
        start_up = interfaces.start_up(db)
        found = [Row("Ordinary jobs, in an empty store", await rate(), "/s")]
        logging.disable(logging.ERROR)
        async with Runtime(db) as worker:
            await run_all(worker, (refused(an_order(n)) for n in range(size(1000))))
        large = await client.dispatch(_of_the_large_tenant(batch(slow(_COUNT // 10))))
        await dispatch_all(client, map(_of_the_large_tenant, slow(_COUNT - _COUNT // 10)))
        found.append(Row(f"Beside {_COUNT:,} on another queue", await rate(), "/s"))
        with workers(db, queues=["shared"], concurrency=10):
            waits = []
            for number in range(size(21, quick=4)):
                plan = a_call(number).options(tenant="small", queue="shared")
                final = await (await client.dispatch(plan)).wait()
                waits.append(1000 * (final.started_at - final.created_at).total_seconds())
                await asyncio.sleep(0.03)
            label = "Another tenant's wait on their queue, where each takes 50 ms, median"
            found.append(Row(label, statistics.median(waits[1:]), " ms", "one job's time"))
            found.append(Row(f"The same, the slowest of {len(waits) - 1}", max(waits[1:]), " ms"))
            found += await interfaces.pages_and_commands(client, db, large.id)
    return [*found, start_up]
