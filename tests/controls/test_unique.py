import asyncio

import pytest

from asyncjobs import InvalidPlan, Runtime, batch, chain, current, job

from ..support.waiting import listed, until
from .doors import doors


@job(unique=True)
async def refresh(account: str, options: dict[str, int] | None = None, deep: bool = False) -> None:
    await doors.visit(account)


@job(unique="account")
async def sync(account: str, name: str) -> None:
    await doors.visit(name)
    if name == "flaky" and doors.started.count(name) == 1:
        raise ValueError


@job(unique=True, retries=1, backoff=60)
async def flaky() -> int:
    if current().attempt == 1:
        raise ValueError
    return current().attempt


async def test_an_equal_call_gets_the_handle_of_one_that_has_not_started(client, db):
    first = await client.dispatch(refresh("a", {"x": 1, "y": 2}))
    equal = refresh(options={"y": 2, "x": 1}, account="a", deep=False)
    assert await client.dispatch(equal) == first
    same, other, again = await client.dispatch_many([equal, refresh("b"), refresh("b")])
    assert same == first != other == again

    doors.open("a", "b")
    async with Runtime(db):
        await first
    assert await client.dispatch(equal) != first


async def test_two_runtimes_that_dispatch_at_once_agree(client, db):
    async with Runtime(db, work=False) as other:
        sent = [each.dispatch(refresh(str(n))) for n in range(20) for each in (client, other)]
        handles = await asyncio.gather(*sent)
    assert handles[::2] == handles[1::2] and len(set(handles)) == 20


async def test_equal_calls_in_plans_all_run_but_never_overlap(runtime):
    plan = batch([sync("a", "a1"), chain(sync("a", "a2")), sync("b", "b1")])
    handle = await runtime.dispatch(plan)
    await doors.settle(runtime, {"a1", "b1"}, blocked=1)
    bare = await runtime.dispatch(sync("a", "a3"))
    doors.open("a1")
    await doors.settle(runtime, {"a2", "b1"}, blocked=1)
    doors.open("a2", "a3", "b1")
    await asyncio.gather(handle, bare)


async def test_a_call_that_awaits_its_retry_has_started(timed, clock):
    handle = await timed.dispatch(flaky())
    await clock.advance(59)
    again = await timed.dispatch(flaky())
    assert again != handle
    await clock.advance(61)
    assert (await handle, await again) == (2, 2)


async def test_the_key_is_free_after_a_cancel_a_delete_or_a_refused_dispatch(client):
    call = refresh("a")
    with pytest.raises((InvalidPlan, TypeError)):
        await client.dispatch_many([call, "not a plan"])
    assert [each async for each in client.find()] == []
    cancelled = await client.dispatch(call)
    await cancelled.cancel()
    deleted = await client.dispatch(call)
    await deleted.delete(force=True)
    assert len({cancelled, deleted, await client.dispatch(call)}) == 3


async def test_a_restarted_call_waits_for_the_equal_one_that_runs(runtime):
    doors.open("flaky")
    failed = await runtime.dispatch(sync("a", "flaky"))
    assert (await failed.wait()).status == "failed"
    await runtime.dispatch(sync("a", "other"))
    await doors.settle(runtime, {"other"}, blocked=0)

    await failed.restart()
    await doors.settle(runtime, {"other"}, blocked=1)
    doors.open("other")
    await failed
    assert doors.started == ["flaky", "other", "flaky"]


@job(unique=True)
async def slow_to_clean_up() -> None:
    try:
        await doors.visit("work")
    except asyncio.CancelledError:
        await doors.visit("clean-up")
        raise


async def test_a_call_after_a_cancel_runs_once_the_cancelled_one_has_stopped(runtime):
    cancelled = await runtime.dispatch(slow_to_clean_up())
    await doors.settle(runtime, {"work"}, blocked=0)
    assert await cancelled.cancel()
    again = await runtime.dispatch(slow_to_clean_up())
    assert again != cancelled
    await doors.settle(runtime, {"clean-up"}, blocked=1)
    doors.open("work", "clean-up")
    await again
    assert doors.started == ["work", "clean-up", "work"]


async def test_a_cancelled_run_leaves_the_call_to_those_who_share_it(runtime):
    await runtime.pause("default")
    caller = asyncio.create_task(runtime.run(refresh("a")))
    [waiting] = await until(lambda: listed(runtime.find()))
    shared = await runtime.dispatch(refresh("a"))
    assert shared.id == waiting.id
    caller.cancel()
    await asyncio.wait([caller])
    doors.open("a")
    await runtime.resume("default")
    assert (await shared.wait()).status == "completed"
