"""A report, a cancel or a key names one piece of work, and the same work across deploys."""

import asyncio
import threading
from collections import defaultdict
from dataclasses import dataclass

import pytest

from asyncjobs import (
    PREVIOUS,
    KeyConflict,
    NotFound,
    Runtime,
    StoreError,
    batch,
    chain,
    current,
    flow,
    job,
    step,
)

from ..controls.doors import doors
from ..crashes.tools import echo, sql
from ..support.failover import LaggingPostgres
from ..support.scripts import finished
from ..support.waiting import deadline, ended, listed, result, until
from .tools import change_row, logged, read_column, visit

# A failover that loses commits. The sequence goes back too, so new jobs get lost jobs' numbers.

COUNT = 60


class Generation:
    """The jobs from before the failover, or those from after it."""

    def __init__(self):
        self.may_end = threading.Event()
        self.started, self.ended, self.told_to_stop = set(), set(), set()


generations = defaultdict(Generation)


@job
def labelled(label: str, number: int) -> str:
    context, own = current(), generations[label]
    own.started.add(number)
    try:
        while not own.may_end.wait(0.05):
            if context.cancel_requested:
                own.told_to_stop.add(number)
        if label == "lost":
            context.progress(0.5, message="lost")
            context.save_checkpoint_sync("lost")
        elif context.attempt == 1:
            raise ValueError("again, to see the checkpoint")
        return f"{label} {number} {context.checkpoint}"
    finally:
        own.ended.add(number)


@job
def labelled_quietly(label: str, number: int) -> str:
    own = generations[label]
    own.started.add(number)
    own.may_end.wait()
    own.ended.add(number)
    return f"{label} {number} None"


@pytest.fixture(scope="module")
def lagging(postgres):  # which skips the test if PostgreSQL is not installed
    with LaggingPostgres() as server:
        yield server


@pytest.fixture
async def across_failover(lagging):
    """A function that starts jobs, loses them, and starts as many again on the same worker."""
    generations.clear()

    async def is_back():
        try:
            return await runtime.stats() and runtime.healthy
        except StoreError:
            return False

    async def start(function, label):
        calls = [function(label, n).options(retries=1, backoff=0) for n in range(COUNT)]
        handles, own = await runtime.dispatch_many(calls), generations[label]
        await until(lambda: len(own.started) == COUNT)
        return handles

    async def run(function):
        await asyncio.to_thread(lagging.let_standby_fall_behind)
        lost = await start(function, "lost")
        waiter = asyncio.ensure_future(lost[-1])
        waiter.add_done_callback(lambda task: task.cancelled() or task.exception())
        await asyncio.to_thread(lagging.fail_over)
        await until(is_back)
        return lost, waiter, await start(function, "new")

    async with Runtime(lagging.new_schema(), concurrency=2 * COUNT, shutdown_timeout=0) as runtime:
        try:
            yield run
        finally:
            for label in ("lost", "new"):
                generations[label].may_end.set()


async def let_the_lost_jobs_end():
    lost = generations["lost"]
    lost.may_end.set()
    await until(lambda: len(lost.ended) == COUNT)
    await asyncio.sleep(0.2)  # for their reports, which leave no trace


async def test_after_a_failover_no_job_gets_the_result_of_a_lost_one(across_failover):
    lost, waiter, new = await across_failover(labelled_quietly)
    await let_the_lost_jobs_end()
    assert {(await handle.snapshot()).status for handle in new} == {"running"}
    generations["new"].may_end.set()
    assert [await result(handle) for handle in new] == [f"new {n} None" for n in range(COUNT)]
    assert not {handle.id for handle in lost} & {handle.id for handle in new}
    for outcome in (waiter, lost[0]):
        with pytest.raises(NotFound):
            async with deadline(lambda: "for a lost job to be found missing"):
                await outcome


async def test_nor_its_cancel_its_progress_or_its_checkpoint(across_failover):
    lost, _, (*new, cancelled) = await across_failover(labelled)
    for handle in lost:
        with pytest.raises(NotFound):
            await handle.cancel()
    await cancelled.cancel()
    before, after = generations["lost"], generations["new"]
    await until(lambda: len(before.told_to_stop) == COUNT and after.told_to_stop)
    await let_the_lost_jobs_end()
    assert after.told_to_stop == {COUNT - 1}
    snapshots = [await handle.snapshot() for handle in new]
    assert {(each.status, each.message) for each in snapshots} == {("running", None)}
    after.may_end.set()
    assert [await result(handle) for handle in new] == [f"new {n} None" for n in range(COUNT - 1)]
    assert (await ended(cancelled)).status == "cancelled"


async def test_work_goes_on_from_what_the_standby_had(lagging):
    """The worker lives, and the standby has it running a job that it has finished."""
    async with Runtime(lagging.new_schema(), shutdown_timeout=0) as runtime:
        handle = await runtime.dispatch(chain(visit("first"), visit("second")))
        await until(lambda: doors.started)
        await asyncio.to_thread(lagging.let_standby_fall_behind)
        doors.open("first", "second")
        await result(handle)
        await asyncio.to_thread(lagging.fail_over)
        assert await result(handle) == "second"
    assert doors.started == ["first", "second"] * 2


# Keys.


def lazily(numbers):
    return batch(echo(number) for number in numbers)


def lazily_async(numbers):
    async def members():
        for number in numbers:
            yield echo(number)

    return batch(members())


