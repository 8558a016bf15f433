import asyncio
import contextlib
from typing import Any
from unittest import mock

import pytest

from asyncjobs import (
    GiveUp,
    InvalidState,
    JobFailed,
    Runtime,
    Signal,
    batch,
    chain,
    current,
    race,
    workflow,
)
from asyncjobs._plans import waiting

from ..support.waiting import counts, ended, listed, reaches, result, until
from .jobs import broken, do, done, gates, go, hold, number, take_back, undoable


@workflow
async def tidy() -> None:
    await undoable("reserve")
    try:
        await hold("work")
    except asyncio.CancelledError:
        await do("noticed")
        raise
    finally:
        await batch([hold("clean up")])
        await do("cleaned")


@pytest.mark.parametrize("around", [lambda plan: plan, lambda plan: batch([chain(plan)])])
async def test_a_cancel_is_raised_once_and_the_clean_up_is_shielded(runtime, around):
    handle = await runtime.dispatch(around(tidy().finally_(do("finally"))))
    await until(lambda: "work began" in done)
    assert await handle.cancel()
    await until(lambda: "clean up began" in done)
    await handle.cancel()
    assert (await handle.snapshot()).status == "cancelling"
    gates["clean up"].set()
    assert (await ended(handle)).status == "cancelled"
    assert done[2:] == ["noticed", "clean up began", "clean up", "cleaned", "unreserve", "finally"]
    with pytest.raises(InvalidState, match=r"further steps after its cancel.*member\.restart"):
        await handle.restart()


@workflow
async def waits_tidily() -> None:
    try:
        await go.wait()
    finally:
        await do("cleaned")


async def test_a_cancel_between_a_step_and_the_next_turn_skips_no_clean_up(db, client):
    async with Runtime(db) as runtime:
        await reaches(await runtime.dispatch(waits_tidily(), key="a"), step="go")
    await (handle := await client.get(key="a")).send(go)
    unbegun = await client.dispatch(waits_tidily())
    await handle.cancel(), await unbegun.cancel()
    async with Runtime(db):
        assert {(await ended(each)).status for each in (handle, unbegun)} == {"cancelled"}
    assert done == ["cleaned"]


async def test_a_cancel_right_after_a_restart_skips_no_clean_up(db, client):
    @workflow
    async def books() -> None:
        try:
            await do("book")
            await undoable("charge")
            await do("ship")
        except asyncio.CancelledError:
            await do("cleaned")
            raise

    broken.add("ship")
    async with Runtime(db):
        await ended(handle := await client.dispatch(books()))
    await handle.restart(), await handle.cancel()
    async with Runtime(db):
        await ended(handle)
    assert done == ["book", "charge", "uncharge", "cleaned"]


async def test_a_loser_whose_code_no_longer_fits_waits_to_clean_up(db, client):
    first = "old"

    @workflow
    async def loser() -> None:
        try:
            await do(first)
            await go.wait()
        finally:
            await do("cleaned")

    async with Runtime(db):
        handle = await client.dispatch(race([loser(), number.wait()]))
        await reaches((await listed(handle.members()))[0], step="go")
    first = "new"
    async with Runtime(db):
        await handle.send(number, 1)
        assert (await ended(handle)).error.type == "Diverged"
        first = "old"
        await handle.restart()
        assert await result(handle) == 1
    assert done == ["old", "cleaned"]


@pytest.mark.parametrize("around", [lambda plan: plan, lambda plan: batch([plan])])
async def test_a_diverged_workflow_goes_on_anew_from_a_member_that_is_restarted(db, client, around):
    second = "old"

    @workflow
    async def changes() -> None:
        await do("first")
        await undoable(second)
        await go.wait()

    async with Runtime(db):
        handle = inner = await client.dispatch(around(changes()))
        if (await handle.snapshot()).kind == "batch":
            [inner] = await listed(handle.members())
        await reaches(inner, step="go")
    second = "new"
    async with Runtime(db):
        await handle.send(go)
        assert "members()" in (await ended(handle)).error.message
        await (await listed(inner.members()))[1].restart()
        assert (await reaches(inner, step="go")).error is None
        await handle.send(go), await result(handle)
    assert done == ["first", "old", "new"]


async def test_a_value_of_the_wrong_type_is_replaced_by_restarting_its_wait(runtime):
    @workflow
    async def counts_on() -> int:
        return await number.wait() + 1

    handle = await runtime.dispatch(counts_on())
    with mock.patch.object(waiting, "_receivers", set()):  # as in a process without the type
        await handle.send(Signal("number", Any), "one")
    assert (await ended(handle)).error.type == "Diverged"
    await (await listed(handle.members()))[0].restart()
    await handle.send(number, 1)
    assert await result(handle) == 2


