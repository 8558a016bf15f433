"""Returning a call, or a chain that ends in one, is no nesting."""

import pytest

from asyncjobs import PREVIOUS, chain, job, sleep, workflow

from ..support.waiting import counts, ended, result
from .jobs import add, broken, do, done, undoable


@job
async def count_up(value: int, last: int):
    await do.fn(str(value))
    return value if value == last else count_up(value + 1, last)


@job
async def by_chains(value: int, last: int):
    await do.fn(str(value))
    return value if value == last else chain(add(value), sleep(0), by_chains(PREVIOUS, last))


@workflow
async def by_workflows(value: int, last: int):
    await do(str(value))
    return value if value == last else by_workflows(value + 1, last)


@pytest.mark.parametrize("loop", [count_up, by_chains, by_workflows])
async def test_a_loop_outruns_the_limit_on_nesting_and_resumes_where_it_failed(runtime, loop):
    broken.add("110")
    handle = await runtime.dispatch(chain(loop(1, 120), add(PREVIOUS)))
    assert (await ended(handle)).error.message == "110 is broken"
    broken.clear()
    await handle.restart()
    assert await result(handle) == 121
    assert done == [str(value) for value in range(1, 121)]
    assert counts(await handle.snapshot()).keys() == {"completed"}


@job
async def booking(value: int):
    step = undoable("12") if value == 12 else do(str(value))
    return value if value == 16 else chain(step, booking(value + 1))


async def test_a_restart_of_a_loop_resumes_at_the_turn_that_was_undone(runtime):
    broken.add("15")
    handle = await runtime.dispatch(booking(1))
    await ended(handle)
    broken.clear()
    await handle.restart()
    assert await result(handle) == 16
    assert done[11:] == ["12", "13", "14", "un12", "12", "13", "14", "15"]
