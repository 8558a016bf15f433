import asyncio
import contextvars
import logging
import threading
from typing import Any

import pytest

from asyncjobs import InvalidState, JobFailed, Runtime, batch, chain, current, job

from ..support.waiting import reaches
from .jobs import events, gates, one_store

tenant = contextvars.ContextVar("tenant", default="nobody")


def look():
    events.append((current(), threading.current_thread()))
    current().log.warning("looked", at="things")
    current().set_exit_status("SEEN")


@job
async def looks() -> None:
    look()


@job
def looks_in_thread() -> None:
    look()


@job
def reports() -> None:
    for done in range(100_001):
        current().progress(done, 200_000, f"row {done}")
    gates["half"].wait()
    current().progress(0, 10)
    gates["again"].wait()


@job(retries=2, backoff=0)
async def counts_up() -> Any:
    await current().save_checkpoint([*(current().checkpoint or []), current().attempt])
    if current().attempt < 3:
        raise ValueError
    return current().checkpoint


@job
def counts_up_in_thread() -> Any:
    if current().checkpoint is None:
        current().save_checkpoint_sync({"row": 7})
        raise ValueError
    return current().checkpoint


@job
async def saves_wrongly(how: str) -> None:
    if how == "sync":
        current().save_checkpoint_sync(1)
    await current().save_checkpoint(object())


@job
async def swaps_tenant(pause: bool) -> str:
    found = tenant.get()
    tenant.set("a job")
    events.append(asyncio.current_task())
    if pause:
        await asyncio.sleep(0)
    return found


@job
def swaps_tenant_in_thread() -> str:
    found = tenant.get()
    tenant.set("a thread")
    return found


def test_current_outside_a_job_says_what_to_do():
    with pytest.raises(InvalidState, match="job_context"):
        current()


@pytest.mark.parametrize("looker", [looks, looks_in_thread])
async def test_current_describes_the_running_job(runtime, looker, caplog):
    with caplog.at_level(logging.WARNING):
        alone = await runtime.dispatch(looker())
        final = await alone.wait()
    [(context, thread)] = events
    assert (thread is threading.current_thread()) == (looker is looks)
    assert (context.id, context.attempt, context.runtime) == (alone.id, 1, runtime)
    assert (context.batch, context.outcome, context.checkpoint) == (None, None, None)
    assert not context.cancel_requested and context.scheduled_at == final.created_at
    assert final.exit_status == "SEEN"
    assert all(part in caplog.text for part in ("looked", "at='things'", alone.id, looker.name))

    outer = await runtime.dispatch(batch([batch([chain(looker())])]).then(looker()))
    await outer
    (member, _), (callback, _) = events[1:]
    assert member.batch == await anext(outer.members()) and member.outcome is None
    assert (callback.outcome.id, callback.outcome.status) == (outer.id, "completed")


async def test_progress_is_coalesced_and_the_latest_arrives(runtime):
    handle = await runtime.dispatch(reports())
    await reaches(handle, progress=0.5, message="row 100000")
    gates["half"].set()
    await reaches(handle, progress=0, status="running")
    gates["again"].set()
    assert (await handle.wait()).progress == 1


async def test_a_checkpoint_is_seen_by_the_next_attempt_and_by_a_restart(runtime):
    assert await runtime.run(counts_up()) == [1, 2, 3]
    handle = await runtime.dispatch(counts_up_in_thread())
    assert (await handle.wait()).status == "failed"
    await handle.restart()
    assert await handle == {"row": 7}


@one_store
async def test_a_checkpoint_that_cannot_be_saved_says_why(runtime):
    with pytest.raises(JobFailed, match="await current"):
        await runtime.run(saves_wrongly("sync"))
    with pytest.raises(JobFailed, match="plain JSON"):
        await runtime.run(saves_wrongly("object"))


@one_store
async def test_a_job_shares_no_context_variable_and_no_task(db):
    token = tenant.set("the request")
    async with Runtime(db, concurrency=1) as runtime:
        jobs = [swaps_tenant(False), swaps_tenant(True), swaps_tenant_in_thread()] * 4
        assert await runtime.run(batch(jobs)) == ["nobody"] * 12
        assert await runtime.run(chain(*jobs)) == "nobody"
    assert len({*events, asyncio.current_task()}) == 17
    assert tenant.get() == "the request"
    tenant.reset(token)
