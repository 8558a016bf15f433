import asyncio
import os
from dataclasses import dataclass

import pytest

from asyncjobs import (
    PREVIOUS,
    Inject,
    InvalidArguments,
    InvalidPlan,
    JobFailed,
    Limit,
    Rate,
    Runtime,
    Snooze,
    batch,
    chain,
    collect,
    current,
    job,
    workflow,
)

from ..controls.doors import doors
from ..support.waiting import ended, listed, reaches, result, until
from .jobs import act, script, started


@collect(size=3, within=2, retries=1, backoff=10)
async def shout(words: list[str]) -> list[str | Exception]:
    act("".join(words))
    return [script[word].pop(0) if script.get(word) else word.upper() for word in words]


@dataclass
class Row:
    table: str
    value: int


@collect(size=10, within=0, key=lambda row: row.table)
def insert(rows: "list[Row]", *, offset: int = Inject(lambda: 100)) -> "list[Row]":  # noqa: UP037
    act(str([row.value for row in rows]))
    return [Row(row.table, row.value + offset) for row in rows]


@collect(size=2, within=0, process=True)
def pids(numbers: list[int]) -> list[int]:
    return [os.getpid()] * len(numbers)


@collect(size=2, within=60, limit=Limit(1))
async def visit(names: list[str]) -> None:
    await doors.visit("".join(names))


@collect(within=0, timeout=0.05)
async def faulty(modes: list[str]) -> list[int]:
    await asyncio.sleep(60 if "slow" in modes else 0)
    return [1]


@job
async def echo(text: str) -> str:
    return text


@collect(key=lambda word: word[0])
async def by_initial(words: list[str]) -> None:
    act(" ".join(words))


@workflow
async def shout_twice(word: str) -> str:
    return await shout(await shout(word) + "x")


async def test_calls_run_together_once_there_are_enough_or_the_time_is_up(timed, clock):
    handle = await timed.dispatch(batch([shout(letter) for letter in "abcdefg"]))
    await clock.advance(1)
    step = await timed.dispatch(chain(echo("h"), shout(PREVIOUS), echo(PREVIOUS)))
    await clock.advance(0.9)
    assert started == ["abc", "def"]
    await clock.advance(0.1)
    assert started[2:] == ["gh"]
    assert (await result(handle), await result(step)) == ([*"ABCDEFG"], "H")


async def test_each_call_has_its_own_failure_and_retries(timed, clock):
    script.update(a=[ValueError("once")], b=[ValueError("once"), ValueError("twice")])
    a, b, c = await timed.dispatch_many([shout(letter) for letter in "abc"])
    await clock.advance(12)
    assert started == ["abc", "ab"]
    assert [(await each.snapshot()).attempt for each in (a, b, c)] == [2, 2, 1]
    assert (await result(a), await result(c)) == ("A", "C")
    with pytest.raises(JobFailed, match="twice"):
        await result(b)


async def test_a_rate_counts_attempts_and_an_attempt_can_snooze_for_all(timed, clock):
    script["def"] = [Snooze(60, shared=True)]
    calls = [shout(letter).options(rate=Rate(1, per=10)) for letter in "abcdefghi"]
    handle = await timed.dispatch(batch(calls))
    await clock.advance(69)
    assert started == ["abc", "def"]
    await clock.advance(11)
    assert await result(handle) == [*"ABCDEFGHI"] and len(started) == 4


@pytest.mark.parametrize(("mode", "error"), [("short", "got 2 items and"), ("slow", "timeout")])
async def test_a_wrong_length_or_a_timeout_fails_all(runtime, mode, error):
    for handle in await runtime.dispatch_many([faulty(mode)] * 2):
        with pytest.raises(JobFailed, match=error):
            await result(handle)


async def test_keys_keep_items_apart_and_types_threads_and_processes_work(runtime):
    rows = [Row("ab"[i % 2], i) for i in range(4)]
    handle = await runtime.dispatch(batch([insert(row) for row in rows]))
    assert await result(handle) == [Row(row.table, row.value + 100) for row in rows]
    assert sorted(started) == ["[0, 2]", "[1, 3]"]
    assert os.getpid() not in await result(await runtime.dispatch(batch([pids(1), pids(2)])))


async def test_the_key_of_previous_is_found_once_it_is_there(timed, clock):
    rate = Rate(3, per=60)
    words = ["ant", "bee", "ape", "", "bat"]
    steps = [chain(echo(word), by_initial(PREVIOUS).options(rate=rate)) for word in words]
    handle = await timed.dispatch(
        batch([*steps, by_initial("asp").options(rate=rate)], allow_failures=True)
    )
    await clock.advance(2)
    assert sorted(started) == ["ant ape asp", "bee bat"]
    assert (await result(handle))[3].type == "IndexError"


async def test_workflows_await_collected_calls_together(timed, clock):
    script["b"] = [ValueError()]
    handle = await timed.dispatch(batch([shout_twice(letter) for letter in "abc"]))
    await clock.advance(20)
    assert await result(handle) == ["AX", "BX", "CX"]
    assert started == ["abc", "AxCx", "b", "Bx"]


async def test_one_cancel_spares_the_others_and_all_of_them_interrupt(runtime):
    a, b, c, d = await runtime.dispatch_many([visit(name) for name in "abcd"])
    await until(lambda: doors.inside == {"ab"})
    await a.cancel()
    await reaches(a, status="cancelling")
    await result(await runtime.dispatch(echo("a round trip later")))
    assert doors.inside == {"ab"}
    doors.open("ab")
    assert [(await ended(each)).status for each in (a, b)] == ["cancelled", "completed"]
    await until(lambda: doors.inside == {"cd"})
    await c.delete(force=True)
    await d.cancel()
    assert (await ended(d)).status == "cancelled" and not doors.inside


async def test_a_shutdown_puts_every_call_back(db):
    async with Runtime(db, shutdown_timeout=0) as runtime:
        handle = await runtime.dispatch(batch([visit("a"), visit("b")]))
        await until(lambda: doors.inside)
    doors.open("ab")
    async with runtime:
        assert await result(handle) == [None, None]


def test_what_cannot_be_collected_is_refused():
    async def fine(items: list[int]) -> None: ...
    async def two(items: list[int], more: int) -> None: ...
    async def no_list(item: int) -> None: ...

    with pytest.raises(InvalidArguments):
        shout(["a"])
    for function in (two, no_list):
        with pytest.raises(TypeError, match="takes one list"):
            collect(name="refused")(function)
    for options in ({"unique": True}, {"ordered": "items"}, {"rate": Rate(1, 1, cost="items")}):
        with pytest.raises(InvalidPlan):
            collect(name="refused", **options)(fine)
    with pytest.raises(TypeError, match="parentheses"):
        collect(fine)


def tell(words: list[str]) -> None:
    for index, word in enumerate(words):
        current().emit(word.upper(), item=None if word == "whose" else index)


@collect(size=2, within=0.05)
def tell_in_thread(words: list[str]) -> None:
    tell(words)


@collect(size=2, within=0.05, process=True)
def tell_in_process(words: list[str]) -> None:
    tell(words)


@pytest.mark.parametrize("teller", [tell_in_thread, tell_in_process])
async def test_output_goes_to_the_plan_of_the_item_that_it_names(runtime, teller):
    with pytest.raises(JobFailed, match=r"emit\(value, item=i\)"):
        await result(await runtime.dispatch(teller("whose")))
    handles = await runtime.dispatch_many([teller("a"), teller("b")])
    assert [[e.value for e in await listed(h.output())] for h in handles] == [["A"], ["B"]]
