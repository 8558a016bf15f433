import pytest

from asyncjobs import (
    PREVIOUS,
    InvalidArguments,
    InvalidPlan,
    Limit,
    Rate,
    Runtime,
    Snooze,
    batch,
    job,
)

from ..controls.doors import doors
from ..support.waiting import result, until
from .jobs import act, script, started


@job(rate=Rate(100, per=60, cost="tokens"))
async def ask(name: str, tokens: float = 10) -> None:
    act(name)


@job
async def plain(name: str) -> None:
    act(name)


@job
async def visit(name: str) -> None:
    await doors.visit(name)
    act(name)


API = Rate(100, per=1, name="api")
SHARING = pytest.mark.parametrize(
    "control", [{}, {"rate": API}, {"rate": API, "limit": Limit(9)}], ids=["job", "rate", "both"]
)


async def test_a_start_takes_its_cost_and_a_large_one_is_not_overtaken(timed, clock):
    await timed.dispatch_many([ask("a", 49.5), ask("b"), ask("large", 100)])
    await clock.advance(30)
    await timed.dispatch_many([ask(f"small {i}", 1) for i in range(101)])
    await clock.advance(29)
    assert started == ["a", "b"]
    for count in (3, 103, 104):
        await clock.advance(1)
        assert len(started) == count and started[2] == "large"
        await clock.advance(59)
        assert len(started) == count


@pytest.mark.parametrize("how", ["cancel", "delete"])
async def test_removing_a_large_one_lets_those_behind_it_go(timed, clock, how):
    _, large, _ = await timed.dispatch_many([ask("a"), ask("large", 100), ask("b")])
    await clock.advance(1)
    await (large.cancel() if how == "cancel" else large.delete(force=True))
    await clock.advance(0)
    assert started == ["a", "b"]


@pytest.mark.parametrize("cost", [101, -1, float("nan"), PREVIOUS])
def test_a_cost_that_could_never_be_paid_is_refused_at_the_call(cost):
    with pytest.raises(InvalidArguments):
        ask("a", cost)


async def test_a_rate_as_an_option_of_calls_and_of_containers(timed, clock):
    rate = Rate(1, per=10, name="imports")
    plans = [batch([plain(f"{i}"), plain(f"{i}")]).options(rate=rate) for i in range(2)]
    await timed.dispatch_many([*plans, ask("call", 100).options(rate=rate)])
    for expected in (["0", "0"], ["1", "1"], ["call"]):
        await clock.advance(1)
        assert started == expected
        started.clear()
        await clock.advance(8)
        assert not started
        await clock.advance(1)
    with pytest.raises(InvalidPlan, match="takes a name"):
        batch([]).options(rate=Rate(1, per=1))
    with pytest.raises(InvalidPlan, match="cost of rate names no parameter"):
        plain("a").options(rate=Rate(1, per=1, cost="tokens"))


@SHARING
async def test_a_shared_snooze_holds_all_back_until_one_has_got_through(timed, clock, control):
    script["0"] = [Snooze(30, shared=True), Snooze(30, shared=True)]
    await timed.dispatch(plain("0").options(**control))
    await clock.advance(1)
    await timed.dispatch_many([plain("0").options(**control)] * 4)
    await timed.dispatch(ask("unrelated"))
    await clock.advance(28)
    assert started == ["0", "unrelated"]
    await clock.advance(30)
    assert started == ["0", "unrelated", "0"]
    await clock.advance(1)
    assert started[3:] == ["0"] * 5


@SHARING
async def test_the_rest_wait_while_the_first_runs_and_it_may_be_cancelled(runtime, control):
    script["snoozer"] = [Snooze(0, shared=True)]
    doors.open("snoozer")
    await runtime.pause("held")
    others = [visit(name).options(queue="held", **control) for name in "abc"]
    handles = await runtime.dispatch_many(others)
    snoozer = await runtime.dispatch(visit("snoozer").options(**control).options(queue="held"))
    await snoozer.update(queue="default")
    script["snoozer"].append(Snooze(3600))
    await until(lambda: len(started) == 2)
    await runtime.resume("held")
    await until(lambda: doors.inside)
    await result(await runtime.dispatch(ask("a round trip later")))
    [probe] = doors.inside
    await handles["abc".index(probe)].cancel()
    await until(lambda: doors.inside - {probe})
    await result(await runtime.dispatch(ask("a round trip later")))
    [second] = doors.inside
    doors.open(second)
    await until(lambda: doors.inside == {*"abc"} - {probe, second})


@SHARING
async def test_of_several_workers_only_one_goes_first(db, clock, control):
    script["first"] = [Snooze(30, shared=True)] * 4
    call = plain("first").options(**control)
    async with Runtime(db, clock=clock) as one, Runtime(db, clock=clock) as other:
        await one.dispatch(call)
        await clock.advance(0)
        handle = await other.dispatch(batch([call] * 20))
        await clock.advance(119)
        assert len(started) == 4
        await clock.advance(1)
        await result(handle)


async def test_a_snooze_is_shared_by_the_rates_key_and_across_jobs(timed, clock):
    by_name = Rate(100, per=1, key="name", name="hosts")
    script["down"] = [Snooze(30, shared=True)]
    await timed.dispatch(plain("down").options(rate=by_name))
    await clock.advance(0)
    await timed.dispatch_many([ask(host).options(rate=by_name) for host in ("down", "up")])
    await clock.advance(29)
    assert started == ["down", "up"]
    await clock.advance(1)
    assert started == ["down", "up", "down", "down"]
