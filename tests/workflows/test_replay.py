import asyncio
import contextlib
import gc
import logging
import subprocess
import sys
import uuid
from collections import Counter

import pytest

from asyncjobs import JobStopped, Runtime, batch, changed, current, job, race, workflow
from asyncjobs._worker.workflows import memory
from asyncjobs.testing import isolate

from ..support.ledger import record
from ..support.waiting import ended, listed, reaches, result, until
from ..support.workers import kill
from .jobs import add, do, done, gates, go, hold, number, undoable

code = {"version": 1}
entered = Counter()


@pytest.fixture(autouse=True)
def _first_version():
    code["version"] = 1
    entered.clear()


async def until_it_waits(db, plan, step="go"):
    """In a runtime of its own, so that what follows is a replay."""
    async with Runtime(db) as runtime:
        handle = await runtime.dispatch(plan)
        await reaches(handle, step=step)
    return handle.id


@job
async def echo(values: list[str]) -> list[str]:
    return values


@workflow
async def lucky() -> list[str]:
    context, seen = current(), []
    log, dice = context.log.bind(part="loop"), context.random
    for _ in range(2):
        values = [str(context.now), str(dice.random()), str(context.uuid()), str(context.uuid())]
        log.warning("rolled")
        context.emit(values[1])
        seen += await echo(values)
    await go.wait()
    return seen


async def test_time_and_chance_come_again_and_the_log_and_the_output_do_not(db, caplog):
    id = await until_it_waits(db, lucky())
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(id)).send(go)
        seen = await result(handle)
        assert [entry.value async for entry in handle.output()] == seen[1::4]
    assert len(set(seen)) == 8 and uuid.UUID(seen[2]).version == 4
    assert sum("rolled" in record.getMessage() for record in caplog.records) == 2


@workflow
async def concurrent() -> list[str]:
    results = await batch([hold("first"), do("second")])
    winner = await race([hold("slow"), do("fast")])
    await go.wait()
    return [*results, winner]


async def test_replay_swaps_no_results_and_changes_no_winner(db):
    async with Runtime(db) as runtime:
        handle = await runtime.dispatch(concurrent())
        await until(lambda: "second" in done)
        gates["first"].set()
        await reaches(handle, step="go")
    gates["slow"].set()
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(handle.id)).send(go)
        assert await result(handle) == ["first", "second", "fast"]


@workflow
async def deployed() -> str:
    match code["version"]:
        case "other arguments":
            await undoable("b")
        case "other job":
            await hold("a")
        case "raises":
            raise KeyError("setting")
        case "returns":
            return "early"
        case "options":
            await undoable("a").options(retries=3)
        case _:
            await undoable("a")
    await (add(1, amount=1) if code["version"] == "options" else add(1))
    await go.wait()
    return await do("end")


@pytest.mark.parametrize(
    ("version", "instead"),
    [
        ("other arguments", "awaits tests.workflows.jobs.do(what='b')"),
        ("other job", "awaits tests.workflows.jobs.hold(what='a')"),
        ("raises", "raises KeyError"),
        ("returns", "returns"),
    ],
)
async def test_a_deploy_that_diverges_stops_it_until_the_code_is_mended(db, version, instead):
    id = await until_it_waits(db, deployed())
    code["version"] = version
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(id)).send(go)
        with pytest.raises(JobStopped, match="Diverged") as stopped:
            await result(handle)
        error = stopped.value.snapshot.error
        assert error.type == "Diverged" and "do(what='a')" in error.message
        assert instead in error.message and done == ["a"]
        code["version"] = "options"
        await handle.restart()
        assert await result(handle) == "end"
        assert (await handle.snapshot()).error is None
    assert done == ["a", "end"]


async def test_a_nested_one_that_diverges_stops_the_whole_and_a_cancel_still_undoes(db):
    async with Runtime(db) as runtime:
        handle = await runtime.dispatch(batch([deployed()]))
        await reaches((await listed(handle.members()))[0], step="go")
    code["version"] = "returns"
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(handle.id)).send(go)
        assert (await ended(handle)).error.type == "Diverged"
        await handle.cancel()
        assert (await ended(handle)).status == "cancelled"
    assert done == ["a", "una"]


SHOP = """
import asyncio, dataclasses
from asyncjobs import Runtime, Signal, job, workflow

@dataclasses.dataclass
class Order:
    cents: int
    {field}

@job({job})
async def charge(order: Order) -> int:
    print("charged")
    return order.cents

@workflow({workflow})
async def fulfil(order: Order) -> int:
    return await charge(order) + await Signal("tip", int).wait()

async def main():
    async with Runtime("jobs.db") as runtime:
        handle = await runtime.dispatch(fulfil(Order(7)), key="order")
        {then}

asyncio.run(main())
"""