async def test_undoing_an_abandoned_step_does_not_bring_it_back(runtime):
    @workflow
    async def lenient() -> None:
        with contextlib.suppress(JobFailed):
            await do("optional")
        await chain(undoable("charge"))
        await do("ship")

    broken.add("optional")
    await result(handle := await runtime.dispatch(lenient()))
    broken.add("ship")
    await (await listed(handle.members()))[0].restart()
    await ended(handle)
    broken.clear()
    await handle.restart()
    await result(handle)
    assert done[-2:] == ["charge", "ship"]
    steps = [entry.status for entry in await handle.history() if entry.kind == "step"]
    assert steps.count("abandoned") == 3


async def test_one_that_expired_counts_once_after_a_restart(timed, clock):
    handle = await timed.dispatch(three().options(delay=10, expires=5))
    await clock.advance(5)
    assert [each.error.type for each in await listed(handle.failures())] == ["Expired"]
    await handle.restart()
    assert counts(await handle.snapshot()).keys() <= {"pending", "running", "completed"}


async def test_a_workflow_that_loses_a_race_cleans_up(runtime):
    handle = await runtime.dispatch(race([waits_tidily(), hold("other")]))
    await reaches((await listed(handle.members()))[0], step="go")
    gates["other"].set()
    assert await result(handle) == "other"
    assert done[-1] == "cleaned"


@workflow
async def defiant() -> str:
    try:
        await hold("work")
    except asyncio.CancelledError:
        return "swallowed"
    return await do("end")


@pytest.mark.parametrize("interrupt", [True, False])
async def test_it_ends_cancelled_whatever_it_does_and_a_restart_goes_on(runtime, interrupt):
    handle = await runtime.dispatch(defiant())
    await until(lambda: "work began" in done)
    await handle.cancel(interrupt=interrupt)
    if not interrupt:
        gates["work"].set()
    assert (await ended(handle)).status == "cancelled"
    gates["work"].set()
    await handle.restart()
    assert await result(handle) == "end"
    assert done.count("work") == 1
    assert counts(await handle.snapshot()) == {"completed": 3}


@workflow
async def three() -> str:
    await do("a")
    try:
        await do("optional")
    except JobFailed:
        await do("instead")
    return await chain(do("b"), do("c"))


@pytest.mark.parametrize("around", [lambda plan: plan, lambda plan: chain(batch([plan]))])
async def test_a_restart_runs_only_the_step_that_ended_it(runtime, around):
    broken.update(["optional", "c"])
    handle = await runtime.dispatch(around(three()))
    assert (await ended(handle)).error.message == "c is broken"
    broken.clear()
    await handle.restart()
    assert counts(await ended(handle)) == {"completed": 5, "failed": 1}
    assert done == ["a", "instead", "b", "c"]


@workflow
async def order() -> str:
    await do("check")
    await undoable("reserve")
    await do(f"charge {current().uuid()}").undo(take_back("charge"))
    return await do("ship")


async def test_a_refunded_order_is_charged_again_under_a_new_key(runtime):
    broken.add("ship")
    handle = await runtime.dispatch(order())
    await ended(handle)
    broken.clear()
    await handle.restart()
    await result(handle)
    steps = [line.split()[0] for line in done]
    assert steps == [
        "check",
        "reserve",
        "charge",
        "uncharge",
        "unreserve",
        "reserve",
        "charge",
        "ship",
    ]
    assert done[2] != done[6]
    statuses = [entry.status for entry in await handle.history() if entry.kind == "step"]
    assert statuses == ["completed", *["abandoned"] * 3, *["completed"] * 3]


@workflow
async def by_hand(own_error: bool = False) -> str:
    await do("reserve")
    try:
        if own_error and "ship" in broken:
            raise GiveUp("no")
        return await do("ship")
    except Exception:
        await do("release")
        raise


@pytest.mark.parametrize("own_error", [False, True])
async def test_after_further_steps_only_a_member_can_be_restarted(runtime, own_error):
    broken.add("ship")
    handle = await runtime.dispatch(chain(by_hand(own_error), do("end")))
    await ended(handle)
    broken.clear()
    inner, _ = await listed(handle.members())
    for each in (handle, inner):
        with pytest.raises(InvalidState, match=r"further steps.*member\.restart\(\)"):
            await each.restart()
    await (await listed(inner.members()))[0].restart()
    assert await result(handle) == "end"
    assert done == ["reserve", "release", "reserve", "ship", "end"]


async def test_restarting_a_batch_leaves_such_a_workflow_as_it_ended(runtime):
    broken.update(["ship", "other"])
    handle = await runtime.dispatch(batch([by_hand(), do("other")], allow_failures=True))
    await result(handle)
    broken.clear()
    await handle.restart()
    failure, other = await result(handle)
    assert (failure.message, other) == ("ship is broken", "other")
    assert done == ["reserve", "release", "other"]


async def test_a_step_of_a_live_workflow_cannot_be_restarted(runtime):
    broken.add("a")

    @workflow
    async def goes_on() -> None:
        try:
            await do("a")
        except JobFailed:
            await go.wait()

    handle = await runtime.dispatch(goes_on())
    await reaches(handle, step="go")
    with pytest.raises(InvalidState, match="has gone on"):
        await (await listed(handle.members()))[0].restart()
