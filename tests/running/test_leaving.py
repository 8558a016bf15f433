import asyncio
import gc
import logging
import threading
import time

import anyio
import pytest

from asyncjobs import Runtime, batch, chain, current, job

from ..support.system import WINDOWS, open_descriptors
from ..support.waiting import until
from .jobs import (
    block_at,
    events,
    fence,
    gates,
    happens,
    note,
    one_loop,
    one_store,
    tidy,
    wait_at,
)


@job
def returns_when_asked() -> str:
    events.append("thread began")
    while not (current().cancel_requested or gates["thread"].is_set()):
        time.sleep(0.002)
    return "all" if gates["thread"].is_set() else "some"


@job
async def shielded_straggler() -> None:
    with anyio.CancelScope(shield=True):
        await wait_at.fn("late")


@job(retries=1, backoff=[0, 3600])
async def fails_at_last(attempt: int) -> int:
    if current().attempt < attempt:
        await wait_at.fn(str(current().attempt))
    if current().attempt == attempt:
        raise ValueError
    return current().attempt


async def state(client, handle):
    snapshot = await (await client.get(handle.id)).snapshot()
    return snapshot.status, snapshot.attempt


async def test_leaving_lets_running_jobs_finish_and_starts_no_more(db, client):
    async with Runtime(db, shutdown_timeout=3600) as runtime:
        handle = await runtime.dispatch(chain(wait_at("a"), note("b")).finally_(tidy()))
        await happens("a began")
        asyncio.get_running_loop().call_later(0.05, gates["a"].set)
    assert events == ["a began", "a ended"]
    async with runtime:
        assert await handle == "b"
    assert events[2:] == ["b", "tidied after completed"]


async def test_jobs_that_take_too_long_are_put_back_and_callbacks_wait(db, client):
    async with Runtime(db, shutdown_timeout=0.01, cancel_timeout=3600) as runtime:
        task = await runtime.dispatch(wait_at("a").catch(note("caught")).finally_(tidy()))
        thread = await runtime.dispatch(returns_when_asked())
        callback = await runtime.dispatch(note("work").finally_(wait_at("finally")))
        await happens("a began", "thread began", "finally began")
    assert sorted(events[4:]) == ["a cancelled", "finally cancelled"]
    assert await state(client, task) == await state(client, thread) == ("pending", 1)
    for gate in "a", "thread", "finally":
        gates[gate].set()
    async with runtime:
        assert [await task, await thread, await callback] == ["a", "all", "work"]
    assert "finally ended" in events and "caught" not in events


@one_store
@one_loop
async def test_many_shutdowns_use_up_no_retry(db):
    runtime = Runtime(db, shutdown_timeout=0, durability="process")
    for attempt in range(1, 13):
        async with runtime:
            handle = await runtime.dispatch(fails_at_last(13), key="same")
            await happens(f"{attempt} began")
    async with runtime:
        assert await handle == 14


@one_loop
@pytest.mark.parametrize("straggler", [lambda: block_at("late"), shielded_straggler])
async def test_a_job_that_will_not_end_is_logged_and_keeps_its_claim(db, straggler, caplog):
    async with Runtime(db, shutdown_timeout=0, cancel_timeout=0.01) as runtime:
        handle = await runtime.dispatch(straggler())
        await happens("late began")
    assert "job_outlives_shutdown" in caplog.text and handle.id in caplog.text
    async with runtime:
        await asyncio.sleep(0.6)  # for a rescue to be tried
        assert (await handle.snapshot()).status == "running" and events == ["late began"]
        gates["late"].set()
        await handle
    assert events[:2] == ["late began", "late ended"]


async def test_memory_drains_on_a_normal_exit_and_cancels_what_is_not_due(caplog):
    async with Runtime(":memory:", shutdown_timeout=3600) as runtime:
        await runtime.dispatch(chain(note("a"), note("b")))
        distant = await runtime.dispatch(note("never").options(delay=3600).finally_(tidy()))
    assert events == ["a", "b", "tidied after cancelled"]
    [warning] = [each.getMessage() for each in caplog.records if each.levelno >= logging.WARNING]
    assert "work_discarded" in warning and distant.id in warning


