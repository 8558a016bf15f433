"""Outcomes that are stored in one transaction. Each job must end as it would have by itself."""

import asyncio
from dataclasses import replace

import pytest

from asyncjobs import NotFound, Runtime, current, job

from ..support.waiting import listed, until

COUNT = 60


class Line:
    """Lets all the jobs go in one turn of the loop, so that their outcomes are stored together."""

    def __init__(self):
        self.waiting, self.go = 0, asyncio.Event()

    async def wait(self):
        self.waiting += 1
        await self.go.wait()


lines = []


@pytest.fixture
def line():
    lines[:] = [Line()]
    return lines[0]


@job(retries=1, backoff=0)
async def double(number: int, fails_first: bool = False) -> int:
    if fails_first and current().attempt == 1:
        raise ValueError
    await lines[0].wait()
    return 2 * number


@job(queue="words", priority=3)
async def spell(number: int) -> str:
    await lines[0].wait()
    return str(number)


def mixed():
    return [(double if number % 3 else spell)(number) for number in range(COUNT)]


RESULTS = [2 * number if number % 3 else str(number) for number in range(COUNT)]


async def test_each_keeps_its_own_name_queue_arguments_and_result(runtime, line):
    handles = await runtime.dispatch_many(mixed())
    await until(lambda: line.waiting == COUNT)
    line.go.set()
    assert await asyncio.gather(*handles) == RESULTS

    def without_identity(snapshot):
        assert snapshot.created_at <= snapshot.started_at <= snapshot.finished_at
        times = dict.fromkeys(["created_at", "run_at", "started_at", "finished_at"])
        return replace(snapshot, id="", **times)

    for handle, plan in zip(handles, mixed(), strict=True):
        alone = await (await runtime.dispatch(plan)).wait()
        assert without_identity(await handle.snapshot()) == without_identity(alone)


@pytest.mark.parametrize("odd", [0, 31], ids=["the first", "a later one"])
async def test_one_that_is_deleted_meanwhile_stays_deleted(db, client, line, odd):
    async with Runtime(db) as runtime:
        handles = await client.dispatch_many(mixed())
        await until(lambda: line.waiting == COUNT)
        runtime._session.worker.check_claims = lambda: None  # the word is slow to arrive
        await handles[odd].delete(force=True)
        line.go.set()
        await runtime.drain()
    with pytest.raises(NotFound):
        await handles.pop(odd)
    assert await asyncio.gather(*handles) == RESULTS[:odd] + RESULTS[odd + 1 :]


@pytest.mark.parametrize("odd", [0, 31], ids=["the first", "a later one"])
async def test_one_that_is_stopped_meanwhile_changes_nothing_for_the_rest(runtime, line, odd):
    handles = await runtime.dispatch_many(mixed())
    await until(lambda: line.waiting == COUNT)
    await handles[odd].stop()
    line.go.set()
    assert await asyncio.gather(*handles) == RESULTS
    assert len(await listed(runtime.find(status="completed"))) == COUNT


async def test_those_that_were_retried_keep_their_past(runtime, line):
    handles = await runtime.dispatch_many([double(n, n % 10 == 0) for n in range(COUNT)])
    await until(lambda: line.waiting == COUNT)
    line.go.set()
    for number, handle in enumerate(handles):
        past = ["failed"] * (number % 10 == 0)
        assert await handle == 2 * number
        assert [entry.status for entry in await handle.history()] == [*past, "completed"]
