"""Every group, page and buffer is bounded in bytes as well as in count; so are jobs in flight."""

import asyncio

import pytest

from asyncjobs import Runtime, batch, chain, current, job

from ..controls.doors import doors
from ..crashes.tools import echo
from ..support.scripts import finished
from ..support.traffic import metered
from ..support.waiting import deadline, ended, result, until
from .tools import MB, Gauge, memory_below

# Each value is far below the limit on one, and together they are twice what a group may be.
COUNT, SIZE, LARGEST_GROUP = 50, 1 * MB, 25 * MB


def large(number):
    """Each is different, since equal values may be sent only once."""
    return str(number).ljust(SIZE)


@job
async def export(number: int) -> str:
    await doors.visit("export")
    return large(number)


@job
async def export_in_steps(number: int) -> None:
    await doors.visit("export")
    await current().save_checkpoint(large(number))


@job
async def measure(text: str) -> int:
    return len(text)


@pytest.mark.parametrize("function", [export, export_in_steps])
async def test_large_results_and_checkpoints_are_stored_in_bounded_groups(postgres, function):
    async with (
        metered(postgres.new_schema(), LARGEST_GROUP) as traffic,
        Runtime(traffic.db, shutdown_timeout=0, cancel_timeout=0.1) as runtime,
    ):
        handle = await runtime.dispatch(batch([function(n) for n in range(COUNT)]))
        await until(lambda: len(doors.started) == COUNT)
        doors.open("export")
        assert (await ended(handle)).completed == len(doors.started) == COUNT
        if function is export:
            with memory_below(1.5 * LARGEST_GROUP):
                assert [len(each) async for each in handle.results()] == [SIZE] * COUNT


LIST = """
import runpy, sys, tracemalloc
import asyncjobs, asyncpg, rich.table, typer
tracemalloc.start()
try:
    runpy.run_module("asyncjobs", run_name="__main__")
finally:
    print(tracemalloc.get_traced_memory()[1], file=sys.stderr)
"""


async def test_large_arguments_are_stored_listed_and_claimed_in_bounded_groups(db):
    async with metered(db, LARGEST_GROUP) as traffic, Runtime(traffic.db, work=False) as client:
        # Quick jobs in front teach the worker to claim far ahead.
        await client.dispatch_many([measure("")] * 500)
        async with deadline(client.stats):
            handles = await asyncio.gather(
                *(client.dispatch(measure(large(n))) for n in range(COUNT))
            )
        last = handles[-1].id

    async with Runtime(db, work=False) as client:
        with memory_below(1.5 * LARGEST_GROUP):
            assert sum([len(each.args["text"]) async for each in client.find()]) == COUNT * SIZE

    listing = await finished("-c", LIST, "list", "--db", db, "--limit", COUNT)
    assert listing.status == 0 and last in listing.out
    assert int(listing.err.split()[-1]) < 1.5 * LARGEST_GROUP

    with memory_below(1.5 * LARGEST_GROUP):
        async with Runtime(db, concurrency=2) as runtime:
            assert await result(await runtime.get(last)) == SIZE


async def test_a_lazy_batch_of_large_members_is_stored_in_bounded_groups(postgres):
    db = postgres.new_schema()
    async with metered(db, LARGEST_GROUP) as traffic, Runtime(traffic.db, work=False) as client:
        async with deadline(client.stats):
            handle = await client.dispatch(batch(measure(large(n)) for n in range(COUNT)))
        assert (await handle.snapshot()).total == COUNT


async def test_add_reads_a_long_async_iterable_in_bounded_memory(client):
    async def members():
        for number in range(8000):
            yield measure(f"{number:3000}")

    handle = await client.dispatch(batch([echo(0)]))
    with memory_below(20 * MB):
        await handle.add(members())
    assert (await handle.snapshot()).total == 8001


async def test_the_history_of_a_large_batch_is_read_a_page_at_a_time(runtime):
    handle = await runtime.dispatch(batch(echo(number) for number in range(5000)))
    await ended(handle)
    with memory_below(4 * MB):
        assert sum([entry.status == "completed" async for entry in handle.history()]) == 5000


# Jobs that await jobs.

CONCURRENCY, POOL = 20, 30
shared = {}


@job
async def child(number: int) -> int:
    async with shared["pool"]:
        return number


@job
async def go_between(number: int) -> int:
    return await current().runtime.run(child(number))


AWAITED = {
    "a job": child,
    "a chain": lambda number: chain(echo(0), batch([echo(0)] * 2), child(number)),
    "a job that awaits a job": go_between,
}


@job
async def parent(number: int, awaited: str) -> int:
    with shared["parents"]:
        async with shared["pool"]:
            return await (await current().runtime.dispatch(AWAITED[awaited](number)))


@pytest.mark.parametrize("awaited", AWAITED)
async def test_a_lent_slot_goes_to_the_work_that_is_awaited(db, awaited):
    shared.update(pool=asyncio.Semaphore(POOL), parents=Gauge())
    async with Runtime(db, concurrency=CONCURRENCY, shutdown_timeout=0) as runtime:
        handle = await runtime.dispatch(batch([parent(n, awaited) for n in range(150)]))
        async with deadline(lambda: shared):
            assert await handle == list(range(150))
    assert shared["parents"].peak < POOL
