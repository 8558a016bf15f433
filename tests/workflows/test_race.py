import asyncio
import contextlib
from datetime import timedelta

import pytest

from asyncjobs import PREVIOUS, InvalidPlan, InvalidState, JobFailed, chain, job, race, sleep

from ..support.waiting import counts, ended, listed, result, until
from .jobs import broken, do, done, gates, go, hold, take_back, undoable


@job
async def stubborn() -> str:
    done.append("stubborn began")
    with contextlib.suppress(asyncio.CancelledError):
        await asyncio.Event().wait()
    return "stubborn"


async def test_the_first_to_complete_wins_and_the_others_clean_up_first(runtime):
    broken.add("bad")
    slow = chain(undoable("book"), hold("slow")).finally_(do("tidy"))
    plan = race([do("bad"), slow, hold("fast"), sleep(1000)]).then(take_back(PREVIOUS))
    handle = await runtime.dispatch(plan)
    await until(lambda: "slow began" in done)
    gates["fast"].set()
    assert await result(handle) == "fast"
    assert done[-4:] == ["fast", "unbook", "tidy", "unfast"]
    assert counts(await handle.snapshot()) == {"completed": 2, "failed": 1, "cancelled": 1}


async def test_a_loser_that_completed_too_is_undone_and_the_winner_is_not(runtime):
    winner = hold("winner").undo(take_back(PREVIOUS))
    handle = await runtime.dispatch(race([stubborn().undo(take_back(PREVIOUS)), winner]))
    await until(lambda: "stubborn began" in done)
    gates["winner"].set()
    assert await result(handle) == "winner"
    assert done[-2:] == ["winner", "unstubborn"]


async def test_it_fails_if_all_fail_and_can_be_restarted(runtime):
    broken.update("ab")
    handle = await runtime.dispatch(race([do("a"), do("b")]))
    with pytest.raises(JobFailed, match="is broken"):
        await result(handle)
    broken.remove("b")
    await handle.restart()
    assert await result(handle) == "b"


async def test_a_restart_does_not_change_the_winner(runtime):
    broken.add("tell")
    handle = await runtime.dispatch(race([hold("slow"), do("fast")]).then(do("tell")))
    assert (await ended(handle)).status == "failed"
    loser, _ = await listed(handle.members())
    with pytest.raises(InvalidState, match="has lost"):
        await loser.restart()
    broken.clear()
    gates["slow"].set()
    await handle.restart()
    assert await result(handle) == "fast"
    assert "slow" not in done and done.count("fast") == 1
    assert len(await listed(handle.as_completed())) == 2


async def test_a_winner_that_was_undone_runs_again_and_loses_to_no_old_timeout(timed, clock):
    broken.add("ship")
    handle = await timed.dispatch(chain(race([undoable("a"), sleep(60)]), do("ship")))
    await ended(handle)
    broken.clear()
    await clock.advance(3600)
    await handle.restart()
    await result(handle)
    assert done == ["a", "una", "a", "ship"]


async def test_what_its_then_did_is_not_undone_with_the_losers(runtime):
    await runtime.run(race([do("a")]).then(undoable("tell")))
    assert done == ["a", "tell"]


async def test_a_losers_failed_undo_outlives_pruning_and_is_retried(timed, clock):
    broken.add("unbook")
    handle = await timed.dispatch(race([chain(undoable("book"), go.wait()), hold("winner")]))
    await until(lambda: "book" in done)
    gates["winner"].set()
    await result(handle)
    await clock.advance(timedelta(days=30))
    broken.clear()
    await handle.restart()
    assert await result(handle) == "winner"
    assert done[-2:] == ["winner", "unbook"]
    assert await listed(handle.failures()) == []


def test_a_race_needs_plans():
    with pytest.raises(InvalidPlan, match="at least one"):
        race([])
    with pytest.raises(TypeError, match="list of plans"):
        race(sleep(1))
