import contextlib

import pytest

from asyncjobs import (
    PREVIOUS,
    Debounce,
    GiveUp,
    InvalidArguments,
    InvalidPlan,
    JobFailed,
    Limit,
    Ordered,
    Snooze,
    batch,
    chain,
    end,
    flow,
    job,
    race,
    sleep,
    step,
    workflow,
)

from ..controls.doors import doors
from .jobs import act, script, started


@job(ordered="account", retries=1, backoff=10)
async def deliver(account: str, name: str) -> None:
    act(name)


@job(ordered=Ordered("account", skip_failed=True))
async def notify(account: str, name: str) -> None:
    act(name)


@job(ordered="account", limit=Limit(2))
async def visit(account: str, name: str) -> None:
    await doors.visit(name)


@job(ordered="account")
async def page(account: str, number: int):
    act(number)
    return page(account, number + 1) if number < 2 else None


@job
async def prepare() -> None: ...


async def test_order_holds_through_retries_and_snoozes_whatever_the_priority(timed, clock):
    script["a0"] = [ValueError(), Snooze(5)]
    calls = [deliver("a", f"a{i}").options(priority=i) for i in range(4)]
    await timed.dispatch_many([*calls, deliver("b", "b0")])
    await clock.advance(14)
    assert sorted(started) == ["a0", "a0", "b0"]
    await clock.advance(1)
    assert started[3:] == ["a0", "a1", "a2", "a3"]


async def test_the_order_is_that_of_being_reached_not_dispatched(timed, clock):
    script["first"] = [Snooze(20)]
    await timed.dispatch(chain(prepare().options(delay=5), deliver("a", "third")))
    await timed.dispatch_many([deliver("a", "first"), deliver("a", "second")])
    await clock.advance(20)
    assert started == ["first", "first", "second", "third"]


@pytest.mark.parametrize(("remedy", "again"), [("restart", ["bad"]), ("delete", [])])
@pytest.mark.parametrize(
    "around", [lambda call: call, chain, lambda call: flow(step("only", call))], ids="jcf"
)
async def test_a_failure_holds_back_the_rest(timed, clock, around, remedy, again):
    script["bad"] = [GiveUp()]
    bad, _ = await timed.dispatch_many([around(deliver("a", "bad")), deliver("a", "next")])
    await clock.advance(3600)
    assert started == ["bad"]
    await getattr(bad, remedy)()
    await clock.advance(0)
    assert started == ["bad", *again, "next"]


@pytest.mark.parametrize(("ending", "after"), [(end(), ["next"]), (None, [])], ids=["end", "fail"])
async def test_a_flow_lets_the_rest_go_only_if_it_completes(timed, clock, ending, after):
    script["bad"] = [GiveUp()]
    first = step("first", deliver("a", "bad"), on={"FAILED": "mend"})
    mended = flow(first, step("mend", prepare().options(delay=5), next=ending))
    await timed.dispatch_many([mended, deliver("a", "next")])
    await clock.advance(4)
    assert started == ["bad"]
    await clock.advance(1)
    assert started == ["bad", *after]


@workflow
async def insist() -> None:
    with contextlib.suppress(JobFailed):
        await deliver("a", "bad")
    with contextlib.suppress(JobFailed):
        await deliver("a", "bad")


async def test_a_workflow_keeps_a_failed_steps_turn_until_it_completes(timed, clock):
    script["bad"] = [Snooze(1), GiveUp(), GiveUp()]
    await timed.dispatch(insist())
    await clock.advance(0)
    await timed.dispatch(deliver("a", "next"))
    await clock.advance(1)
    assert started == ["bad", "bad", "bad", "next"]


async def test_what_is_skipped_cancelled_or_expired_holds_back_nothing(timed, clock):
    script.update(bad=[GiveUp()], asleep=[Snooze(3600)])
    await timed.dispatch_many([notify("a", "bad"), notify("a", "after bad")])
    await clock.advance(0)
    calls = [deliver("a", "asleep"), deliver("a", "late").options(expires=5), deliver("a", "last")]
    asleep, _, _ = await timed.dispatch_many(calls)
    await clock.advance(10)
    await asleep.cancel()
    await clock.advance(0)
    assert started == ["bad", "after bad", "asleep", "last"]