async def test_memory_waits_for_a_finally_that_is_paused_or_due_soon_and_names_others(caplog):
    never = note("never").options(delay=3600)
    async with Runtime(":memory:") as runtime:
        await runtime.pause("held")
        await runtime.dispatch(never.finally_(note("paused").options(queue="held")))
        await runtime.dispatch(never.finally_(note("soon").options(delay=0.05)))
        distant = await runtime.dispatch(never.finally_(never))
    assert sorted(events) == ["paused", "soon"]
    [warning] = [line for line in caplog.messages if "callbacks_discarded" in line]
    assert distant.id in warning


@pytest.mark.parametrize("how", ["error", "cancel", "cancel in exit", "scope", "scope in exit"])
async def test_memory_runs_finally_on_any_exit(how):
    scope = anyio.CancelScope()

    async def main():
        with scope:
            async with Runtime(":memory:") as runtime:
                await runtime.dispatch(batch([wait_at("a")]).finally_(tidy()))
                await happens("a began")
                events.append("leaving")
                if how == "error":
                    raise ValueError
                if "in exit" not in how:
                    await asyncio.Event().wait()

    task = asyncio.create_task(main())
    await happens("leaving")
    if how != "error":
        (scope if "scope" in how else task).cancel()
    await asyncio.wait([task])
    assert task.cancelled() == ("cancel" in how)
    assert task.cancelled() or (task.exception() is not None) == (how == "error")
    assert events[2:] == ["a cancelled", "tidied after cancelled"]


async def test_an_exception_from_the_block_comes_out_as_itself(any_db):
    error = KeyError("mine")
    with pytest.raises(KeyError) as raised:
        async with Runtime(any_db, shutdown_timeout=0) as runtime:
            await runtime.dispatch(wait_at("a"))
            await happens("a began")
            raise error
    assert raised.value is error and not runtime.healthy


async def test_a_cancel_during_the_exit_hurries_it(db, client):
    runtime = Runtime(db, shutdown_timeout=3600)
    await asyncio.create_task(runtime.__aenter__())  # entry and exit are in different tasks
    handle = await runtime.dispatch(wait_at("a"))
    await happens("a began")
    leaving = asyncio.create_task(runtime.__aexit__(None, None, None))
    await fence(client)
    assert not leaving.done()
    leaving.cancel()
    await asyncio.wait([leaving])
    assert leaving.cancelled() and await state(client, handle) == ("pending", 1)


def test_a_runtime_can_be_entered_again_on_another_loop(any_db, capfd):
    runtime = Runtime(any_db)

    async def main(name):
        async with runtime:
            return await runtime.run(batch([note(name), block_at("open")]))

    gates["open"].set()
    for uvloop in False, not WINDOWS, False:
        assert anyio.run(main, "a", backend_options={"use_uvloop": uvloop}) == ["a", "open"]
    assert capfd.readouterr() == ("", "")


def test_jobs_are_put_back_when_all_tasks_are_cancelled_with_the_loop(db, anyio_backend, caplog):
    runtime = Runtime(db)
    names = [f"job {n}" for n in range(8)]

    async def serve():
        async with runtime:
            await asyncio.Event().wait()

    async def abandon():
        server = asyncio.create_task(serve())
        await until(lambda: runtime.healthy)
        plan = batch([chain(wait_at(name)) for name in names]).catch(note("caught"))
        handle = await runtime.dispatch(plan)
        await happens(*(f"{name} began" for name in names))
        return handle, server

    async def look(handle):
        async with Runtime(db, work=False) as client:
            return await (await client.get(handle.id)).snapshot()

    handle, server = anyio.run(abandon, backend_options=anyio_backend[1])
    assert server.cancelled() and sorted(events[8:]) == [f"{name} cancelled" for name in names]
    assert asyncio.run(look(handle)).pending == 8
    assert not caplog.records


@one_loop
async def test_starting_and_stopping_many_times_leaves_nothing(any_db):
    def resources():
        gc.collect()
        return set(threading.enumerate()), asyncio.all_tasks(), open_descriptors()

    runtime = Runtime(any_db, durability="process")
    async with runtime:
        pass
    threads, tasks, files = resources()
    for n in range(40 if any_db == ":memory:" else 3):  # the others are slow to open
        with anyio.move_on_after(n / 4000):  # at a different point of the start each time
            async with runtime:
                await runtime.dispatch(note("some"))
    for _ in range(4):
        async with runtime:
            pass
    threads_now, tasks_now, files_now = resources()
    await until(lambda: not any(each.is_alive() for each in threads_now - threads))
    assert tasks_now <= tasks and files_now <= files
