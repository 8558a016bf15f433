import asyncio
from datetime import datetime, timedelta
from typing import Any

import aiosqlite
import asyncpg
import pydantic
import pytest

from asyncjobs import (
    PREVIOUS,
    InvalidArguments,
    InvalidState,
    JobFailed,
    Runtime,
    Signal,
    batch,
    chain,
    job,
    race,
    sleep,
)
from asyncjobs.testing import fake

from ..support.waiting import ended, listed, reaches, result
from .jobs import Decision, add, approval, broken, do, gates, go, hold, number


@job
async def who(decision: Decision) -> str:
    return decision.by


async def test_a_sleep_passes_previous_on_and_ends_on_time(timed, clock):
    until = clock.now() + timedelta(days=2)
    handle = await timed.dispatch(chain(add(1), sleep(3600), sleep(until), add(PREVIOUS), sleep(0)))
    await clock.advance(timedelta(days=2, seconds=-1))
    second = await (await listed(handle.members()))[2].snapshot()
    assert (second.status, second.run_at) == ("pending", until)
    assert second.message.startswith("sleeps until ")
    await clock.advance(1)
    assert await result(handle) == 3


async def test_a_sleep_is_cancelled_at_once_and_a_restart_serves_only_the_rest(timed, clock):
    handle = await timed.dispatch(chain(sleep(100), do("after")))
    await clock.advance(70)
    await handle.cancel()
    assert (await ended(handle)).status == "cancelled"
    await handle.restart()
    await clock.advance(29)
    assert (await handle.snapshot()).status == "pending"
    await clock.advance(1)
    assert await result(handle) == "after"


def test_bad_times_are_refused_where_they_are_written():
    with pytest.raises(ValueError, match="naive"):
        sleep(datetime(2030, 1, 1))
    with pytest.raises(TypeError, match="seconds or a timedelta"):
        sleep("5m")
    with pytest.raises(InvalidArguments, match="approval"):
        approval.wait(timeout=1, default="no")


async def test_a_value_arrives_typed_through_any_handle(runtime):
    handle = await runtime.dispatch(chain(do("ask"), approval.wait(), who(PREVIOUS)))
    _, wait, last = await listed(handle.members())
    await reaches(wait, message="waits for the signal 'approval'")
    await last.send(approval, Decision(True, "ada"))
    assert await result(handle) == "ada"
    assert await wait == Decision(True, "ada")


async def test_early_values_are_kept_and_each_goes_to_one_wait_oldest_first(runtime):
    waits = batch([number.wait() for _ in range(4)])
    handle = await runtime.dispatch(chain(hold("ask"), waits))
    for value, key in [(1, "a"), (9, "a"), (2, None)]:
        await handle.send(number, value, key=key)
    gates["ask"].set()
    await reaches(handle, completed=1)
    for value, key in [(9, "a"), (3, "b"), (4, None)]:
        await handle.send(number, value, key=key)
    assert await result(handle) == [1, 2, 3, 4]
    await handle.send(number, 9, key="b")  # a webhook that comes again is still no error
    with pytest.raises(InvalidState, match="has ended"):
        await handle.send(number, 5)


async def test_a_wrong_value_is_refused_and_nothing_is_sent(runtime):
    handle = await runtime.dispatch(approval.wait())
    for signal, value in [(approval, "yes"), (go, 1), (Signal("approval", Any), {"by": 3})]:
        with pytest.raises(InvalidArguments, match="the signal"):
            await handle.send(signal, value)
    with pytest.raises(TypeError, match="takes a Signal"):
        await handle.send("approval", True)
    await handle.send(Signal("approval", Any), {"ok": True})
    assert await result(handle) == Decision(True)


async def test_a_timeout_gives_the_default_or_fails(timed, clock):
    waits = approval.wait(60, default=Decision(False)), approval.wait(60, default=None)
    lenient, strict = await timed.dispatch_many([batch(waits), go.wait(timeout=60)])
    await clock.advance(60)
    assert await result(lenient) == (Decision(False), None)
    with pytest.raises(JobFailed, match="TimeoutError: the signal 'go' was not sent in 60 s"):
        await result(strict)
    await strict.restart()
    await clock.advance(59)
    await strict.send(go)
    assert await result(strict) is None


