"""Innocent jobs do not pay for a crash, and one bad row, error or caller costs only itself."""

import asyncio
import os
from datetime import timedelta
from pathlib import Path

import pytest

from asyncjobs import (
    GiveUp,
    KeyConflict,
    Retry,
    Runtime,
    Snooze,
    batch,
    chain,
    current,
    job,
)
from asyncjobs.testing import Clock

from ..crashes.tools import echo, hold, note, release
from ..support.ledger import record, record_pid
from ..support.system import KILL
from ..support.traffic import metered
from ..support.waiting import ended, listed, result, until
from .tools import change_row, delete_row, logged


def die():
    os.kill(os.getpid(), KILL)


# Crashes.


@job
async def poison(ledger: str) -> None:
    record(ledger, "poison")
    die()


@job
async def kill_once(ledger: str) -> None:
    if current().attempt == 1:
        die()


@job
async def innocent(ledger: str) -> None:
    record_pid(ledger, "start")
    if Path(f"{ledger}.released").exists():
        record(ledger, "+1")
        await asyncio.sleep(0.03)
        record(ledger, "-1")
    else:
        await asyncio.Event().wait()


@job
async def long_import(ledger: str) -> int:
    """Its worker is killed after each of six checkpoints."""
    if (rows := current().checkpoint or 0) < 6:
        await current().save_checkpoint(rows + 1)
        die()
    return rows


@job
async def long_poll(ledger: str) -> int:
    """Its worker is killed in six attempts, but never in four running."""
    if (attempt := current().attempt) == 4:
        raise Snooze(0)
    if attempt < 8:
        die()
    return attempt


async def test_jobs_that_two_kills_made_suspect_soon_run_side_by_side(db, client, workers, ledger):
    handle = await client.dispatch(batch([innocent(ledger.path)] * 100))
    await workers.supervise(db)
    for kills in (1, 2):
        victim = int((await ledger.has("start", 100 * kills))[-1].split()[1])
        if kills == 2:
            release(ledger)
        os.kill(victim, KILL)
    await result(handle)
    at_once = peak = 0
    for line in ledger.lines(("+", "-")):
        peak = max(peak, at_once := at_once + int(line))
    assert peak >= 16


@pytest.mark.parametrize(("long_job", "expected"), [(long_import, 6), (long_poll, 8)])
async def test_a_checkpoint_or_an_attempt_that_ends_clears_the_count_of_crashes(
    db, client, workers, ledger, long_job, expected
):
    handle = await client.dispatch(long_job(ledger.path))
    await workers.supervise(db)
    assert await result(handle) == expected


async def test_a_long_job_outlasts_five_different_jobs_that_kill_its_worker(
    db, client, workers, ledger
):
    long = await client.dispatch(hold(ledger.path))
    await workers.supervise(db)
    for starts in range(1, 6):
        await ledger.has("start", starts)
        await result(await client.dispatch(kill_once(ledger.path)))
    release(ledger)
    assert (await ended(long)).status == "completed"


async def test_a_poison_job_among_instant_ones_is_found_and_few_others_are_charged(
    db, client, workers, ledger, capfd
):
    concurrency, calls = 10, [note(ledger.path, f"ran {number}") for number in range(600)]
    calls.insert(400, poison(ledger.path))
    handles = await client.dispatch_many(calls)
    await workers.supervise(db, concurrency=concurrency)
    culprit = await ended(handles[400])
    assert (culprit.status, culprit.error.type) == ("failed", "WorkerCrashed")
    assert len(ledger.lines("poison")) == 5
    await ended(handles[-1])

    async def the_rest_have_ended():
        return not await listed(client.find(status=["pending", "running"]))

    await until(the_rest_have_ended)
    others = await listed(client.find(status="completed"))
    assert len(others) == 600
    charged = 0
    for id in (each.id for each in others if each.attempt > 1):
        history = await (await client.get(id)).history()
        charged += sum(entry.error is not None for entry in history)
    assert charged <= 5 * concurrency

    printed = []
    await until(lambda: printed.append(capfd.readouterr().err) or "job_failed" in "".join(printed))
    assert "WorkerCrashed" in "".join(printed)


# Rows that the rules cannot read or apply.

DAMAGE = {
    "state": "state = 'not JSON'",
    "spec": "spec = '[7]'",
    "kind": "kind = 'nonsense'",
}


