import asyncio
import gc
import logging
import time
import weakref
from itertools import pairwise

import pytest

from asyncjobs import GiveUp, JobFailed, Retry, Runtime, Snooze, batch, current, job
from asyncjobs._worker.outcomes import backoff
from asyncjobs.testing import Clock

from ..support.waiting import until
from .jobs import events, forever, gates, happens, note, one_loop, one_store, wait_at

ERRORS = {
    "ok": None,
    "value": lambda: ValueError("no good"),
    "connection": ConnectionResetError,
    "retry": Retry,
    "retry at once": lambda: Retry(after=0),
    "give up": lambda: GiveUp("it is gone"),
    "snooze": lambda: Snooze(0),
    "snooze a minute": lambda: Snooze(60),
    "timeout": lambda: TimeoutError("mine"),
    "cancelled": lambda: asyncio.CancelledError("mine"),
    "exit": lambda: SystemExit("mine"),
    "keyboard": lambda: KeyboardInterrupt("mine"),
}


def act(script):
    if error := ERRORS[script[min(current().attempt, len(script)) - 1]]:
        raise error()
    return current().attempt


@job(backoff=0, timeout=60)
async def follow(script: list[str]) -> int:
    await asyncio.sleep(0)
    return act(script)


@job
def follow_in_thread(script: list[str]) -> int:
    return act(script)


@job(retries=5, backoff=0, retry_on=ConnectionError)
async def choosy(script: list[str]) -> int:
    async def member():
        return act(script)

    if script[0] != "ok" and current().attempt % 2:
        return await member()
    async with asyncio.TaskGroup() as group:
        task = group.create_task(member())
    return task.result()


@job(retries=3)
async def always_fails() -> None:
    raise ValueError


@job(timeout=0.02, backoff=0)
async def overruns(defiantly: bool = False) -> None:
    try:
        await forever()
    except asyncio.CancelledError:
        await asyncio.sleep(0.001)
        events.append("cleaned up")
        if not defiantly:
            raise


@job(timeout=0.02, retries=1, backoff=0)
def overruns_in_thread() -> None:
    events.append("began")
    while not current().cancel_requested:
        time.sleep(0.002)
    events.append("asked")
    gates["thread"].wait()
    events.append("ended")


class Large:
    pass


def fail_while_holding():
    large = Large()
    events.append(weakref.ref(large))
    raise ValueError(large)


@job
async def holds() -> None:
    await asyncio.sleep(0)
    fail_while_holding()


@job
def holds_in_thread() -> None:
    fail_while_holding()


@job
async def blocks_the_loop() -> None:
    gates["logged"].wait()


async def ending(runtime, plan):
    final = await (await runtime.dispatch(plan)).wait()
    return final.status, final.attempt, final.error is not None and final.error.type


async def test_a_job_is_retried_until_it_returns_or_its_retries_are_used_up(runtime):
    assert await ending(runtime, follow(["value", "ok"])) == ("failed", 1, "ValueError")
    assert await runtime.run(follow(["value", "value", "ok"]).options(retries=2)) == 3
    assert await ending(runtime, follow(["value"]).options(retries=2)) == (
        "failed",
        3,
        "ValueError",
    )


async def test_retry_give_up_and_snooze_steer_the_next_attempt(runtime):
    hurried = follow(["retry at once"]).options(retries=1, backoff=3600)
    assert await ending(runtime, hurried) == ("failed", 2, "Retry")
    assert await runtime.run(follow(["snooze", "snooze", "ok"])) == 3
    with pytest.raises(JobFailed, match="it is gone") as raised:
        await runtime.run(follow(["give up"]).options(retries=5))
    assert raised.value.snapshot.attempt == 1


@one_store
async def test_retry_on_chooses_the_errors_also_from_within_a_task_group(runtime):
    assert await runtime.run(choosy(["connection", "connection", "retry", "snooze", "ok"])) == 5
    assert await ending(runtime, choosy(["value"])) == ("failed", 1, "ValueError")
    assert (await ending(runtime, choosy(["retry", "value"])))[:2] == ("failed", 2)
    assert (await ending(runtime, choosy(["retry", "give up"])))[:2] == ("failed", 2)


