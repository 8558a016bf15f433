"""huey with one thread, which is its fastest. It deletes a job before running it.

It polls: the worker each millisecond, and the client as often as is best for the workload.
"""

import contextlib

from huey import SqliteHuey, chord
from huey.contrib.asyncio import aget_result

from ..orders import TOTAL, order_fields, total_of_fields

_POLL, _POLL_IN_A_LONG_WAIT = 0.001, 0.005


class Client:
    def __init__(self, db, on_job=None):
        def price(fields):
            on_job()
            return total_of_fields(fields)

        self.huey = huey = SqliteHuey(filename=db, timeout=30, fsync=True)
        self._price = huey.task(name="price", retries=3)(price)
        self._add_fee = huey.task(name="add_fee", retries=3)(lambda amount: amount + 1)
        self._count = huey.task(name="count", retries=3)(lambda results: len(results))

    def add_blocking(self, number):
        return self._price(order_fields(number))

    async def add(self, number):
        self.add_blocking(number)

    async def add_many_for_threads(self, numbers):
        for number in numbers:  # it has no bulk call
            self.add_blocking(number)

    async def is_busy(self):
        return self.huey.pending_count() > 0

    async def call(self, number):
        return await aget_result(self.add_blocking(number), max_delay=_POLL)

    async def fan_in(self, size):
        members = [self._price.s(order_fields(number)) for number in range(size)]
        return await _result(self.huey.enqueue(chord(members, self._count.s())).callback)

    async def pipelines(self, size):
        ends = [self._enqueue_chain(number, 3) for number in range(size)]
        return len([await _result(end) for end in ends])

    async def steps(self, size):
        return await _result(self._enqueue_chain(0, size)) - TOTAL + 1

    def _enqueue_chain(self, number, steps):
        first = self._price.s(order_fields(number))
        for _ in range(steps - 1):
            first.then(self._add_fee)
        *_, last = self.huey.enqueue(first)
        return last


def _result(handle):
    return aget_result(handle, max_delay=_POLL_IN_A_LONG_WAIT)


@contextlib.asynccontextmanager
async def client(db):
    yield Client(db)


def work(db, on_job, begin):
    huey = Client(db, on_job).huey
    consumer = huey.create_consumer(workers=1, periodic=False, initial_delay=_POLL, max_delay=_POLL)
    begin()
    consumer.run()
