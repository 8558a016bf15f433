import pytest

from asyncjobs import Debounce, Rate, Snooze, chain, job

from ..controls.doors import doors
from ..support.waiting import result, until
from .jobs import act, script, started


@job(debounce=Debounce(5, key="doc", max_wait=12))
async def index(doc: int, text: str) -> str:
    return act(text)


@job(debounce=Debounce(0.01, key="doc"))
async def visit(doc: int, name: str) -> None:
    await doors.visit(name)


async def test_it_runs_once_calls_have_stopped_with_the_last_arguments(timed, clock):
    first, _ = await timed.dispatch_many([index(1, "x" * 20_000), index(2, "other")])
    await clock.advance(4)
    assert await timed.dispatch_many([index(1, "b"), index(1, "y" * 20_000)]) == [first] * 2
    await clock.advance(4.9)
    assert started == ["other"]
    await clock.advance(0.1)
    assert await result(first) == "y" * 20_000


async def test_the_last_arguments_choose_the_key_of_a_rate(timed, clock):
    await timed.dispatch(index(1, "a").options(rate=Rate(1, per=60, key="text")))
    await clock.advance(5)
    for text in "ab":
        await timed.dispatch(index(1, text).options(rate=Rate(1, per=60, key="text")))
        await clock.advance(5)
    assert started == ["a", "b"]


async def test_max_wait_ends_the_putting_off(timed, clock):
    for second in range(0, 16, 4):
        await timed.dispatch(index(1, f"at {second}"))
        await clock.advance(4)
    assert started == ["at 8"]
    await clock.advance(1)
    assert started == ["at 8", "at 12"]


async def test_calls_during_the_run_make_one_more_after_it(runtime):
    running = await runtime.dispatch(visit(1, "a"))
    await until(lambda: doors.inside)
    again = await runtime.dispatch(visit(1, "b"))
    assert await runtime.dispatch(visit(1, "c")) == again != running
    await doors.settle(runtime, {"a"}, blocked=1)
    doors.open("a", "c")
    await result(again)
    assert doors.started == ["a", "c"]


async def test_a_call_in_a_plan_or_with_a_key_keeps_its_arguments(timed, clock):
    await timed.dispatch(index(1, "keyed"), key="k")
    await timed.dispatch_many([chain(index(1, "step")), index(1, "bare")])
    await clock.advance(0)
    assert started == ["step"]
    await clock.advance(5)
    assert started == ["step", "keyed", "bare"]


def test_bad_waits_are_refused():
    with pytest.raises(ValueError, match="wait"):
        Debounce(0)
    with pytest.raises(ValueError, match="at least the wait"):
        Debounce(5, max_wait=1)
    with pytest.raises(TypeError, match="write debounce=Debounce"):
        job(debounce=5)


@job(debounce=Debounce(5, key="doc"), retries=1, backoff=60)
async def save(doc: int, text: str) -> None:
    act(text)


@pytest.mark.parametrize("setback", [ValueError(), Snooze(60)], ids=["retry", "snooze"])
async def test_old_arguments_never_run_after_newer_ones(timed, clock, setback):
    script["old"] = [setback]
    for text in ("old", "new", "newest"):
        await timed.dispatch(save(1, text))
        await clock.advance(6)
    await clock.advance(200)
    assert started == ["old", "old", "newest"]


async def test_a_call_that_is_put_off_again_or_stopped_holds_back_no_other(timed, clock):
    await timed.pause("default")
    bare, stopped = await timed.dispatch_many([index(1, "first"), index(2, "stopped")])
    await clock.advance(6)
    assert await timed.dispatch(index(1, "put off")) == bare
    await stopped.stop()
    await timed.dispatch(chain(index(1, "a"), index(2, "b")))
    await timed.resume("default")
    await clock.advance(0)
    await stopped.restart()
    await clock.advance(5)
    assert started == ["a", "b", "stopped", "put off"]
