import asyncio
import contextlib
import time

import anyio
import pytest

from asyncjobs import JobCancelled, Runtime, batch, chain, current, job

from ..support.ledger import record
from ..support.waiting import counts, until
from ..support.workers import kill
from .jobs import events, fence, forever, gates, happens, note, one_loop, one_store, tidy, wait_at

NEVER = 3600


async def clean_up(name):
    """Many awaits, any of which a second cancellation would cut short."""
    for _ in range(10):
        await asyncio.sleep(0.002)
    events.append(f"{name} cleaned up")


async def member(name):
    try:
        events.append(f"{name} began")
        await forever()
    finally:
        await clean_up(name)


@job
async def plain() -> None:
    await member("job")


@job
async def in_asyncio_group() -> None:
    try:
        async with asyncio.timeout(NEVER), asyncio.TaskGroup() as group:
            group.create_task(member("child"))
            events.append("job began")
    finally:
        await clean_up("job")


@job
async def in_anyio_group() -> None:
    async def child():
        try:
            events.append("job began")
            await forever()
        finally:
            with anyio.CancelScope(shield=True):
                await clean_up("child")

    try:
        with anyio.move_on_after(NEVER):
            async with anyio.create_task_group() as group:
                group.start_soon(child)
        events.append("went on")
    finally:
        await clean_up("job")


@job
async def spins() -> None:
    events.append("job began")
    try:
        while True:
            await asyncio.sleep(0)
    finally:
        await clean_up("job")


@job
async def hops_between_threads() -> None:
    events.append("job began")
    try:
        while True:
            await anyio.to_thread.run_sync(time.sleep, 0.05)  # each is shielded
    finally:
        await clean_up("job")


@job
async def shields_itself() -> None:
    try:
        with anyio.CancelScope(shield=True):
            events.append("began")
            await until(lambda: current().cancel_requested)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(0.001):  # not to be mistaken for the cancel
                    await forever()
            await clean_up("shield")
        await asyncio.sleep(0)
        events.append("went on")
    finally:
        await clean_up("job")


@job
async def stubborn() -> None:
    events.append("began")
    for _ in range(5):
        with contextlib.suppress(asyncio.CancelledError):
            await forever()
        events.append("ignored")
    await forever()


@job(retries=5, backoff=0)
async def reacts(how: str) -> str:
    events.append("began")
    try:
        await forever()
    except asyncio.CancelledError:
        if how == "raise":
            raise ConnectionError from None
    return "anyway"


@job
def polls() -> None:
    events.append("began")
    while not current().cancel_requested:
        time.sleep(0.002)
    events.append("asked")
    gates["thread"].wait()
    events.append("ended")
    raise InterruptedError


@job
async def remote(ledger: str, name: str) -> None:
    record(ledger, f"began {name}")
    try:
        await forever()
    finally:
        await asyncio.sleep(0.01)
        record(ledger, f"cleaned {name}")


@job
async def remote_tidy(ledger: str) -> None:
    record(ledger, f"tidied {current().outcome.status}")


@one_store
@pytest.mark.parametrize(
    "kind", [plain, in_asyncio_group, in_anyio_group, spins, hops_between_threads]
)
async def test_a_job_is_cancelled_once_so_its_clean_up_can_await(db, kind):
    async with Runtime(db, cancel_timeout=NEVER) as runtime:
        for plan in kind(), batch([chain(batch([kind()]))]):
            events.clear()
            handle = await runtime.dispatch(plan)
            await happens("job began")
            assert await handle.cancel()
            await handle.cancel()
            with pytest.raises(JobCancelled):
                await handle
            cleaned = ["child cleaned up"] * ("group" in kind.name) + ["job cleaned up"]
            assert [each for each in events if "began" not in each] == cleaned


@one_store
async def test_a_jobs_own_shield_holds_and_the_cancel_comes_right_after(db):
    async with Runtime(db, cancel_timeout=NEVER) as runtime:
        handle = await runtime.dispatch(shields_itself())
        await happens("began")
        await handle.cancel()
        assert (await handle.wait()).status == "cancelled"
    assert events == ["began", "shield cleaned up", "job cleaned up"]


@one_store
async def test_after_cancel_timeout_a_job_is_cancelled_without_let_up(db):
    async with Runtime(db, cancel_timeout=0.02) as runtime:
        handle = await runtime.dispatch(stubborn())
        await happens("began")
        await handle.cancel()
        assert (await handle.wait()).status == "cancelled"
    assert events.count("ignored") == 5


@pytest.mark.parametrize(("how", "status"), [("raise", "cancelled"), ("return", "completed")])
async def test_after_a_cancel_there_is_no_retry_and_no_next_step(runtime, how, status):
    handle = await runtime.dispatch(chain(reacts(how), note("next")))
    await happens("began")
    assert await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
    await runtime.drain()
    assert [(await each.snapshot()).status async for each in handle.members()] == [
        status,
        "cancelled",
    ]
    assert events == ["began"]


