import pytest

from asyncjobs import PREVIOUS, JobFailed, batch, chain, current, end, fail, flow, job, step

from ..support.waiting import counts
from .support import do, history


@job
async def claim_to_have_failed() -> None:
    current().set_exit_status("FAILED")


async def ending(runtime, plan):
    final = await (await runtime.dispatch(plan)).wait()
    return final.status, final.exit_status


async def test_the_most_specific_pattern_wins(runtime, script):
    patterns = ["*", "A*", "*Z", "ABC*", "???", "AB?", "ABC", "[X]"]
    plan = flow(step("a", do("a"), on={pattern: end(pattern) for pattern in patterns}))
    winners = {"ABC": "ABC", "ABD": "AB?", "AXZ": "???", "ABCD": "ABC*", "AXXZ": "A*", "X": "*"}
    for status, winner in {**winners, "[X]": "[X]", "abcd": "*"}.items():
        script.endings["a"].append(status)
        assert await ending(runtime, plan) == ("completed", winner)


async def test_only_the_literal_matches_a_failure(runtime, script):
    script.fail("a", "a")
    wild = {"*": end(), "FAIL*": end(), "??????": end()}
    assert await ending(runtime, flow(step("a", do("a"), on=wild))) == ("failed", "FAILED")
    literal = flow(step("a", do("a"), on={"FAILED": end("FORGIVEN")}))
    assert await ending(runtime, literal) == ("completed", "FORGIVEN")
    with pytest.raises(JobFailed, match="kept for failures"):
        await runtime.run(claim_to_have_failed())


async def test_an_unmatched_custom_status_fails_only_a_step_that_has_patterns(runtime, script):
    def plan(on):
        return flow(step("a", do("a"), next="b", on=on), step("b", do("b", PREVIOUS)))

    assert await runtime.run(plan({"X": end()})) == "b(a)"
    script.endings["a"] += ["ODD", "ODD"]
    assert await runtime.run(plan({})) == "b(a)"
    with pytest.raises(JobFailed, match="step 'a' ended with 'ODD'"):
        await runtime.run(plan({"X": end()}))


async def test_a_step_takes_its_status_from_a_last_job_or_a_subflow(runtime, script):
    script.endings.update(first=["FIRST"], last=["LAST"], split=["SPLIT"])
    for plan, status in [
        (chain(do("first"), do("last")), "LAST"),
        (batch([do("split")]), "COMPLETED"),
        (flow(step("inner", do("a"), next=end("INNER"))), "INNER"),
        (flow(step("inner", do("a"), next=fail("INNER"))), "FAILED"),
    ]:
        routed = flow(step("s", plan, on={status: end("MATCHED"), "*": fail()}))
        assert await ending(runtime, routed) == ("completed", "MATCHED")


async def test_each_visit_of_a_loop_runs_a_fresh_copy(runtime, script):
    script.endings["poll"] += ["AGAIN", "AGAIN"]
    handle = await runtime.dispatch(
        flow(
            step("start", do("start"), next="poll"),
            step("poll", do("poll", PREVIOUS), on={"AGAIN": "poll"}),
        )
    )
    assert await handle == "poll(poll(poll(start)))"
    final = await handle.snapshot()
    assert (final.step, counts(final)) == ("poll", {"completed": 4})
    statuses = [entry.exit_status for entry in await handle.history()]
    assert statuses == ["COMPLETED", "AGAIN", "AGAIN", "COMPLETED"]


async def test_a_failure_is_open_until_its_step_completes_or_end_forgives_it(runtime, script):
    def plan(after_repair):
        return flow(
            step("a", do("a"), next="b"),
            step("b", do("b", PREVIOUS), on={"FAILED": "repair"}),
            step("repair", do("repair", PREVIOUS), next=after_repair),
        )

    script.fail("b", "b")
    with pytest.raises(JobFailed, match="GiveUp: b"):
        await runtime.run(plan(None))
    assert await runtime.run(plan("b")) == "b(repair(a))"
    script.fail("b")
    forgiven = await runtime.dispatch(plan(end()))
    assert await forgiven == "repair(a)"
    assert await history(forgiven) == ["a completed", "b abandoned", "repair completed"]


async def test_a_loop_that_never_gets_to_its_job_can_be_cancelled(runtime):
    idle = flow(step("idle", chain(), on={"NEVER": "job"}), step("job", do("a")))
    handle = await runtime.dispatch(flow(step("loop", idle, next="loop")))
    assert await handle.cancel()
    assert (await handle.wait()).status == "cancelled"
