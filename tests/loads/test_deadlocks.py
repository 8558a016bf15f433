"""Waits that can never end fail with an error that names the circle, and no other wait does."""

import asyncio

import pytest

from asyncjobs import Limit, Runtime, batch, chain, current, job

from ..controls.doors import doors
from ..crashes.tools import echo
from ..support.waiting import ended, result, until
from .tools import visit


def limited(plan, name, size=1):
    return plan.options(limit=Limit(size, name=name))


@job
async def await_work(door: str, limit: str, size: int = 1) -> int:
    await doors.visit(door)
    return await current().runtime.run(chain(echo(0), limited(echo(1), limit, size)))


@job
async def await_through_another(door: str, limit: str) -> int:
    return await current().runtime.run(await_work(door, limit))


@job(unique=True)
async def await_itself() -> None:
    await current().runtime.run(batch([await_itself()]))


@job
async def slow_to_stop() -> None:
    try:
        await doors.visit("work")
    finally:
        await doors.visit("clean-up")


async def assert_broken_up(runtime, plans, *limits):
    """Once each plan holds its place, they go on together, and at least one has to fail."""
    handles = await runtime.dispatch_many(plans)
    await until(lambda: len(doors.started) == len(plans))
    doors.open("go")
    endings = [await ended(handle) for handle in handles]
    errors = [str(each.error) for each in endings if each.status != "completed"]
    assert errors and all(name in error for name in limits for error in errors), errors
    for name in limits:  # and no place stays taken
        assert await result(await runtime.dispatch(limited(echo(1), name))) == 1
    return errors


CIRCLES = {
    "its own limit": [limited(await_work("go", "printer"), "printer")],
    "its plan's limit": [limited(chain(await_work("go", "printer")), "printer")],
    "through another job": [limited(await_through_another("go", "printer"), "printer")],
    "every place": [limited(await_work("go", "printer", 2), "printer", 2)] * 2,
}


@pytest.mark.parametrize("circle", CIRCLES)
async def test_a_job_that_awaits_work_which_needs_its_place_fails(runtime, circle):
    await assert_broken_up(runtime, CIRCLES[circle], "printer")


async def test_a_unique_job_that_awaits_an_equal_call_fails(runtime):
    final = await ended(await runtime.dispatch(await_itself()))
    assert final.status == "failed" and "await_itself" in final.error.message


async def test_jobs_that_each_await_the_others_limit_fail(runtime):
    pairs = ("printer", "scanner"), ("scanner", "printer")
    plans = [limited(await_work("go", wanted), held) for held, wanted in pairs]
    await assert_broken_up(runtime, plans, "printer", "scanner")


@pytest.mark.parametrize("names", [["printer", "scanner"], ["printer", "scanner", "plotter"]])
async def test_of_limits_nested_in_opposite_orders_one_plan_fails(runtime, names):
    plans = [
        limited(chain(visit("go"), limited(echo(1), inner)), outer)
        for outer, inner in zip(names, names[1:] + names[:1], strict=True)
    ]
    assert len(await assert_broken_up(runtime, plans, *names)) == 1


async def test_a_wait_for_a_place_that_will_come_free_is_no_circle(runtime):
    doors.open("go")
    other = await runtime.dispatch(limited(visit("other"), "printer", 2))
    awaiting = await runtime.dispatch(limited(await_work("go", "printer", 2), "printer", 2))
    nested = await runtime.dispatch(limited(chain(limited(echo(2), "printer", 2)), "scanner"))

    async def both_are_blocked():
        return (await runtime.stats()).queues["default"].blocked == 2

    await until(both_are_blocked)
    await asyncio.sleep(1.2)  # long enough to be looked at
    doors.open("other")
    assert [await result(handle) for handle in (other, awaiting, nested)] == ["other", 1, 2]


async def test_a_job_that_nobody_serves_keeps_no_place_from_jobs_that_can_run(db):
    async with Runtime(db, queues=["default"]) as runtime:
        unserved = await runtime.dispatch(limited(echo(0), "printer").options(queue="other"))
        served = await runtime.dispatch(batch([limited(echo(n), "printer") for n in (1, 2)]))
        assert await result(served) == [1, 2]
        async with Runtime(db, queues=["other"]):
            assert await result(unserved) == 0


async def test_nor_does_one_whose_worker_has_left(db):
    async with Runtime(db, queues=["default"]) as runtime:
        async with Runtime(db, queues=["other"], shutdown_timeout=0):
            await runtime.dispatch(limited(visit("left"), "printer").options(queue="other"))
            await until(lambda: doors.started)
            served = await runtime.dispatch(limited(echo(1), "printer"))
        assert await result(served) == 1


@pytest.mark.parametrize("around", [lambda call: call, chain], ids=["a job's", "a plan's"])
async def test_a_forced_delete_frees_a_place_only_when_its_job_has_stopped(runtime, around):
    deleted = await runtime.dispatch(limited(around(slow_to_stop()), "printer"))
    await until(lambda: doors.started)
    waiting = await runtime.dispatch(limited(visit("next"), "printer"))
    doors.open("next")
    deleting = asyncio.create_task(deleted.delete(force=True))
    await until(lambda: "clean-up" in doors.started)
    await asyncio.sleep(0.2)  # in which the next job must not start
    assert doors.started == ["work", "clean-up"]
    doors.open("clean-up")
    assert await result(waiting) == "next"
    await deleting