def test_new_names_and_a_new_field_are_no_divergence(tmp_path):
    def deploy(**parts):
        command = [sys.executable, "-c", SHOP.format(**parts)]
        return subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)

    old = deploy(field="", job="name='a'", workflow="name='w'", then="await runtime.drain()")
    new = deploy(
        field="currency: str = 'EUR'",
        job="aliases=['a']",
        workflow="aliases=['w']",
        then="await handle.send(Signal('tip', int), 1); print(await handle)",
    )
    assert (old, new) == ("charged\n", "8\n")


@workflow
async def patched(name: str) -> None:
    if code["version"] == 2 and await changed("greet"):
        await do(f"greet {name}")
    await go.wait()
    await do(name)


async def test_changed_is_false_only_for_runs_that_had_passed(db):
    old = await until_it_waits(db, patched("old"))
    code["version"] = 2
    new = await until_it_waits(db, patched("new"))
    async with Runtime(db) as runtime:
        for handle in (await runtime.get(old), await runtime.get(new)):
            await handle.send(go)
            await result(handle)
    assert done == ["greet new", "old", "new"]


@workflow
async def careless() -> None:
    await echo([str(uuid.uuid4())])


async def test_the_fixture_and_isolate_show_a_uuid4_in_the_first_test(asyncjobs_runtime):
    with isolate(Runtime(":memory:")) as isolated:
        async with isolated:
            for runtime in (asyncjobs_runtime, isolated):
                with pytest.raises(JobStopped, match=r"Diverged.*current\(\)\.now"):
                    await runtime.run(careless())


@contextlib.asynccontextmanager
async def locked():
    try:
        yield
    finally:
        await do("unlock")


@workflow
async def guarded() -> None:
    async with locked():
        try:
            await go.wait()
        except Exception:
            await do("swallowed")
        finally:
            current().log.warning("leaving")
            current().emit("leaving")
            await do("finally")


async def test_dropping_a_coroutine_starts_and_prints_nothing(db, capfd, caplog):
    caplog.set_level(logging.WARNING)
    id = await until_it_waits(db, guarded())
    gc.collect()
    await asyncio.sleep(0)
    assert (done, capfd.readouterr(), caplog.records) == ([], ("", ""), [])
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(id)).send(go)
        assert [entry.value async for entry in handle.output()] == ["leaving"]
    assert done == ["finally", "unlock"]


@workflow
async def holds_on() -> None:
    try:
        await go.wait()
    finally:
        entered["let go"] += 1


async def test_an_idle_coroutine_is_let_go_and_replayed_when_it_is_needed(runtime, monkeypatch):
    monkeypatch.setattr(memory, "_IDLE", 0)
    await reaches(first := await runtime.dispatch(holds_on()), step="go")
    assert not entered
    await reaches(await runtime.dispatch(holds_on()), step="go")
    assert entered["let go"] == 1
    await first.send(go)
    await result(first)


@workflow
async def long(steps: int) -> int:
    entered["long"] += 1
    value = 0
    for index in range(steps):
        entered["steps"] += 1
        value = await add(value) if index % 10 else sum(await batch([add(value)]))
    return value + await number.wait()


async def test_a_long_history_is_gone_through_once_by_each_worker(db):
    async with Runtime(db) as runtime, Runtime(db):
        handle = await runtime.dispatch(long(450))
        await reaches(handle, step="number")
    assert entered["long"] <= 2 and entered["steps"] <= 900
    async with Runtime(db) as runtime:
        await (handle := await runtime.get(handle.id)).send(number, 50)
        assert await result(handle) == 500


@job
async def noted(ledger: str, line: str) -> None:
    record(ledger, line)


@workflow
async def patient(ledger: str) -> None:
    for round in range(6):
        await noted(ledger, f"round {round}")
        await number.wait()


async def test_crashes_while_it_waits_cost_it_nothing(tmp_path, workers, ledger):
    async with Runtime(db := tmp_path / "jobs.db", work=False) as client:
        handle = await client.dispatch(patient(ledger.path))
        for round in range(6):
            worker = await workers.start(db)
            await ledger.has("round", round + 1)
            await reaches(handle, step="number")
            kill(worker)
            await handle.send(number, round)
        await workers.start(db)
        await result(handle)
    assert ledger.lines() == [f"round {round}" for round in range(6)]
