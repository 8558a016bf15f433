"""With its default settings."""

import asyncio
import contextlib

from asyncjobs import PREVIOUS, Runtime, batch, chain

from ..jobs import a_call, a_chain, count, ordinary
from ..orders import TOTAL, Order, an_order, total
from ..workflows import add_fees, check_out

_on_job = []


@ordinary()
async def counted(order: Order) -> float:
    _on_job[0]()
    await asyncio.sleep(0)
    return total(order)


@ordinary()
def counted_in_a_thread(order: Order) -> float:
    _on_job[0]()
    return total(order)


class Client:
    def __init__(self, runtime, db):
        self._runtime, self._never_started = runtime, Runtime(db)

    async def add(self, number):
        await self._runtime.dispatch(a_call(number))

    def add_blocking(self, number):
        self._never_started.dispatch_sync(a_call(number))

    async def add_many(self, numbers):
        await self._runtime.dispatch_many([counted(an_order(number)) for number in numbers])

    async def add_many_for_threads(self, numbers):
        await self._runtime.dispatch_many([counted_in_a_thread(an_order(n)) for n in numbers])

    async def is_busy(self):
        return await anext(self._runtime.find(status=["pending", "running"]), None) is not None

    async def call(self, number):
        return await self._runtime.run(a_call(number))

    async def fan_in(self, size):
        return await self._gather([a_call(number) for number in range(size)])

    async def pipelines(self, size):
        return await self._gather([a_chain(number) for number in range(size)])

    async def steps(self, size):
        return await self._runtime.run(a_chain(0, size)) - TOTAL + 1

    async def workflow_steps(self, size):
        return await self._runtime.run(add_fees(size))

    async def workflows(self, size):
        return await self._gather([check_out(an_order(number)) for number in range(size)])

    async def _gather(self, plans):
        return await self._runtime.run(chain(batch(plans), count(PREVIOUS)))


@contextlib.asynccontextmanager
async def client(db):
    async with Runtime(db, work=False) as runtime:
        yield Client(runtime, db)


async def work(db, on_job, begin):
    _on_job.append(on_job)
    runtime = Runtime(db)
    begin()
    async with runtime:
        await asyncio.Event().wait()
