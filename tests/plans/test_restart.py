"""Stop and restart on jobs, chains and batches."""

import pytest

from asyncjobs import PREVIOUS, InvalidState, Runtime, batch, chain, current, job
from asyncjobs.testing import Clock

from ..support.waiting import counts, reaches
from .support import do, fan_out, history, member, note_outcome


@job(retries=1, backoff=0)
async def count_to_three() -> int:
    count = (current().checkpoint or 0) + 1
    await current().save_checkpoint(count)
    if count < 3:
        raise RuntimeError(count)
    return count


async def test_a_job_restarts_with_its_checkpoint_and_keeps_its_history(runtime):
    handle = await runtime.dispatch(count_to_three())
    assert (await handle.wait()).status == "failed"
    await handle.restart()
    assert await handle == 3
    entries = await handle.history()
    assert [(each.kind, each.status, each.run, each.attempt) for each in entries] == [
        ("attempt", "failed", 1, 1),
        ("attempt", "failed", 1, 2),
        ("restart", "failed", 2, 0),
        ("attempt", "completed", 2, 1),
    ]
    assert [each.error.message for each in entries[:2]] == ["1", "2"]
    assert all(each.started_at <= each.finished_at for each in entries)


async def test_completed_members_are_left_alone_unless_marked_rerun(runtime, script):
    script.fail("d")
    again = chain(do("b"), do("c")).options(rerun=True)
    handle = await runtime.dispatch(chain(do("a").then(do("a then")), again, do("d", PREVIOUS)))
    await handle.wait()
    await handle.restart()
    assert await handle == "d(c)"
    assert script.ran == ["a", "a then", "b", "c", "d", "b", "c", "d"]


async def test_only_work_that_did_not_complete_can_be_restarted(runtime, script):
    running = script.hold("a")
    handle = await runtime.dispatch(do("a"))
    await script.started("a")
    with pytest.raises(InvalidState, match="it is running"):
        await handle.restart()
    running.set()
    await handle
    with pytest.raises(InvalidState, match="it is completed"):
        await handle.restart()


async def test_the_stored_plan_is_resumed_though_its_source_has_changed(runtime, script):
    script.plans["fan"] = batch([do("a"), do("b")], concurrency=1)
    script.fail("b")
    handle = await runtime.dispatch(fan_out("fan"))
    await handle.wait()
    script.plans["fan"] = batch([do("new")])
    await handle.restart()
    assert await handle == ["a", "b"]
    assert script.ran == ["fan", "a", "b", "b"]
    jobs = [(each.run, each.status) for each in await handle.history() if each.name == do.name]
    assert jobs == [(1, "completed"), (1, "failed"), (2, "completed")]


async def test_restarting_a_member_reopens_its_ancestors_for_it_alone(runtime, script):
    script.fail("a", "b")
    plan = batch([do("a"), do("b")], allow_failures=True, concurrency=1)
    handle = await runtime.dispatch(chain(plan.then(do("then")).catch(do("catch"))))
    await handle
    await (await member(handle, 0, 1)).restart()
    assert [bool(result) for result in await handle] == [False, True]
    assert counts(await handle.snapshot()) == {"completed": 1, "failed": 1}
    await handle.restart()
    assert await handle == ["a", "b"]
    assert script.ran == ["a", "b", "catch", "b", "catch", "a", "then"]


async def test_restarting_a_member_reruns_the_steps_that_it_depends_on(runtime, script):
    script.fail("use")
    using = batch([do("use", PREVIOUS)], allow_failures=True).finally_(do("remove"))
    handle = await runtime.dispatch(chain(do("make").options(rerun=True), using))
    await handle
    await (await member(handle, 1, 0)).restart()
    assert await handle == ["use(make)"]
    assert script.ran == ["make", "use", "remove"] * 2


async def test_a_restart_does_not_serve_a_delay_twice(db, script):
    clock = Clock()
    async with Runtime(db, clock=clock) as runtime:
        await runtime.pause("default")
        handle = await runtime.dispatch(do("a").options(delay=3600))
        await clock.advance(3600)
        await handle.cancel()
        await handle.restart()
        await runtime.resume("default")
        await runtime.drain()
        assert script.ran == ["a"]


async def test_two_members_restart_while_their_batch_waits_for_its_turn(runtime, script):
    script.fail("a", "b", "other")
    inner = batch([do("a"), do("b")], allow_failures=True)
    handle = await runtime.dispatch(batch([inner, do("other")], allow_failures=True, concurrency=1))
    await handle
    other = script.hold("other")
    for address in (1,), (0, 0), (0, 1):
        await (await member(handle, *address)).restart()
    other.set()
    assert await handle == [["a", "b"], "other"]
    assert counts(await handle.snapshot()) == {"completed": 3}


async def test_a_member_is_not_restarted_once_its_plan_has_gone_on(runtime, script):
    script.fail("a", "c")
    script.hold("finally")
    gone_on = await runtime.dispatch(chain(batch([do("a")], allow_failures=True), do("b")))
    await gone_on
    with pytest.raises(InvalidState, match="a later step"):
        await (await member(gone_on, 0, 0)).restart()
    closing = await runtime.dispatch(chain(do("c")).finally_(do("finally")))
    await script.started("finally")
    with pytest.raises(InvalidState, match="winding down"):
        await (await member(closing, 0)).restart()


async def test_a_stop_lets_running_jobs_finish_and_a_restart_is_the_same_run(runtime, script):
    first = script.hold("a")
    plan = chain(do("a").options(rerun=True), do("b")).finally_(note_outcome("finally"))
    handle = await runtime.dispatch(plan)
    await script.started("a")
    assert await (await member(handle, 1)).stop()
    await reaches(handle, status="stopping")
    first.set()
    final = await handle.wait()
    assert (final.status, counts(final)) == ("stopped", {"completed": 1, "pending": 1})
    await handle.restart()
    assert await handle == "b"
    assert script.ran == ["a", "b", "finally:completed"]
    assert "restart stopped" in await history(handle)
    assert {entry.run for entry in await handle.history()} == {1}
    assert not await handle.stop()


async def test_a_stop_is_lifted_while_a_job_still_runs(runtime, script):
    first = script.hold("a")
    handle = await runtime.dispatch(chain(do("a"), do("b")))
    await script.started("a")
    await handle.stop()
    await handle.restart()
    assert (await handle.snapshot()).status == "running"
    first.set()
    assert await handle == "b"
    assert [entry.kind for entry in await handle.history()] == ["restart", "step", "step"]
