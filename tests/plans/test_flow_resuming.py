"""Where a flow goes on after a stop, a failure or a cancel."""

import pytest

from asyncjobs import PREVIOUS, InvalidState, JobStopped, batch, end, fail, flow, step, stop

from ..support.waiting import counts, listed
from .support import do, history, member, note_outcome


def delivery(package=None, **on):
    return flow(
        step("package", package or do("package"), next="drive"),
        step("drive", do("drive", PREVIOUS), next="give", on=on),
        step("give", do("give", PREVIOUS)),
    )


@pytest.mark.parametrize(
    ("status", "target", "first_ending", "resumed"),
    [
        ("FAILED", stop(), "stopped", ["drive", "give"]),
        ("FAILED", fail(), "failed", ["drive", "give"]),
        ("ODD", stop(), "stopped", ["give"]),
        ("ODD", fail(), "failed", ["drive", "give"]),
        ("FAILED", stop(restart_at="package"), "stopped", ["package", "drive", "give"]),
    ],
)
async def test_a_flow_that_ended_itself_knows_where_to_resume(
    runtime, script, status, target, first_ending, resumed
):
    script.endings["drive"].append(status)
    handle = await runtime.dispatch(delivery(**{status: target}))
    assert (await handle.wait()).status == first_ending
    await handle.restart()
    assert await handle == "give(drive(package))"
    assert script.ran == ["package", "drive", *resumed]
    assert (await history(handle))[2:] == [
        f"restart {first_ending}",
        *(f"{name} completed" for name in resumed),
    ]


async def test_a_flow_that_was_ended_cannot_be_restarted(runtime, script):
    script.fail("drive")
    handle = await runtime.dispatch(delivery(FAILED=end()))
    assert await handle is None
    for each in handle, await member(handle, 1):
        with pytest.raises(InvalidState, match="cannot be restarted"):
            await each.restart()


async def test_it_resumes_at_the_earliest_open_failure_though_clean_up_ran(runtime, script):
    script.fail("b")
    handle = await runtime.dispatch(
        flow(
            step("a", do("a").options(rerun=True), next="b"),
            step("b", do("b"), next="clean", on={"FAILED": "clean"}),
            step("clean", do("clean")),
        )
    )
    assert (await handle.wait()).status == "failed"
    with pytest.raises(InvalidState, match="restart the flow"):
        await (await member(handle, 1)).restart()
    await handle.restart()
    assert await handle == "clean"
    assert script.ran == ["a", "b", "clean", "a", "b", "clean"]
    assert [entry.run for entry in await handle.history()] == [1, 1, 1, 2, 2, 2, 2]


async def test_after_a_cancel_it_resumes_the_visit_that_it_was_in(runtime, script):
    slow = script.hold("slow")
    handle = await runtime.dispatch(delivery(batch([do("quick"), do("slow")], concurrency=1)))
    await script.started("slow")
    await handle.cancel()
    await handle.wait()
    slow.set()
    await handle.restart()
    await handle
    assert script.ran == ["quick", "slow", "slow", "drive", "give"]
    assert len(await listed(handle.members())) == 3


async def test_a_cancel_during_a_rerun_keeps_the_counts_right(runtime, script):
    script.fail("drive")
    handle = await runtime.dispatch(delivery(do("package").options(rerun=True)))
    await handle.wait()
    await runtime.pause("default")
    await (await member(handle, 1)).restart()
    await handle.cancel()
    assert counts(await handle.wait()) == {"cancelled": 2}
    await handle.restart()
    await runtime.resume("default")
    assert counts(await handle.wait()) == {"completed": 3}


async def test_stop_as_a_target_holds_the_whole_plan_until_a_cancel_lifts_it(runtime, script):
    pausing = flow(step("a", do("a"), next=stop()))
    plan = batch([pausing, do("b")], concurrency=1).finally_(note_outcome("finally"))
    handle = await runtime.dispatch(plan)
    with pytest.raises(JobStopped):
        await handle
    assert script.ran == ["a"]
    assert await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
    assert script.ran == ["a", "finally:cancelled"]
