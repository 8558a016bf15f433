import asyncio
import contextlib

import pytest

from asyncjobs import JobFailed, Runtime, batch, current, job
from asyncjobs._worker import lookahead, worker

from ..support.waiting import counts, reaches
from .jobs import events, fence, gates, happens, note, one_store, wait_at

AHEAD = 300


@job
async def descend(depth: int) -> int:
    if not depth:
        return 1
    handles = await current().runtime.dispatch_many([descend(depth - 1)] * 2)
    return sum(await asyncio.gather(*handles))


@job
async def awaits_its_batch() -> None:
    await current().batch


@job
async def gives_up_waiting() -> None:
    handle = await current().runtime.dispatch(note("never").options(delay=3600))
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(handle, 0.01)
    await wait_at.fn("after")


@job
async def lends_then_works() -> None:
    await current().runtime.run(note("child"))
    await wait_at.fn("after")


@job
async def fails_at(gate: str) -> None:
    await wait_at.fn(gate)
    raise ValueError


@pytest.mark.parametrize("bound", [{"concurrency": 1}, {"queues": {"default": 1}}])
async def test_a_job_that_awaits_a_handle_lends_its_slot(db, bound):
    async with Runtime(db, **bound) as runtime:
        assert await runtime.run(descend(3)) == 8
        with pytest.raises(JobFailed, match="InvalidState"):
            await runtime.run(batch([awaits_its_batch()]))


@pytest.mark.parametrize("lender", [lends_then_works, gives_up_waiting])
async def test_a_job_has_its_slot_again_however_its_wait_ended(db, lender):
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        await runtime.dispatch(lender())
        await happens("after began")
        other = await runtime.dispatch(note("other"))
        await fence(runtime)
        gates["after"].set()
        await other
    assert events[-2:] == ["after ended", "other"]


@pytest.fixture
def eager(monkeypatch):
    """A worker that takes every job for quick, however loaded the machine is."""
    monkeypatch.setattr(lookahead, "_QUICK", 60)
    monkeypatch.setattr(lookahead, "_AHEAD_SECONDS", 60_000)
    monkeypatch.setattr(worker, "_STALL_CHECK", 3600)


async def stall(runtime, slow=wait_at):
    """A batch whose slow member has the only slot, with members behind it claimed ahead."""
    for before in range(40, 60):
        events.clear()
        members = [*[note("quick")] * before, slow("slow"), *[note("behind")] * AHEAD]
        handle = await runtime.dispatch(batch(members))
        await happens("slow began")
        await fence(runtime)
        if (await handle.snapshot()).running > 1:
            return handle
        await handle.cancel()
        await handle.wait()
    raise AssertionError("nothing was claimed ahead")


@pytest.mark.parametrize("how", ["cancel", "stop", "pause", "failure"])
async def test_jobs_claimed_ahead_are_given_back_unstarted(db, eager, how):
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        handle = await stall(runtime, fails_at if how == "failure" else wait_at)
        if how == "cancel":
            await handle.cancel(interrupt=False)
        elif how == "stop":
            await handle.stop()
        elif how == "pause":
            await runtime.pause("default")
        gates["slow"].set()
        await runtime.drain()
        left = "pending" if how in ("stop", "pause") else "cancelled"
        assert counts(await handle.snapshot())[left] == AHEAD
        assert "behind" not in events


async def test_jobs_claimed_ahead_are_given_back_on_leaving_and_use_no_attempt(db, client, eager):
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        handle = await client.get((await stall(runtime)).id)
    assert counts(await handle.snapshot())["pending"] == AHEAD + 1
    _, behind, *_ = [each async for each in handle.members("pending")]
    snapshot = await behind.snapshot()
    assert (snapshot.attempt, snapshot.started_at) == (0, None) and "behind" not in events


async def test_jobs_claimed_ahead_go_to_other_workers_once_jobs_turn_slow(db, eager, monkeypatch):
    monkeypatch.setattr(worker, "_STALL_CHECK", 0.025)
    async with Runtime(db, concurrency=1, shutdown_timeout=0) as runtime:
        members = [*[note("quick")] * 50, wait_at("slow"), *[note("behind")] * AHEAD]
        handle = await runtime.dispatch(batch(members))
        await happens("slow began")
        async with Runtime(db):
            await reaches(handle, completed=50 + AHEAD, running=1)
    assert events.count("behind") == AHEAD


async def test_quick_jobs_in_one_queue_do_not_have_anothers_slow_ones_claimed_ahead(db, eager):
    async with Runtime(db, queues={"default": 10, "slow": 1}, shutdown_timeout=0) as runtime:
        slow = await runtime.dispatch(batch([wait_at("slow")] * 20).options(queue="slow"))
        await runtime.run(batch([note("quick")] * AHEAD))
        assert counts(await slow.snapshot()) == {"running": 1, "pending": 19}


@one_store
async def test_the_application_gets_turns_while_many_jobs_start(runtime):
    turn, turns = 0, []

    @job(name="notes its turn")
    async def notes_its_turn() -> None:
        turns.append(turn)

    running = asyncio.ensure_future(runtime.run(batch([notes_its_turn()] * 100)))
    while not running.done():
        turn += 1
        await asyncio.sleep(0)
    assert len(turns) == 100 and max(map(turns.count, turns)) <= 50