@pytest.mark.parametrize("damage", DAMAGE)
async def test_a_row_that_cannot_be_read_fails_its_plan_and_the_rest_go_on(db, damage, caplog):
    async with Runtime(db, work=False, clock=(clock := Clock())) as client:
        ready, due, parent, of_member = broken = await client.dispatch_many(
            [
                echo(1),
                chain(echo(2)).options(delay=60),
                chain(echo(3), echo(4)),
                chain(echo(5), echo(6)),
            ]
        )
        member = (await listed(of_member.members()))[1]
        sound = await client.dispatch_many([echo(7), echo(8).options(delay=60), chain(echo(9))])
        ids = [[handle.id for handle in handles] for handles in (sound, broken)]
    for handle in (ready, due, parent, member):
        change_row(db, handle.id, DAMAGE[damage])

    async with Runtime(
        db, clock=Clock(clock.now() + timedelta(minutes=2)), shutdown_timeout=0
    ) as runtime:
        assert [await result(await runtime.get(id)) for id in ids[0]] == [7, 8, 9]

        async def all_have_failed():
            return (await runtime.stats()).failed == len(broken)

        await until(all_have_failed)
        failed = await listed(runtime.find(status="failed"))
        assert {each.id: each.error.type for each in failed} == dict.fromkeys(ids[1], "BrokenPlan")
        await until(lambda: runtime.healthy)
        for id in ids[1]:
            await (await runtime.get(id)).delete()
    assert any(level == "ERROR" for level, _ in logged(caplog, ""))


async def test_a_plan_that_lacks_a_row_fails_and_the_rest_go_on(client, db):
    broken, sound = await client.dispatch_many([chain(echo(1), echo(2)), chain(echo(3), echo(4))])
    delete_row(db, (await listed(broken.members()))[1].id)
    async with Runtime(db, shutdown_timeout=0) as runtime:
        assert await result(sound) == 4
        assert (await ended(broken)).status == "failed"
        await until(lambda: runtime.healthy)


# Every attempt ends in a report.


class Throttled(Retry):
    def __init__(self, service):
        self.service = service


class Later(Snooze):
    def __init__(self): ...


class Refused(GiveUp):
    def __init__(self): ...


class Unspeakable(Exception):
    def __str__(self):
        raise RuntimeError

    def __bool__(self):
        raise RuntimeError


class Fatal(BaseException): ...


def with_after(error, after):
    error.after = after
    return error


ERRORS = {
    "a Retry without its fields": lambda: Throttled("mail"),
    "a Snooze without its fields": Later,
    "a GiveUp without its fields": Refused,
    "a Retry for no duration": lambda: with_after(Retry(), "soon"),
    "a Snooze for NaN": lambda: with_after(Snooze(0), float("nan")),
    "an error that cannot be described": Unspeakable,
    "a BaseException": Fatal,
    "GeneratorExit": GeneratorExit,
    "StopIteration": StopIteration,
    "a CancelledError of its own": asyncio.CancelledError,
}


def raise_at_first(name):
    if current().attempt == 1:
        raise ERRORS[name]()


@job(retries=1, backoff=0)
async def raises_at_once(name: str) -> None:
    raise_at_first(name)


@job(retries=1, backoff=0)
async def raises_after_an_await(name: str) -> None:
    await asyncio.sleep(0)
    raise_at_first(name)


@job(retries=1, backoff=0)
def raises_in_a_thread(name: str) -> None:
    raise_at_first(name)


@job(retries=1, backoff=0)
async def raises_in_its_batch(name: str):
    return batch(echo(1) for _ in range(1) if not raise_at_first(name))


async def test_an_attempt_ends_whatever_it_raises(runtime):
    functions = raises_at_once, raises_after_an_await, raises_in_a_thread, raises_in_its_batch
    await runtime.dispatch_many([function(name) for function in functions for name in ERRORS])
    unfinished = []

    async def all_have_ended():
        found = await listed(runtime.find(status=["pending", "running"]))
        unfinished[:] = [(each.name, each.args["name"]) for each in found]
        return not unfinished

    await until(all_have_ended)
    assert runtime.healthy


# Callers.


async def test_one_key_conflict_among_many_dispatches_costs_only_its_caller(db):
    async with metered(db) as traffic, Runtime(traffic.db, work=False) as client:

        async def cost_of(round, one_more):
            before = traffic.statements
            sent = [client.dispatch(echo(n), key=f"{round} {n}") for n in range(300)]
            sent.insert(150, client.dispatch(one_more, key="taken"))
            outcomes = await asyncio.gather(*sent, return_exceptions=True)
            refused = [type(each) for each in outcomes if isinstance(each, Exception)]
            return traffic.statements - before, refused

        await client.dispatch(echo(1), key="taken")
        usual, none = await cost_of("first", echo(1))
        with_conflict, refused = await cost_of("second", echo(2))
        assert (none, refused) == ([], [KeyConflict])
        assert with_conflict <= 1.5 * usual + 20
        assert len(await listed(client.find())) == 601