async def test_a_thread_stays_running_until_it_returns_and_only_then_is_tidied_after(db):
    async with Runtime(db, cancel_timeout=0) as runtime:
        handle = await runtime.dispatch(chain(polls()).finally_(tidy()))
        await happens("began")
        await handle.cancel()
        await happens("asked")
        await fence(runtime)
        snapshot = await handle.snapshot()
        assert (snapshot.status, snapshot.running) == ("cancelling", 1)
        gates["thread"].set()
        assert (await handle.wait()).status == "cancelled"
    assert events == ["began", "asked", "ended", "tidied after cancelled"]


async def test_without_interrupt_running_jobs_finish_unless_a_real_cancel_follows(runtime):
    handle = await runtime.dispatch(batch([chain(wait_at("a"), note("next")), wait_at("b")]))
    await happens("a began", "b began")
    assert await handle.cancel(interrupt=False)
    await fence(runtime)
    gates["a"].set()
    await happens("a ended")
    await handle.cancel()
    assert counts(await handle.wait()) == {"completed": 1, "cancelled": 2}
    assert events[2:] == ["a ended", "b cancelled"]


async def test_cancelling_one_branch_leaves_the_others_running(runtime):
    branches = [chain(wait_at("a"), note("next")), chain(wait_at("b"))]
    handle = await runtime.dispatch(batch(branches, allow_failures=True))
    await happens("a began", "b began")
    first = await anext(handle.members())
    await first.cancel()
    await first.wait()
    gates["b"].set()
    cancelled, other = await handle
    assert not cancelled and other == "b" and "next" not in events


async def test_a_running_finally_is_shielded_from_a_cancel_of_all_above_it(db):
    async with Runtime(db, cancel_timeout=0, shutdown_timeout=0) as runtime:
        inner = note("work").finally_(batch([chain(wait_at("inner"), note("inner's next"))]))
        handle = await runtime.dispatch(batch([inner, plain()]).finally_(wait_at("outer")))
        await happens("inner began", "job began")
        await handle.cancel()
        await fence(runtime)
        gates["inner"].set()
        await happens("outer began")
        await handle.cancel()
        await handle.stop()
        await fence(runtime)
        gates["outer"].set()
        assert (await handle.wait()).status == "cancelled"
    assert events[-4:] == ["inner ended", "inner's next", "outer began", "outer ended"]


async def test_its_own_timeout_still_interrupts_a_finally(runtime):
    handle = await runtime.dispatch(note("work").finally_(wait_at("tidy").options(timeout=0.01)))
    assert (await handle.wait()).error.type == "TimeoutError"


async def test_work_cancelled_while_no_worker_is_up_only_runs_its_finally(db, client):
    handle = await client.dispatch(chain(note("never")).finally_(tidy()))
    assert await handle.cancel()
    async with Runtime(db):
        assert (await handle.wait()).status == "cancelled"
    assert events == ["tidied after cancelled"]


@one_loop
async def test_a_cancel_reaches_another_process_and_outlasts_its_death(db, client, workers, ledger):
    worker = await workers.start(db)
    plan = batch([remote(ledger.path, "a"), chain(remote(ledger.path, "b"))])
    handle = await client.dispatch(plan.finally_(remote_tidy(ledger.path)))
    await ledger.has("began", 2)
    assert await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
    assert sorted(ledger.lines()[2:]) == ["cleaned a", "cleaned b", "tidied cancelled"]

    orphan = await client.dispatch(chain(remote(ledger.path, "c")))
    await ledger.has("began c")
    assert await orphan.cancel(interrupt=False)
    kill(worker)
    async with Runtime(db, shutdown_timeout=0):
        assert (await orphan.wait()).status == "cancelled"
        assert len(ledger.lines("began c")) == 1
        await orphan.restart()
        await ledger.has("began c", 2)


@job
async def fans_out_under_a_cancel(how: str):
    def members():
        yield from [note("never")] * 2500
        while how == "endless":
            yield note("never")

    with anyio.CancelScope(shield=True):  # so that the cancel is still to be delivered
        await current().batch.cancel()
        await until(lambda: current().cancel_requested)
    return batch(members() if how == "endless" else list(members()))


@pytest.mark.parametrize(("how", "completed"), [("large", 1), ("endless", 0)])
async def test_a_returned_plan_is_stored_unless_it_is_still_being_read(runtime, how, completed):
    final = await (await runtime.dispatch(batch([fans_out_under_a_cancel(how)]))).wait()
    assert (final.status, final.completed, events) == ("cancelled", completed, [])
