import asyncio
import logging
import subprocess
import sys

import anyio
import pytest

from asyncjobs import (
    PREVIOUS,
    InvalidPlan,
    InvalidState,
    JobFailed,
    KeyConflict,
    NotFound,
    Runtime,
    chain,
    current,
    job,
)

from ..support.waiting import listed, reaches, until
from .jobs import boom, held, latches, note, ran, square


@job
async def fails_at_first() -> int:
    if "failed" not in ran:
        ran.append("failed")
        raise OSError
    return current().attempt


@job
def dispatches_from_its_thread() -> str:
    return current().runtime.dispatch_sync(square(5))


async def test_dispatch_many_stores_all_plans_or_none(runtime):
    with pytest.raises(InvalidPlan, match="PREVIOUS"):
        await runtime.dispatch_many([square(1), square(PREVIOUS)])
    with pytest.raises(TypeError, match="call the job"):
        await runtime.dispatch_many([square(1), square])
    with pytest.raises(TypeError, match="for one, use dispatch"):
        await runtime.dispatch_many(square(1))
    assert await runtime.dispatch_many([]) == await listed(runtime.find()) == []

    first, failing, last = await runtime.dispatch_many(iter([square(2), boom(), chain(square(3))]))
    assert (await first, (await failing.wait()).status, await last) == (4, "failed", 9)


async def test_a_key_makes_a_dispatch_idempotent_until_its_work_is_deleted(runtime, client):
    racing = [each.dispatch(note("once"), key="k") for each in (runtime, client) * 5]
    [handle] = set(await asyncio.gather(*racing))
    assert await handle == "once" and ran == ["once"]
    assert await runtime.dispatch(note(text="once"), key="k") == handle == await client.get(key="k")

    for other in (note("twice"), note("once").then(note("more")), chain(note("once"))):
        with pytest.raises(KeyConflict, match=f"'k' belongs to a different plan.*{handle.id}"):
            await runtime.dispatch(other, key="k")
    await handle.delete()
    assert await runtime.run(note("twice"), key="k") == "twice"


async def test_a_conflict_does_not_sink_the_dispatches_beside_it(runtime):
    racing = [runtime.dispatch(square(n), key="k" if n % 2 else None) for n in range(1, 5)]
    won, before, lost, after = await asyncio.gather(*racing, return_exceptions=True)
    assert isinstance(lost, KeyConflict)
    assert (await won, await before, await after) == (1, 4, 16)
    for key, error in [("", ValueError), ("k" * 601, ValueError), (7, TypeError)]:
        with pytest.raises(error, match="key must be"):
            await runtime.dispatch(square(1), key=key)


async def test_run_with_a_key_resumes_and_then_warns_of_the_stored_result(runtime, caplog):
    plan = chain(note("first"), fails_at_first())
    with pytest.raises(JobFailed):
        await runtime.run(plan, key="k")
    result = await runtime.run(plan, key="k")
    assert ran == ["first", "failed"] and "stored_result_returned" not in caplog.text
    assert await runtime.run(plan, key="k") == result
    [warning] = [each for each in caplog.records if "stored_result_returned" in each.getMessage()]
    assert warning.levelno == logging.WARNING


async def start(runtime, caller):
    task = asyncio.create_task(caller)
    [found] = await until(lambda: listed(runtime.find(status="running")))
    handle = await runtime.get(found.id)
    await reaches(handle, message="waiting")
    return task, handle


@pytest.mark.parametrize("by", ["task", "scope"])
async def test_a_cancelled_caller_of_run_cancels_the_plan_and_waits_for_finally(runtime, by):
    scope = anyio.CancelScope()

    async def caller():
        with scope:
            await runtime.run(held("never").finally_(note("cleaned")))

    task, handle = await start(runtime, caller())
    (task if by == "task" else scope).cancel()
    await asyncio.wait([task])
    assert ran == ["cleaned"] and task.cancelled() == (by == "task")
    assert (await handle.snapshot()).status == "cancelled"


async def test_a_cancelled_caller_waits_only_for_a_bounded_time(db):
    async with Runtime(db, shutdown_timeout=0, cancel_timeout=0.3) as runtime:
        task, handle = await start(runtime, runtime.run(held("a").finally_(held("slow"))))
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled() and not (await handle.snapshot()).status.is_final
        latches["slow"].set()
        assert (await handle.wait()).status == "cancelled"


