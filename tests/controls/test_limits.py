import asyncio

import pytest

from asyncjobs import InvalidPlan, Limit, Runtime, batch, chain, current, job

from ..support.waiting import reaches, until
from .doors import doors

PRINTER = Limit(1, name="printer")


@job(limit=Limit(2, key="tenant"))
async def export(tenant: str, name: str) -> None:
    await doors.visit(name)


@job(limit=PRINTER)
async def letter(name: str) -> None:
    await doors.visit(name)


@job(limit=PRINTER, queue="labels")
def label() -> None:
    doors.started.append("label")


@job
async def free(name: str) -> None:
    await doors.visit(name)


@job(limit=PRINTER, retries=1, backoff=60)
async def jams_once(name: str) -> None:
    doors.started.append(name)
    if current().attempt == 1:
        raise OSError


@job(limit=PRINTER)
async def continues():
    return letter("returned")


async def test_each_key_has_its_own_places_and_waiters_hold_no_slot(db):
    async with Runtime(db, concurrency=4, shutdown_timeout=0) as runtime:
        await runtime.dispatch_many([export("a", f"a{n}") for n in range(6)])
        await runtime.dispatch_many([export("b", "b0"), free("free")])
        await doors.settle(runtime, {"a0", "a1", "b0", "free"}, blocked=4)
        await runtime.dispatch(export("a", "urgent").options(priority=1))
        doors.open("a0", "a1")
        await doors.settle(runtime, {"urgent", "a2", "b0", "free"}, blocked=3)


async def test_a_name_is_shared_by_jobs_calls_and_containers(runtime):
    plans = [letter("job"), free("call").options(limit=PRINTER), label()]
    plans += [chain(free("step")).options(limit=PRINTER), letter("last")]
    handles = await runtime.dispatch_many(plans)
    await doors.settle(runtime, {"job"}, blocked=3)
    doors.open("job", "call")
    await doors.settle(runtime, {"step"}, blocked=1)
    doors.open("step", "last")
    await asyncio.gather(*handles)
    assert doors.started == ["job", "call", "label", "step", "last"]


async def test_a_container_keeps_its_place_until_its_callbacks_end(runtime):
    def an_import(tenant, n):
        plan = batch([free(f"{tenant}{n}x"), free(f"{tenant}{n}y")]).finally_(free(f"end{n}"))
        return plan.options(limit=Limit(1, name=f"import:{tenant}"))

    _, second, _ = await runtime.dispatch_many(map(an_import, "aab", [1, 2, 3], strict=True))
    await doors.settle(runtime, {"a1x", "a1y", "b3x", "b3y"}, blocked=0)
    doors.open("a1x", "a1y")
    await doors.settle(runtime, {"end1", "b3x", "b3y"}, blocked=0)
    assert (await second.snapshot()).status == "pending"
    doors.open("end1")
    await doors.settle(runtime, {"a2x", "a2y", "b3x", "b3y"}, blocked=0)


async def test_a_member_may_not_need_the_limit_that_its_container_holds(client):
    with pytest.raises(InvalidPlan, match="could wait for ever"):
        await client.dispatch(batch([letter("x")]).options(limit=PRINTER))


async def test_no_place_is_kept_for_a_retry_a_delay_or_a_returned_plan(timed, clock):
    doors.open("late", "returned")
    plans = [letter("late").options(delay=30), jams_once("jam"), continues()]
    handles = await timed.dispatch_many(plans)
    await clock.advance(0)
    assert doors.started == ["jam", "returned"]
    await clock.advance(60)
    await asyncio.gather(*handles)
    assert doors.started == ["jam", "returned", "late", "jam"]


async def test_cancel_delete_expiry_and_timeout_pass_the_place_on(runtime):
    names = ["cancelled", "deleted", "cancelled in line", "deleted in line"]
    cancelled, deleted, *in_line = await runtime.dispatch_many(map(letter, names))
    in_batch = await runtime.dispatch(batch([letter(f"m{n}") for n in range(3)]))
    expired = await runtime.dispatch(letter("expired").options(expires=0.001))
    await runtime.dispatch_many([letter("slow").options(timeout=0.01), letter("last")])
    assert (await expired.wait()).error.type == "Expired"
    await doors.settle(runtime, {"cancelled"}, blocked=8)

    await in_line[0].cancel()
    await in_line[1].delete(force=True)
    await in_batch.delete(force=True)
    await cancelled.cancel()
    await doors.settle(runtime, {"deleted"}, blocked=2)
    await deleted.delete(force=True)
    await doors.settle(runtime, {"last"}, blocked=0)
    assert doors.started == ["cancelled", "deleted", "slow", "last"]


@pytest.mark.parametrize(
    "plan", [letter("stopped"), chain(free("stopped")).options(limit=PRINTER)], ids=repr
)
async def test_stopped_work_takes_no_place_until_it_is_restarted(runtime, plan):
    _, stopped, after = await runtime.dispatch_many([letter("first"), plan, letter("after")])
    await until(lambda: doors.inside)
    await stopped.stop()
    await reaches(stopped, status="stopped")
    doors.open("first", "after", "stopped")
    await after
    await stopped.restart()
    await stopped
    assert doors.started == ["first", "after", "stopped"]


async def test_a_place_held_at_a_shutdown_is_free_at_the_next_start(db):
    async with Runtime(db, shutdown_timeout=0) as runtime:
        await runtime.dispatch_many([letter("a"), letter("b")])
        await doors.settle(runtime, {"a"}, blocked=1)
    doors.open("a", "b")
    async with runtime:
        await runtime.drain()
    assert doors.started == ["a", "a", "b"]
