import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from asyncjobs import JobFailed, Runtime, batch, chain, current, job

from ..support.waiting import until
from .jobs import block_at, events, fence, gates, happens, note, one_store, wait_at


@job(priority=5, queue="mail")
async def urgent_mail(name: str) -> None:
    events.append(name)


@job
async def times() -> tuple[datetime, datetime]:
    return current().scheduled_at, datetime.now(UTC)


def began():
    return sorted(each.split()[0] for each in events if each.endswith("began"))


async def test_higher_priority_goes_first_and_equals_go_in_order(db, client):
    await client.dispatch_many(
        [
            note("a"),
            note("last").options(priority=-1),
            urgent_mail("second"),
            note("b").options(queue="other"),
            note("first").options(priority=9),
            batch([note("third"), note("c").options(priority=0)]).options(priority=5),
        ]
    )
    await client.dispatch(note("d"))
    async with Runtime(db, concurrency=1) as runtime:
        await runtime.drain()
    assert events[:3] == ["first", "second", "third"]
    assert events[3:] == ["a", "b", "c", "d", "last"]


async def test_a_list_of_queues_is_an_order_and_other_queues_are_left_alone(db, client):
    low = note("low").options(queue="low", priority=9)
    other, *_ = await client.dispatch_many([note("other"), low, note("high").options(queue="high")])
    async with Runtime(db, queues=["high", "low"], concurrency=1) as runtime:
        await runtime.drain()
    assert events == ["high", "low"]
    assert (await other.snapshot()).status == "pending"


async def test_a_mapping_of_queues_bounds_each_one(db):
    async with Runtime(db, queues={"a": 1, "b": 2}, shutdown_timeout=0) as runtime:
        await runtime.dispatch_many(
            [wait_at(f"{queue}{n}").options(queue=queue) for queue in "abc" for n in range(3)]
        )
        await happens("a0 began", "b0 began", "b1 began")
        await fence(runtime)
        assert began() == ["a0", "b0", "b1"]
        gates["a0"].set()
        await happens("a1 began")
        await fence(runtime)
        assert began() == ["a0", "a1", "b0", "b1"]


@one_store
async def test_concurrency_bounds_async_and_thread_jobs_together(db):
    async with Runtime(db, concurrency=50, shutdown_timeout=0) as runtime:
        threads = [block_at(f"t{n:02}") for n in range(45)]  # more than anyio's default limiter
        handle = await runtime.dispatch(batch([*threads, *(wait_at(f"u{n}") for n in range(9))]))
        await until(lambda: len(began()) >= 50)
        await fence(runtime)
        assert len(began()) == (await handle.snapshot()).running == 50
        for name in [f"t{n:02}" for n in range(45)] + [f"u{n}" for n in range(9)]:
            gates[name].set()
        assert len(await handle) == 54


async def test_a_delayed_job_waits_and_holds_no_slot(db):
    async with Runtime(db, concurrency=1) as runtime:
        distant = await runtime.dispatch(note("distant").options(delay=timedelta(days=1)))
        before = datetime.now(UTC)
        soon = before + timedelta(seconds=0.1)
        plan = batch([times().options(delay=0.1), times().options(at=soon)])
        (due, started), (due_at, started_at) = await runtime.run(plan)
        assert soon <= due <= started and soon == due_at <= started_at
        assert await runtime.run(note("past").options(at=before - timedelta(days=1))) == "past"
        await runtime.drain()
        assert (await distant.snapshot()).status == "pending"


async def test_a_delay_counts_from_when_a_step_is_reached(runtime):
    handle = await runtime.dispatch(chain(wait_at("first"), times().options(delay=0.05)))
    await happens("first began")
    await asyncio.sleep(0.06)
    released = datetime.now(UTC)
    gates["first"].set()
    assert (await handle)[0] >= released + timedelta(seconds=0.05)


async def test_a_job_that_has_not_started_in_time_expires(db):
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        running = await runtime.dispatch(wait_at("slot").options(expires=3600))
        await happens("slot began")
        with pytest.raises(JobFailed, match=r"(?i)expire"):
            await runtime.run(note("late").options(expires=0.02))
        gates["slot"].set()
        await running
        await runtime.drain()
    assert "late" not in events