@pytest.mark.parametrize(("sent_after", "taken"), [(60, (7, -1)), (61, (-1, 7))])
async def test_a_value_that_meets_its_timeout_counts_once(db, clock, sent_after, taken):
    """No worker is there to see the timeout first."""
    async with Runtime(db, clock=clock, work=False) as client:
        first = number.wait(60, default=-1)
        handle = await client.dispatch(chain(first, number.wait(60, default=-1)))
        await clock.advance(sent_after)
        await handle.send(number, 7)
        async with Runtime(db, clock=clock):
            await clock.advance(60)
            assert tuple(await listed(handle.results())) == taken


async def test_a_value_that_loses_to_a_cancel_or_a_race_stays(runtime):
    either = race([number.wait(), go.wait()])
    handle = await runtime.dispatch(chain(hold("ask"), either, number.wait(), add(PREVIOUS)))
    await handle.send(go)
    await handle.send(number, 5)
    await handle.cancel()
    await ended(handle)
    gates["ask"].set()
    await handle.restart()
    assert await result(handle) == 6


async def test_a_stop_holds_a_timeout_back(timed, clock):
    handle = await timed.dispatch(go.wait(timeout=5).catch(do("too late")))
    await handle.stop()
    await clock.advance(10)
    assert (await handle.snapshot()).status == "stopped"
    await handle.restart()
    assert (await ended(handle)).error.type == "TimeoutError"


async def test_a_restart_for_a_callback_takes_no_second_value(runtime):
    broken.add("tell")
    handle = await runtime.dispatch(number.wait().then(do("tell")))
    await handle.send(number, 1)
    assert (await ended(handle)).status == "failed"
    broken.clear()
    await handle.restart()
    assert await result(handle) == 1


async def test_senders_side_by_side_lose_and_repeat_nothing(runtime, client):
    handle = await runtime.dispatch(batch([number.wait() for _ in range(40)]))
    other = await client.get(handle.id)
    sends = [h.send(number, n, key=str(n)) for n in range(40) for h in (handle, other)]
    await asyncio.gather(*sends)
    assert sorted(await result(handle)) == list(range(40))


async def test_a_send_commits_or_rolls_back_with_the_application(runtime, db):
    handle = await runtime.dispatch(batch([number.wait(), number.wait()]))
    if db.startswith("postgres"):
        connection = await asyncpg.connect(db.partition("?")[0])
    else:
        connection = await aiosqlite.connect(db, isolation_level=None)
    try:
        for value, key, end in [(1, "a", "ROLLBACK"), (2, "a", "COMMIT"), (3, "a", "COMMIT")]:
            await connection.execute("BEGIN")
            await handle.send(number, value, key=key, connection=connection)
            if db.startswith("postgres"):  # the open transaction holds nothing up
                assert await runtime.run(add(1)) == 2
            await connection.execute(end)
        await connection.execute("BEGIN")
        await handle.send(number, 4, connection=connection)
        await connection.execute("COMMIT")
    finally:
        await connection.close()
    assert await result(handle) == [2, 4]


def test_a_signal_that_is_made_again_prepares_its_type_only_if_that_is_new():
    def define():
        class Answer(pydantic.BaseModel):
            @classmethod
            def __get_pydantic_core_schema__(cls, source, handler):
                prepared.append(cls)
                return handler(source)

        return Answer

    prepared = []
    for answer in (define(), define()):  # as when a notebook's cell is run again
        Signal("answers", list[answer]).wait(1, default=[answer()])
        prepared.clear()
        Signal("answers", list[answer]).wait(1, default=[answer()])
        assert prepared == []


async def test_fake_and_mermaid_know_them():
    plan = chain(race([approval.wait(), sleep(5)]), do("a").undo(do("b")))
    with fake(runtime := Runtime(":memory:")) as bus:
        await runtime.dispatch(plan)
    bus.assert_dispatched(approval.wait(), times=1)
    bus.assert_not_dispatched(sleep(6))
    for text in ("wait for approval", "sleep 5 s", '["race"]', "|undo|"):
        assert text in plan.to_mermaid()
