import dataclasses
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from asyncjobs import (
    InvalidState,
    JobCancelled,
    JobFailed,
    JobStopped,
    Runtime,
    batch,
    chain,
    current,
    flow,
    job,
    step,
)
from asyncjobs.testing import Clock

from ..support.waiting import counts, listed, reaches
from .jobs import boom, held, latches, note, square

START = datetime(2030, 1, 1, tzinfo=UTC)


@job(queue="files")
async def copy(source: Path, times: int = 1):
    current().progress(1, 4, message="copied")
    current().set_exit_status("COPIED")


@job
async def fan_out(count: int):
    return batch([square(n) for n in range(count)])


@job
async def awaits(id: str):
    return await (await current().runtime.get(id))


@job
async def awaits_its_batch():
    await current().batch


async def test_a_snapshot_has_every_field_and_to_dict_is_json(db):
    clock = Clock(START)
    async with Runtime(db, clock=clock) as runtime:
        plan = copy(Path("a"), times=2).options(delay=60, tags=["t"])
        handle = await runtime.dispatch(plan, key="k")
        before = await handle.snapshot()
        await clock.advance(90)
        after = await handle.wait()
    due = START + timedelta(seconds=60)
    assert (before.status, before.attempt, before.progress, before.run_at) == ("pending", 0, 0, due)
    assert before.started_at is before.finished_at is before.exit_status is None
    expected = {
        "id": handle.id,
        "parent_id": None,
        "name": copy.name,
        "kind": "job",
        "key": "k",
        "tags": ["t"],
        "queue": "files",
        "tenant": None,
        "args": {"source": "a", "times": 2},
        "step": None,
        "status": "completed",
        "attempt": 1,
        "exit_status": "COPIED",
        "error": None,
        "message": "copied",
        "created_at": "2030-01-01T00:00:00Z",
        **dict.fromkeys(["run_at", "started_at", "finished_at"], "2030-01-01T00:01:00Z"),
        "total": 1,
        "pending": 0,
        "running": 0,
        "completed": 1,
        "failed": 0,
        "cancelled": 0,
        "progress": 1.0,
    }
    assert after.to_dict() == json.loads(json.dumps(after.to_dict())) == expected
    with pytest.raises(dataclasses.FrozenInstanceError):
        after.status = "failed"


async def test_a_member_knows_its_parent_and_its_step(runtime):
    handle = await runtime.dispatch(flow(step("only", boom("why")), name="steps"))
    whole = await handle.wait()
    [visit] = [await each.snapshot() async for each in handle.members()]
    assert (whole.kind, whole.name, whole.args, whole.step) == ("flow", "steps", None, "only")
    assert (visit.parent_id, visit.step, visit.exit_status) == (handle.id, "only", "FAILED")
    error = whole.to_dict()["error"]
    assert (error["type"], error["message"], whole.error) == ("ValueError", "why", visit.error)


async def test_counts_and_progress_cover_the_jobs_below_and_a_cancel_freezes_progress(runtime):
    members = [fan_out(2), boom(), chain(held("a"), square(1))]
    handle = await runtime.dispatch(batch(members, allow_failures=True).finally_(note("end")))
    midway = await reaches(handle, completed=3, failed=1, progress=4.5 / 6)
    assert counts(midway) == {"completed": 3, "failed": 1, "running": 1, "pending": 1}
    await handle.cancel()
    final = await handle.wait()
    assert counts(final) == {"completed": 3, "failed": 1, "cancelled": 2}
    assert final.progress == midway.progress


async def test_watch_gives_changes_and_ends_with_the_final_one(runtime):
    handle = await runtime.dispatch(chain(held("0"), held("1")))
    seen = []
    async for snapshot in handle.watch():
        assert snapshot not in seen[-1:] and counts(snapshot)
        seen.append(snapshot)
        if snapshot.progress in (0.25, 0.75):
            latches[str(snapshot.completed)].set()
    progress = [each.progress for each in seen]
    assert progress == sorted(progress) and {0.25, 0.75, 1} <= set(progress)
    assert [seen[-1]] == [await handle.wait()] == await listed(handle.watch())


async def test_awaiting_raises_an_ordinary_exception_with_the_snapshot(runtime):
    later = square(1).options(delay=3600)
    failed, cancelled, stopped = await runtime.dispatch_many([boom(), later, later])
    await cancelled.cancel()
    await stopped.stop()
    for handle, error in [(failed, JobFailed), (cancelled, JobCancelled), (stopped, JobStopped)]:
        with pytest.raises(error) as caught:
            await handle
        assert isinstance(caught.value, Exception) and caught.value.snapshot == await handle.wait()


async def test_a_job_that_awaits_lends_its_slot_but_cannot_await_its_own_plan(db):
    async with Runtime(db, concurrency=1) as runtime:
        await runtime.pause("other")
        other = await runtime.dispatch(square(3).options(queue="other"))
        waiting = await runtime.dispatch(awaits(other.id))
        await reaches(waiting, status="running")
        await runtime.resume("other")
        assert await waiting == 9
        with pytest.raises(JobFailed, match="InvalidState: a job cannot wait for a plan"):
            await runtime.run(batch([chain(awaits_its_batch())]))
    with pytest.raises(InvalidState, match="not started"):
        await waiting.snapshot()
    async with runtime:
        assert await waiting == 9