@one_loop
async def test_backoff_follows_its_list_or_else_doubles(db):
    async def pauses(handle):
        starts = [entry.started_at for entry in await handle.history()]
        return [(b - a).total_seconds() for a, b in pairwise(starts)]

    clock = Clock()
    async with Runtime(db, clock=clock) as runtime:
        listed = await runtime.dispatch(always_fails().options(backoff=[5, 60]))
        default = await runtime.dispatch(always_fails())
        snoozer = follow(["snooze a minute"] * 12 + ["value", "ok"])
        snoozed = await runtime.dispatch(snoozer.options(retries=1, backoff=[7, 900]))
        await clock.advance(3600)
        assert await pauses(listed) == [5, 60, 60]
        for pause, least in zip(await pauses(default), [1, 2, 4], strict=True):
            assert least <= pause <= 1.25 * least
        assert await snoozed == 14
        assert await pauses(snoozed) == [60] * 12 + [7]


def test_the_default_backoff_is_jittered_and_at_attempt_100_000_is_the_cap():
    assert len({backoff(None, 3) for _ in range(10)}) > 1
    assert backoff(None, 100_000) == 3600


@one_store
async def test_a_timeout_cancels_the_job_and_counts_as_a_failure(runtime):
    with pytest.raises(JobFailed, match=r"timeout of 0\.02 s") as raised:
        await runtime.run(overruns().options(retries=1))
    assert events == ["cleaned up"] * 2
    assert "await forever()" in raised.value.snapshot.error.traceback
    assert await ending(runtime, overruns(True)) == ("failed", 1, "TimeoutError")
    assert await ending(runtime, wait_at("x").options(timeout=0.01)) == (
        "failed",
        1,
        "TimeoutError",
    )


@one_store
async def test_a_thread_that_overruns_has_no_second_attempt_beside_it(runtime):
    handle = await runtime.dispatch(overruns_in_thread())
    await happens("asked")
    await runtime.run(note("meanwhile").options(delay=0.02))
    assert (await handle.snapshot()).status == "running"
    gates["thread"].set()
    assert (await handle.wait()).error.type == "TimeoutError"
    assert events == ["began", "asked", "meanwhile", "ended", "began", "asked", "ended"]


@one_store
async def test_a_jobs_own_timeout_cancel_or_exit_fails_that_job_alone(runtime):
    kinds = ["timeout", "cancelled", "exit"]
    raisers = [each([kind]) for each in (follow, follow_in_thread) for kind in kinds]
    plan = batch([wait_at("other"), *raisers, follow_in_thread(["keyboard"])], allow_failures=True)
    handle = await runtime.dispatch(plan)
    async for snapshot in handle.watch():
        if snapshot.failed == 7:
            gates["other"].set()
    other, *failures = await handle
    assert other == "other" and runtime.healthy
    types = ["TimeoutError", "CancelledError", "SystemExit"] * 2 + ["KeyboardInterrupt"]
    assert [str(each) for each in failures] == [f"{kind}: mine" for kind in types]
    assert all(__file__ in each.traceback.splitlines()[1] for each in failures)


@one_store
@pytest.mark.parametrize("holder", [holds, holds_in_thread])
async def test_what_a_failed_job_held_is_freed_without_a_collection(runtime, holder, caplog):
    caplog.set_level("CRITICAL")  # or pytest would keep the record, and with it the exception
    gc.disable()
    try:
        assert await ending(runtime, holder()) == ("failed", 1, "ValueError")
        await until(lambda: events[0]() is None)
    finally:
        gc.enable()


@one_store
@one_loop
async def test_a_job_that_blocks_the_loop_is_named_in_the_log(runtime, caplog):
    def release(record):
        if "event_loop_blocked" in record.getMessage() and "blocks_the" in record.getMessage():
            gates["logged"].set()
        return True

    caplog.handler.addFilter(release)
    try:
        with caplog.at_level(logging.WARNING):
            assert await ending(runtime, blocks_the_loop()) == ("completed", 1, False)
    finally:
        caplog.handler.removeFilter(release)
    assert f"job='{blocks_the_loop.name}'" in caplog.text


@job(timeout=0.2)
async def lasts_until_timeout() -> None:
    began = time.monotonic()
    try:
        await asyncio.Event().wait()
    finally:
        events.append(time.monotonic() - began)


@one_store
async def test_jobs_with_the_same_timeout_each_get_all_of_it(runtime):
    await runtime.run(batch([note("quick").options(timeout=60 + n) for n in range(40)]))
    await runtime.run(note("quick").options(timeout=0.2))
    plans = [lasts_until_timeout().options(delay=delay) for delay in (0.05, 0.1, 0.15)]
    for handle in await runtime.dispatch_many(plans):
        assert (await handle.wait()).error.type == "TimeoutError"
    lasted = [each for each in events if isinstance(each, float)]
    assert len(lasted) == 3 and min(lasted) > 0.19
