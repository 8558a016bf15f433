from typing import Any

import pytest

from asyncjobs import PREVIOUS, JobCancelled, JobFailed, batch, chain, job

from ..support.waiting import counts, listed, reaches
from .support import do, member, note_outcome

seen = []


@job
async def see(name: str, previous: Any) -> str:
    seen.append((name, previous))
    return name


def watched(plan, name=""):
    then, catch, last = (note_outcome(name + role) for role in ("then", "catch", "finally"))
    return plan.then(then).catch(catch).finally_(last)


async def test_each_outcome_has_its_callbacks(runtime, script):
    script.fail("bad", "bad")
    for plan, callbacks in [
        (do("good"), ["then:completed", "finally:completed"]),
        (do("bad"), ["catch:failed", "finally:failed"]),
        (batch([do("bad")], allow_failures=True), ["catch:completed", "finally:completed"]),
    ]:
        script.ran.clear()
        await (await runtime.dispatch(watched(plan))).wait()
        assert script.ran[1:] == callbacks

    script.ran.clear()
    handle = await runtime.dispatch(watched(do("late").options(delay=3600)))
    assert await handle.cancel()
    with pytest.raises(JobCancelled):
        await handle
    assert script.ran == ["finally:cancelled"]


async def test_then_sees_the_result_and_the_others_see_the_input(runtime, script):
    seen.clear()
    script.fail("c")
    good = do("b").then(see("then", PREVIOUS)).then(see("second then", PREVIOUS))
    bad = do("c").catch(see("catch", PREVIOUS)).finally_(see("finally", PREVIOUS))
    await (await runtime.dispatch(chain(do("a"), good, bad))).wait()
    assert seen == [("then", "b"), ("second then", "then"), ("catch", "b"), ("finally", "b")]


async def test_a_chain_that_fails_at_once_in_a_tolerant_batch_leaves_nothing_open(runtime, script):
    script.fail("a")
    failing = chain(do("a"), do("b").finally_(do("never reached")))
    handle = await runtime.dispatch(watched(batch([failing, do("c")], allow_failures=True)))
    failure, result = await handle
    assert not failure and (failure.type, failure.message, result) == ("GiveUp", "a", "c")
    assert counts(await handle.snapshot()) == {"completed": 1, "failed": 1, "cancelled": 1}
    assert script.ran[2:] == ["catch:completed", "finally:completed"]


async def test_a_failure_cancels_siblings_and_callbacks_run_inside_out(runtime, script):
    failing, cleaning = script.hold("bad"), script.hold("inner finally:cancelled")
    script.hold("slow"), script.fail("bad")
    handle = await runtime.dispatch(watched(batch([do("bad"), watched(do("slow"), "inner ")])))
    await script.started("slow")
    failing.set()
    await script.started("inner finally:cancelled")
    assert (await handle.snapshot()).status == "cancelling"
    assert not await handle.cancel()
    cleaning.set()
    assert (await handle.wait()).status == "failed"
    assert script.ran[2:] == ["inner finally:cancelled", "catch:failed", "finally:failed"]


async def test_a_failed_then_fails_the_plan_and_a_restart_runs_only_callbacks(runtime, script):
    script.fail("then:completed")
    handle = await runtime.dispatch(watched(batch([do("a")])))
    with pytest.raises(JobFailed, match="note_outcome failed"):
        await handle
    assert await (await member(handle, 0)) == "a"
    await handle.restart()
    assert await handle == ["a"]
    first_run, second_run = script.ran[:3], script.ran[3:]
    assert first_run == ["a", "then:completed", "finally:failed"]
    assert second_run == ["then:completed", "finally:completed"]


async def test_callbacks_that_fail_beside_a_failure_are_only_recorded(runtime, script):
    script.fail("a", "catch", "first")
    plan = do("a").catch(do("catch")).catch(do("skipped"))
    handle = await runtime.dispatch(plan.finally_(do("first")).finally_(do("second")))
    assert (await handle.wait()).error.message == "a"
    assert script.ran == ["a", "catch", "first", "second"]
    assert [each.error.message for each in await listed(handle.failures())] == script.ran[:3]


async def test_under_a_cancel_the_next_step_cleans_up_after_one_that_completed(runtime, script):
    making = script.hold("make")
    plan = chain(do("make"), do("use").finally_(do("remove")), do("c").finally_(do("unreached")))
    handle = await runtime.dispatch(plan)
    await script.started("make")
    assert await handle.cancel(interrupt=False)
    making.set()
    assert counts(await handle.wait()) == {"completed": 1, "cancelled": 2}
    assert script.ran == ["make", "remove"]


async def test_finally_is_shielded_from_cancel_and_stop(runtime, script):
    cleaning = script.hold("clean")
    plan = chain(do("a").finally_(chain(do("clean"), do("clean more"))), do("b"))
    handle = await runtime.dispatch(plan)
    await script.started("clean")
    assert await handle.stop() and await handle.cancel()
    cleaning.set()
    assert (await handle.wait()).status == "cancelled"
    assert script.ran == ["a", "clean", "clean more"]


async def test_a_member_cancelled_ahead_cancels_its_batch_in_this_run_only(runtime, script):
    first = script.hold("a")
    script.hold("b")
    handle = await runtime.dispatch(chain(do("a"), batch([do("b"), do("c")])))
    assert await (await member(handle, 1, 1)).cancel()
    first.set()
    assert counts(await handle.wait()) == {"completed": 1, "cancelled": 2}
    await handle.restart()
    await reaches(handle, completed=2, running=1)
