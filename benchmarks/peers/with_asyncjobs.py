import asyncio
import contextlib

from asyncjobs import PREVIOUS, Runtime, batch, chain, job

from ..jobs import length, plus_one

_on_job = []


@job
async def counted(number: int) -> None:
    _on_job[0]()


class Client:
    def __init__(self, runtime):
        self._runtime = runtime

    async def add(self, number):
        await self._runtime.dispatch(counted(number))

    async def add_many(self, numbers):
        await self._runtime.dispatch_many([counted(number) for number in numbers])

    async def is_busy(self):
        return await anext(self._runtime.find(status=["pending", "running"]), None) is not None

    async def call(self, number):
        return await self._runtime.run(plus_one(number))

    async def gather(self, count):
        members = batch([counted(number) for number in range(count)])
        return await self._runtime.run(chain(members, length(PREVIOUS)))

    async def in_order(self, count):
        steps = [plus_one(PREVIOUS) for _ in range(count - 1)]
        return await self._runtime.run(chain(plus_one(0), *steps))


@contextlib.asynccontextmanager
async def client(db):
    async with Runtime(db, work=False) as runtime:
        yield Client(runtime)


async def work(db, on_job, begin):
    _on_job.append(on_job)
    begin()
    async with Runtime(db):
        await asyncio.Event().wait()
