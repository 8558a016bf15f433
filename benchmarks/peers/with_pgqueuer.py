"""pgqueuer with its durable tables, a pool, and batches of 500. It stores no results."""

import asyncio
import contextlib
import json

import asyncpg
from pgqueuer import AsyncpgDriver, AsyncpgPoolDriver, Queries, QueueManager

from ..orders import order_fields, total_of_fields


class Client:
    """A lone task is quicker on a connection of its own, and many tasks on a pool."""

    def __init__(self, connection, pool):
        self._connection = connection
        self._alone = Queries(AsyncpgDriver(connection))
        self._pooled = Queries(AsyncpgPoolDriver(pool))
        self._adding = 0

    async def add(self, number):
        queries = self._pooled if self._adding else self._alone
        self._adding += 1
        await queries.enqueue("price", _payload(number))
        self._adding -= 1

    async def add_many(self, numbers):
        payloads = [_payload(number) for number in numbers]
        await self._alone.enqueue(["price"] * len(payloads), payloads, [0] * len(payloads))

    async def is_busy(self):
        return await self._connection.fetchval("SELECT EXISTS (SELECT FROM pgqueuer)")


def _payload(number):
    return json.dumps(order_fields(number)).encode()


@contextlib.asynccontextmanager
async def client(db):
    async with asyncpg.create_pool(db, min_size=11, max_size=11) as pool, pool.acquire() as own:
        await Queries(AsyncpgDriver(own)).install()
        yield Client(own, pool)


async def work(db, on_job, begin):
    async with asyncpg.create_pool(db, min_size=4, max_size=4) as pool:
        manager = QueueManager(Queries(AsyncpgPoolDriver(pool)))

        @manager.entrypoint("price")
        async def price(job):
            on_job()
            await asyncio.sleep(0)
            return total_of_fields(json.loads(job.payload))

        begin()
        await manager.run(batch_size=500)