async def test_a_caller_cancelled_while_dispatching_leaves_no_work_running(runtime):
    for turns in range(1, 5):
        task = asyncio.create_task(runtime.run(held("never")))
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        await asyncio.wait([task])
    assert {each.status for each in await listed(runtime.find())} == {"cancelled"}


async def test_work_with_a_key_or_a_handle_outlives_a_cancelled_caller(runtime):
    task, handle = await start(runtime, runtime.run(held("a"), key="k"))
    waiter = asyncio.ensure_future(handle)
    await asyncio.sleep(0)
    task.cancel()
    waiter.cancel()
    await asyncio.wait([task, waiter])
    latches["a"].set()
    assert await handle == "a"


async def test_get_raises_not_found_for_anything_but_a_stored_id_or_key(runtime):
    handle = await runtime.dispatch(square(2), key="it's; --")
    assert await runtime.get(handle.id) == await runtime.get(key="it's; --") == handle
    number, token = handle.id.split("-")
    guessed = f"{number}-{int(token, 16) ^ 1:016x}"
    for id in (guessed, number, "", "' OR 1=1", f"{'f' * 30}-{token}", "\x00", 1):
        with pytest.raises(NotFound):
            await runtime.get(id)
    for key in ("other", "", "\x00", "%"):
        with pytest.raises(NotFound):
            await runtime.get(key=key)
    with pytest.raises(TypeError, match="an id or a key"):
        await runtime.get()


async def test_drain_waits_for_retries_but_not_for_what_is_not_due_or_not_its_own(db):
    async with Runtime(db, queues=["default", "paused"]) as runtime:
        await runtime.pause("paused")
        retried, *left = await runtime.dispatch_many(
            [
                chain(fails_at_first().options(retries=1, backoff=0.1), note("last")),
                square(1).options(delay=3600),
                square(1).options(queue="elsewhere"),
                square(1).options(queue="paused"),
            ]
        )
        await runtime.drain()
        assert (await retried.snapshot()).status == "completed"
        assert {(await each.snapshot()).status for each in left} == {"pending"}


async def test_dispatch_sync_works_from_threads_whether_started_or_not(db):
    runtime = Runtime(db)
    with pytest.raises(InvalidState, match="not started"):
        await runtime.dispatch(square(1))
    ids = [await asyncio.to_thread(runtime.dispatch_sync, square(3))]
    async with runtime:
        ids.append(await asyncio.to_thread(runtime.dispatch_sync, square(4)))
        ids.append(await runtime.run(dispatches_from_its_thread()))
        assert [await (await runtime.get(id)) for id in ids] == [9, 16, 25]
        with pytest.raises(InvalidState, match="would block the event loop"):
            runtime.dispatch_sync(square(1))
        with pytest.raises(InvalidState, match="another event loop"):
            await asyncio.to_thread(lambda: asyncio.run(runtime.dispatch(square(1))))
    with pytest.raises(InvalidState, match="work in memory is lost"):
        await asyncio.to_thread(Runtime(":memory:").dispatch_sync, square(1))


IDLE_LOOP = """
import asyncio, os, sys
from asyncjobs import InvalidState, Runtime, chain

runtime, loop = Runtime(sys.argv[1], work=False), asyncio.new_event_loop()
asyncio.set_event_loop(loop)
loop.run_until_complete(runtime.__aenter__())
id = runtime.dispatch_sync(chain())
asyncio.get_event_loop().run_until_complete(runtime.get(id))
if hasattr(os, "fork") and not os.fork():
    try:
        runtime.dispatch_sync(chain())
    except InvalidState:
        os._exit(0)
    os._exit(1)
assert not hasattr(os, "fork") or os.wait()[1] == 0
loop.run_until_complete(runtime.__aexit__(None, None, None))
"""


def test_dispatch_sync_does_not_wait_for_a_loop_that_is_idle_or_a_forked_copy(db):
    subprocess.run([sys.executable, "-c", IDLE_LOOP, db], check=True, timeout=60)
