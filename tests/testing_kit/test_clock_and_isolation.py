from datetime import UTC, datetime, timedelta

import pytest

from asyncjobs import InvalidState, JobFailed, NotFound, Runtime, Snooze, chain, current, job
from asyncjobs.testing import Clock, isolate, job_context

START = datetime(2030, 1, 1, tzinfo=UTC)


@job(queue="reports")
async def due_at() -> datetime:
    if current().attempt == 1:
        raise Snooze(60)
    return current().scheduled_at


@job
async def awaits_another() -> datetime:
    return await current().runtime.run(due_at().options(delay=3600))


@job
async def advances() -> None:
    await current().runtime._settings.clock.advance(1)


@job
async def report() -> str:
    context = current()
    context.progress(1, 4, "counting")
    context.set_exit_status("DONE")
    context.log.info("reported")
    await context.save_checkpoint(context.checkpoint + 1)
    return f"{context.attempt} {context.outcome.status} {context.cancel_requested}"


async def test_advancing_runs_each_thing_at_its_own_time(any_db):
    clock = Clock(START)
    async with Runtime(any_db, clock=clock) as runtime:
        steps = await runtime.dispatch(chain(due_at().options(delay=600), due_at()))
        waiter = await runtime.dispatch(awaits_another())
        await clock.advance(719)
        assert (await steps.snapshot()).completed == 1
        await clock.advance(timedelta(hours=1))
        assert await steps == START + timedelta(seconds=720)
        assert (await waiter.snapshot()).finished_at == START + timedelta(seconds=3660)
        assert clock.now() == START + timedelta(seconds=4319)

        await clock.advance(timedelta(days=8))
        with pytest.raises(NotFound):
            await steps.snapshot()


async def test_a_clock_refuses_to_go_back_or_to_be_moved_by_a_job():
    async with Runtime(":memory:", clock=(clock := Clock())) as runtime:
        with pytest.raises(ValueError, match="0 or more"):
            await clock.advance(-1)
        with pytest.raises(JobFailed, match="call it in the test"):
            await runtime.run(advances())


async def test_job_context_supplies_current_and_shows_what_the_job_did():
    with job_context(attempt=2, outcome="failed", checkpoint=4) as context:
        assert await report.fn() == "2 failed False"
        with pytest.raises(InvalidState, match=r"job_context\(runtime="):
            _ = context.runtime
    assert (context.checkpoint, context.exit_status) == (5, "DONE")
    assert (context.fraction, context.message) == (0.25, "counting")
    with pytest.raises(InvalidState, match="only inside a job"):
        current()


async def test_isolate_gives_a_fresh_store_and_puts_everything_back(tmp_path):
    runtime = Runtime(tmp_path / "jobs.db", work=False, queues=["other"])
    for _ in range(2):
        with isolate(runtime, clock=(clock := Clock(START))):
            runtime.overrides[dict] = list
            async with runtime.lifespan():
                assert [each async for each in runtime.find()] == []
                handle = await runtime.dispatch(due_at())
                await clock.advance(60)
                assert await handle == clock.now()
    assert list(tmp_path.iterdir()) == [] and runtime.overrides == {}
    async with runtime:
        assert (tmp_path / "jobs.db").exists() and (await runtime.stats()).workers == []
        with pytest.raises(InvalidState, match="must come before"), isolate(runtime):
            pass
