from datetime import datetime, timedelta

import pytest

from asyncjobs import InvalidState, Limit, Runtime, Snooze, batch, chain, current, job, sleep

from ..controls.doors import doors
from ..support.waiting import listed, result


@job
async def visit(name: str) -> None:
    await doors.visit(name)


@job(retries=1, backoff=3600)
async def snoozer() -> int:
    if current().attempt < 3:
        raise Snooze(3600) if current().attempt == 1 else ConnectionError
    return current().attempt


async def test_a_delay_a_snooze_and_a_retry_are_moved(timed, clock):
    handle = await timed.dispatch(snoozer().options(delay=10))
    await handle.update(at=clock.now() + timedelta(seconds=60))
    await clock.advance(59)
    assert (await handle.snapshot()).attempt == 0
    for _ in range(2):
        await clock.advance(1)
        await handle.update(at=clock.now())
    assert await result(handle) == 3
    with pytest.raises(InvalidState, match="it is completed"):
        await handle.update(priority=1)


async def test_priority_and_queue_change_and_a_job_that_is_put_off_gives_up_its_place(db, clock):
    async with Runtime(db, concurrency=1, queues=["default"], clock=clock) as runtime:
        running = await runtime.dispatch(visit("first"))
        await doors.settle(runtime, {"first"}, blocked=0)
        limited = [visit(name).options(limit=Limit(1)) for name in "ab"]
        a, _, c, d = await runtime.dispatch_many([*limited, visit("c"), visit("d")])
        await a.update(at=clock.now() + timedelta(seconds=5))
        await c.update(queue="elsewhere")
        await d.update(priority=1)
        with pytest.raises(InvalidState, match="it is running"):
            await running.update(priority=1)
        doors.open("first", *"abcd")
        await clock.advance(5)
        assert doors.started == ["first", "d", "b", "a"]
        assert (await c.snapshot()).queue == "elsewhere"


async def test_what_cannot_be_updated_says_why(client):
    steps = await client.dispatch(chain(visit("a"), visit("b")))
    later = await client.dispatch(batch([visit("c")]).options(delay=60))
    _, unreached = await listed(steps.members())
    for handle, reason in ((steps, "update those"), (unreached, "not reached"), (later, "only")):
        with pytest.raises(InvalidState, match=reason):
            await handle.update(priority=1)
    with pytest.raises(InvalidState, match="a sleep keeps its time"):
        await (await client.dispatch(sleep(60))).update(priority=1)
    with pytest.raises(TypeError, match="at least one"):
        await later.update()
    with pytest.raises(ValueError, match="at"):
        await later.update(at=datetime(2030, 1, 1))
