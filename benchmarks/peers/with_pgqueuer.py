"""pgqueuer with its durable tables, a pool, and batches of 500. It stores no results."""

import contextlib

import asyncpg
from pgqueuer import AsyncpgPoolDriver, Queries, QueueManager


class Client:
    def __init__(self, pool):
        self._pool, self.queries = pool, Queries(AsyncpgPoolDriver(pool))

    async def add(self, number):
        await self.queries.enqueue("counted", str(number).encode())

    async def add_many(self, numbers):
        payloads = [str(number).encode() for number in numbers]
        await self.queries.enqueue(["counted"] * len(payloads), payloads, [0] * len(payloads))

    async def is_busy(self):
        return await self._pool.fetchval("SELECT EXISTS (SELECT FROM pgqueuer)")


@contextlib.asynccontextmanager
async def client(db):
    async with asyncpg.create_pool(db, min_size=10, max_size=10) as pool:
        await Client(pool).queries.install()
        yield Client(pool)


async def work(db, on_job, begin):
    async with asyncpg.create_pool(db, min_size=4, max_size=4) as pool:
        manager = QueueManager(Client(pool).queries)

        @manager.entrypoint("counted")
        async def counted(job):
            int(job.payload)
            on_job()

        begin()
        await manager.run(batch_size=500)
