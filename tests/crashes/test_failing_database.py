"""The database refuses some writes."""

import asyncio
import logging

from asyncjobs import Plan, Runtime, StoreError, batch, current, job

from ..support.waiting import counts, reaches, until
from .tools import echo, fail_once, note, refusing


@job
async def odd_one(value: int) -> int:
    return value


@job
async def save() -> int:
    await current().save_checkpoint("halfway")
    return current().attempt


@job
async def fan_out(count: int) -> Plan[list[int]]:
    return batch(odd_one(n) for n in range(count))


async def test_a_refused_checkpoint_or_lazy_batch_waits_instead_of_failing_its_job(db, runtime):
    for plan, change, condition, result in (
        (save(), "UPDATE", "NEW.checkpoint IS NOT NULL", 1),
        (fan_out(1200), "INSERT", f"NEW.name = '{odd_one.name}'", list(range(1200))),
    ):
        with refusing(db, f"{change} ON asyncjobs_nodes", condition):
            handle = await runtime.dispatch(plan)
            await until(lambda: not runtime.healthy)
            assert await runtime.run(echo(1)) == 1
        assert await handle == result
        await until(lambda: runtime.healthy)


async def test_a_retry_that_cannot_be_written_waits_and_health_tells(db, runtime, ledger, caplog):
    caplog.set_level(logging.INFO, "asyncjobs")
    with refusing(db, "INSERT ON asyncjobs_history"):
        handle = await runtime.dispatch(fail_once(ledger.path))
        await until(lambda: not runtime.healthy)
        assert await runtime.run(echo(1)) == 1
        assert not runtime.healthy and ledger.lines() == ["fail_once"]
    assert await handle == 2
    await until(lambda: runtime.healthy)
    [complaint] = [line for line in caplog.messages if line.startswith("loop_failing")]
    assert "disk on fire" in complaint and "loop_recovered" in caplog.text


async def test_one_outcome_that_is_refused_does_not_hold_up_its_group(db, runtime, ledger):
    members = [odd_one(n) if n == 20 else note(ledger.path, str(n)) for n in range(40)]
    odd = f"NEW.name = '{odd_one.name}' AND NEW.status = 'completed'"
    with refusing(db, "UPDATE ON asyncjobs_nodes", odd):
        handle = await runtime.dispatch(batch(members))
        assert counts(await reaches(handle, completed=39)) == {"completed": 39, "running": 1}
        assert not runtime.healthy
    assert (await handle)[20] == 20
    assert len(ledger.lines()) == 39


@job
async def speak() -> None:
    current().emit("first")
    await until(lambda: not current().runtime.healthy)
    current().emit("last")


async def test_an_outcome_does_not_overtake_output_that_was_refused(db, runtime):
    with refusing(db, "INSERT ON asyncjobs_output", "NEW.data LIKE '%first%'"):
        handle = await runtime.dispatch(speak())
        await until(lambda: not runtime.healthy)
        for value in range(20):
            assert await runtime.run(echo(value)) == value
    assert [entry.value async for entry in handle.output()] == ["first", "last"]
    await until(lambda: runtime.healthy)


async def test_one_dispatch_that_is_refused_fails_alone(db, runtime):
    with refusing(db, "INSERT ON asyncjobs_nodes", f"NEW.name = '{odd_one.name}'"):
        calls = [runtime.run(plan) for plan in (echo(1), odd_one(2), echo(3))]
        first, refused, last = await asyncio.gather(*calls, return_exceptions=True)
    assert (first, last) == (1, 3)
    assert isinstance(refused, StoreError) and "disk on fire" in str(refused)
    assert len([each async for each in runtime.find()]) == 2 and runtime.healthy


async def test_claims_that_are_refused_are_tried_again(db, client, ledger):
    async with Runtime(db) as worker:
        with refusing(db, "UPDATE ON asyncjobs_nodes", "NEW.worker IS NOT NULL"):
            handle = await client.dispatch(note(ledger.path, "ran"))
            await until(lambda: not worker.healthy)
            assert ledger.lines() == []
        await handle
        await until(lambda: worker.healthy)
    assert ledger.lines() == ["ran"] and not worker.healthy
