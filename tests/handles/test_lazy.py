import asyncio
import tracemalloc

import pytest

from asyncjobs import (
    PREVIOUS,
    InvalidArguments,
    InvalidPlan,
    JobFailed,
    KeyConflict,
    batch,
    chain,
    current,
    job,
)

from ..support.waiting import listed
from .jobs import latches, note, ran, square
from .rows import comes_down_to, rows


@pytest.fixture
def small_chunks(monkeypatch):
    """Ten plans a chunk, so that a few dozen take the way of a few thousand."""
    monkeypatch.setattr("asyncjobs._client.staging.CHUNK_WEIGHT", 10)


def squares(count):
    return (square(n) for n in range(count))


async def slowly(count, latch=None):
    try:
        for n in range(count):
            yield square(n)
        if latch:
            latches["read"].set()
            await latches[latch].wait()
    finally:
        ran.append("closed")


@job(retries=1, backoff=0)
async def fans_out(count: int, fail_times: int = 0):
    def members():
        yield from squares(count)
        if current().attempt <= fail_times:
            raise OSError("the source broke")

    return batch(members())


@job
def fans_out_from_a_thread(count: int):
    return batch(squares(count))


@job
async def total(numbers: list[int]) -> int:
    return sum(numbers)


async def test_a_lazy_batch_of_several_chunks_gives_its_results_in_order(runtime):
    assert await runtime.run(batch(squares(2100))) == [n * n for n in range(2100)]


@pytest.mark.usefixtures("small_chunks")
async def test_lazy_batches_of_any_length_and_kind_nest_anywhere(runtime):
    sizes = [0, 1, 9, 10, 11, 20, 35]
    plan = batch(
        (
            batch(batch(slowly(size) if size % 2 else squares(size)) for size in sizes),
            chain(square(2), batch(square(PREVIOUS) for _ in range(25)), total(PREVIOUS)),
            square(1).finally_(batch(note("end") for _ in range(25))),
            batch(squares(25), concurrency=2).then(note("then")),
        )
    )
    handle = await runtime.dispatch(plan)
    expected = [[n * n for n in range(size)] for size in [*sizes, 25]]
    assert await handle == (expected[:-1], 400, 1, expected[-1])
    assert (await handle.snapshot()).total == sum(sizes) + 27 + 1 + 25
    assert (ran.count("end"), ran.count("then")) == (25, 1)


@pytest.mark.usefixtures("small_chunks")
async def test_nothing_shows_or_runs_while_it_is_read_and_other_work_goes_on(runtime, client):
    dispatching = asyncio.create_task(client.dispatch(batch(slowly(35, "go"))))
    await latches["read"].wait()
    assert await listed(runtime.find()) == []
    await runtime.drain()
    assert await runtime.run(square(2)) == 4
    latches["go"].set()
    assert len(await (await dispatching)) == 35


@pytest.mark.usefixtures("small_chunks")
async def test_a_source_that_fails_or_a_cancel_midway_leaves_nothing(client):
    def ending_in(last):
        try:
            yield batch(squares(25))
            yield from squares(25)
            yield last()
            yield square(0)
        finally:
            ran.append("closed")

    for error, last in [
        (ZeroDivisionError, lambda: 1 / 0),
        (InvalidArguments, lambda: square("two")),
        (InvalidPlan, lambda: square(PREVIOUS)),
        (TypeError, lambda: "no plan"),
    ]:
        source = ending_in(last)
        with pytest.raises(error):
            await client.dispatch(batch(source), key="k")
        assert ran.pop() == "closed"

    dispatching = asyncio.create_task(client.dispatch_many([square(1), batch(slowly(35, "never"))]))
    await latches["read"].wait()
    dispatching.cancel()
    await asyncio.wait([dispatching])
    assert ran == ["closed"] and await listed(client.find()) == []
    await comes_down_to(client, 0)
    await client.dispatch(square(1), key="k")


@pytest.mark.usefixtures("small_chunks")
async def test_it_is_read_once_and_only_compared_if_its_key_is_stored(client):
    plan = batch(squares(25))
    assert plan == plan != batch(squares(25))
    racing = [client.dispatch(each, key="k") for each in (plan, batch(squares(25)))]
    [handle] = set(await asyncio.gather(*racing))
    await comes_down_to(client, 26)
    with pytest.raises(InvalidPlan, match="only once"):
        await client.dispatch(plan.options(priority=1))

    assert await client.dispatch(batch(squares(25)), key="k") == handle
    for other in (batch(squares(24)), batch(squares(25), name="other")):
        with pytest.raises(KeyConflict):
            await client.dispatch(other, key="k")
    assert await rows(client) == 26


@pytest.mark.usefixtures("small_chunks")
async def test_a_job_can_return_one_and_its_source_failing_is_the_jobs_failure(runtime):
    expected = [n * n for n in range(25)]
    assert await runtime.run(fans_out_from_a_thread(25)) == expected
    assert await runtime.run(fans_out(25, fail_times=1)) == expected
    with pytest.raises(JobFailed, match="the source broke"):
        await runtime.run(fans_out(25, fail_times=2))
    await comes_down_to(runtime, 27 + 27 + 1)


@pytest.mark.usefixtures("small_chunks")
async def test_it_is_read_in_bounded_memory_while_the_loop_turns(client):
    turns = 0

    async def turn():
        nonlocal turns
        while True:
            await asyncio.sleep(0)
            turns += 1

    def large():
        for n in range(100):
            ran.append(turns)
            yield batch(iter([note(f"{n:100000}")]))

    turning = asyncio.create_task(turn())
    tracemalloc.start()
    try:
        await client.dispatch(batch(large()))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        turning.cancel()
    assert peak < 100 * 100_000 / 2 and len(set(ran)) > 10