def nested_lazily(numbers):
    return chain(echo(0), batch([lazily(numbers)]))


@pytest.mark.parametrize(
    ("make", "size"), [(lazily, 3), (lazily, 1500), (lazily_async, 3), (nested_lazily, 3)]
)
async def test_a_key_covers_the_members_of_a_lazy_batch(client, make, size):
    numbers = list(range(size))
    first = await client.dispatch(make(numbers), key="files")
    assert await client.dispatch(make(numbers), key="files") == first
    for changed in ([-1, *numbers[1:]], [*numbers, size], numbers[:-1], numbers[::-1]):
        with pytest.raises(KeyConflict, match=r"another key.*delete"):
            await client.dispatch(make(changed), key="files")
    assert [each.id for each in await listed(client.find())] == [first.id]


BEFORE_THE_DEPLOY = """
import asyncio, dataclasses, sys
from asyncjobs import PREVIOUS, Runtime, batch, chain, flow, job, step

@dataclasses.dataclass
class Order:
    number: int

@job(name="identity.grown")
def grown(a: int): ...
@job(name="identity.ship")
def ship(orders: list[Order]): ...
@job(name="identity.old_name")
def renamed(a: int): ...
@job(name="identity.tuned", retries=1)
def tuned(a: int, b: int = 2): ...

plans = {
    "parameter": grown(1),
    "field": ship([Order(1)]),
    "alias": renamed(1),
    "job's options": tuned(1),
    "default written out": tuned(1, b=2),
    "call's options": grown(1).options(retries=1, timeout=5),
    "nested": chain(grown(1), batch([renamed(PREVIOUS)])).finally_(tuned(1)),
    "lazy": batch(renamed(n) for n in range(3)),
    "flow": flow(step("only", renamed(1))),
}

async def main():
    async with Runtime(sys.argv[1], work=False) as client:
        for key, plan in plans.items():
            await client.dispatch(plan, key=key)

asyncio.run(main())
"""


@dataclass
class Order:
    number: int
    is_gift: bool = False


@job(name="identity.grown")
async def grown(a: int, verbose: bool = False): ...


@job(name="identity.ship")
async def ship(orders: list[Order]): ...


@job(name="identity.new_name", aliases=["identity.old_name"])
async def renamed(a: int): ...


@job(name="identity.tuned", retries=5, timeout=9, priority=3, queue="other")
async def tuned(a: int, b: int = 2): ...


async def test_a_key_names_the_same_work_across_harmless_deploys(client, db):
    script = await finished("-c", BEFORE_THE_DEPLOY, db)
    assert script.status == 0, script.err

    async def conflicts(plans):
        sent = [client.dispatch(plan, key=key) for key, plan in plans.items()]
        found = zip(plans, await asyncio.gather(*sent, return_exceptions=True), strict=True)
        return [key for key, outcome in found if isinstance(outcome, KeyConflict)]

    same = {
        "parameter": grown(1),
        "field": ship([Order(1)]),
        "alias": renamed(1),
        "job's options": tuned(1),
        "default written out": tuned(1),
        "call's options": grown(1).options(retries=3),
        "nested": chain(grown(1), batch([renamed(PREVIOUS)])).finally_(tuned(1)),
        "lazy": batch(renamed(n) for n in range(3)),
        "flow": flow(step("only", renamed(1))),
    }
    different = {
        "parameter": grown(1, verbose=True),
        "field": ship([Order(1, is_gift=True)]),
        "alias": grown(1),
        "job's options": tuned(1, b=3),
        "nested": chain(grown(1), batch([renamed(PREVIOUS)])).finally_(tuned(2)),
        "lazy": batch(grown(n) for n in range(3)),
        "flow": flow(step("only", renamed(2))),
    }
    assert await conflicts(same) == []
    assert await conflicts(different) == list(different)
    assert len(await listed(client.find())) == len(same)


# What a newer asyncjobs wrote.


async def test_a_worker_that_meets_a_newer_format_stops_taking_work_and_says_so(db, caplog):
    change_version = "UPDATE asyncjobs_meta SET value = value + {} WHERE name = 'version'".format
    async with Runtime(db, concurrency=1, shutdown_timeout=0, cancel_timeout=0.1) as runtime:
        _, waiting = await runtime.dispatch_many([visit("running"), visit("waiting")])
        await until(lambda: doors.started)
        sql(db, change_version(1))
        await until(lambda: not runtime.healthy)
        doors.open("running", "waiting")
        await asyncio.sleep(0.3)  # in which it must do nothing
        assert doors.started == ["running"] and not runtime.healthy
    assert any(level == "ERROR" and "newer" in text for level, text in logged(caplog, ""))

    sql(db, change_version(-1))
    async with Runtime(db) as runtime:
        assert await result(await runtime.get(waiting.id)) == "waiting"


@pytest.mark.parametrize("column", ["spec", "state"])
async def test_a_field_that_is_not_known_is_neither_ignored_nor_erased(client, db, column, caplog):
    handle = await client.dispatch(visit("newer"))
    rest = read_column(db, handle.id, column).removeprefix("{")
    newer = '{"from_the_future":1' + (rest if rest == "}" else f",{rest}")
    change_row(db, handle.id, f"{column} = '{newer}'")
    doors.open("newer")
    async with Runtime(db):
        await until(lambda: doors.started or "from_the_future" in str(logged(caplog, "")))
    assert doors.started == []
    assert "from_the_future" in read_column(db, handle.id, column)