async def test_keys_share_a_limit_and_one_that_waits_for_its_turn_takes_no_place(runtime):
    await runtime.dispatch_many([visit(name[0], name) for name in ("a0", "a1", "b0", "c0")])
    await doors.settle(runtime, {"a0", "b0"}, blocked=2)
    doors.open("b0")
    await doors.settle(runtime, {"a0", "c0"}, blocked=1)
    doors.open("a0")
    await doors.settle(runtime, {"a1", "c0"}, blocked=0)


async def test_a_job_may_return_a_call_with_its_own_key(timed, clock):
    await timed.dispatch(page("a", 0))
    await clock.advance(0)
    assert started == [0, 1, 2]


def test_what_cannot_be_ordered_is_refused():
    async def send(account: str) -> None: ...

    for options in ({"unique": True}, {"debounce": Debounce(1)}):
        with pytest.raises(InvalidPlan, match="cannot have both"):
            job(name="refused", ordered="account", **options)(send)
    with pytest.raises(InvalidPlan, match="did you mean 'account'"):
        job(name="refused", ordered="acount")(send)
    with pytest.raises(InvalidArguments, match="cannot be PREVIOUS"):
        deliver(PREVIOUS, "name")


@job(ordered="account")
async def post(account: str, name: str) -> None:
    act(name)


async def test_a_plans_own_callbacks_pass_its_failure_and_others_do_not(timed, clock):
    script.update(b=[GiveUp()], undo=[GiveUp()])
    plan = chain(post("k", "a").undo(post("k", "undo")), post("k", "b").catch(post("k", "catch")))
    handle = await timed.dispatch(plan.finally_(batch([post("k", "f1"), post("k", "f2")])))
    await clock.advance(0)
    await timed.dispatch(post("other", "x").then(post("k", "later")))
    await clock.advance(0)
    assert started == ["a", "b", "catch", "undo", "f1", "f2", "x"]
    assert (await handle.snapshot()).status == "failed"
    await handle.delete()
    await clock.advance(0)
    assert started[7:] == ["later"]


async def test_the_failed_loser_of_a_race_holds_back_nothing_once_that_is_won(timed, clock):
    script["loser"] = [GiveUp()]
    await timed.dispatch_many([race([post("k", "loser"), sleep(5)]), post("k", "next")])
    await clock.advance(5)
    assert started == ["loser", "next"]


async def test_clean_up_that_was_waiting_passes_too_but_a_then_does_not(timed, clock):
    script["b"] = [Snooze(1), GiveUp()]
    members = [post("k", "a").finally_(chain(batch([post("k", "finally")]))), post("k", "b")]
    members.append(prepare().then(post("k", "then")))
    await timed.dispatch(batch(members, allow_failures=True))
    await clock.advance(1)
    assert started == ["a", "b", "b", "finally"]


async def test_clean_up_passes_a_sibling_that_is_still_in_its_callbacks(timed, clock):
    script["b"] = [GiveUp()]
    members = [post("k", "b").catch(sleep(10)), sleep(5).finally_(post("k", "finally"))]
    await timed.dispatch(batch(members, allow_failures=True))
    await clock.advance(5)
    assert started == ["b", "finally"]


A, B = post("k", "a"), post("k", "b")
RESTARTS = {  # a plan, what fails in it, and what runs after the restart
    "undo": (chain(A.undo(post("k", "u")), B), "b u", "u a b next"),
    "batch": (batch([A.undo(prepare()), B], concurrency=1), "b", "a b next"),
    "then": (chain(A.then(B).undo(prepare())), "b", "a b next"),
    "catch": (B.catch(post("k", "c")), "b c", "b next"),
    "finally": (chain(A, B).finally_(post("k", "f")), "a f", "a next b f"),
    "only finally": (A.finally_(post("k", "f")), "f", "f next"),
}


@pytest.mark.parametrize("case", RESTARTS)
async def test_a_restarted_plan_never_waits_behind_its_own_failures(timed, clock, case):
    plan, failing, then = RESTARTS[case]
    script.update({name: [GiveUp()] for name in failing.split()})
    handle = await timed.dispatch(plan)
    await clock.advance(0)
    started.clear()
    await timed.dispatch(post("k", "next"))
    await clock.advance(0)
    await handle.restart()
    await clock.advance(0)
    assert started == then.split()
