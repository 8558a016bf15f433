"""huey polls, here each millisecond. It deletes a job before running it, so a crash loses it."""

import contextlib

from huey import SqliteHuey, chord
from huey.contrib.asyncio import aget_result

_POLL = 0.001


class Client:
    def __init__(self, db, on_job=None):
        self.huey = huey = SqliteHuey(filename=db, timeout=30, fsync=True)
        self._counted = huey.task(name="counted")(lambda number: on_job())
        self._plus_one = huey.task(name="plus_one")(lambda number: number + 1)
        self._length = huey.task(name="length")(lambda results: len(results))

    async def add(self, number):
        self._counted(number)

    async def add_many(self, numbers):
        for number in numbers:  # it has no bulk call
            self._counted(number)

    async def is_busy(self):
        return self.huey.pending_count() > 0

    async def call(self, number):
        return await _result(self._plus_one(number))

    async def gather(self, count):
        members = [self._counted.s(number) for number in range(count)]
        return await _result(self.huey.enqueue(chord(members, self._length.s())).callback)

    async def in_order(self, count):
        first = self._plus_one.s(0)
        for _ in range(count - 1):
            first.then(self._plus_one)
        *_, last = self.huey.enqueue(first)
        return await _result(last)


def _result(handle):
    return aget_result(handle, max_delay=_POLL)


@contextlib.asynccontextmanager
async def client(db):
    yield Client(db)


def work(db, on_job, begin):
    huey = Client(db, on_job).huey
    consumer = huey.create_consumer(workers=1, periodic=False, initial_delay=_POLL, max_delay=_POLL)
    begin()
    consumer.run()
