"""Controls across real worker processes, one of which is killed."""

import asyncio
import os
import time
from itertools import pairwise

from asyncjobs import Limit, Rate, batch, current, job

from ..support.ledger import record, record_pid
from ..support.workers import kill

RATE = Rate(4, per=0.2)


async def inside(ledger, name):
    record(ledger, f"{name} in")
    await asyncio.sleep(0.003)
    record(ledger, f"{name} out")


async def hold_until_killed(ledger, name):
    if current().attempt == 1:
        record_pid(ledger, f"holding {name}")
        await asyncio.Event().wait()


@job(limit=Limit(1, key="tenant"))
async def limited(ledger: str, tenant: str, hold: bool = False) -> None:
    if hold:
        await hold_until_killed(ledger, tenant)
    await inside(ledger, tenant)


@job(unique="ledger")
async def alone(ledger: str) -> None:
    await inside(ledger, "alone")


@job(rate=RATE)
async def rated(ledger: str, hold: bool = False) -> None:
    record(ledger, f"rated {time.time()}")
    if hold:
        await hold_until_killed(ledger, "rate")


@job
async def tick(ledger: str) -> None:
    if current().attempt == 1:
        record(ledger, f"tick {current().scheduled_at.timestamp():.3f}")
    record(ledger, f"ran {current().scheduled_at.timestamp():.3f} {current().id}")


def prepare(runtime):
    if ledger := os.environ.get("SCHEDULE_LEDGER"):
        runtime.schedule(0.05, tick(ledger), catch_up="all", overlap=True)


async def kill_holder(processes, ledger, name):
    [line] = await ledger.has(f"holding {name}")
    kill(next(each for each in processes if each.pid == int(line.split()[-1])))


def never_overlapped(ledger, name, count):
    return ledger.lines(f"{name} ") == [f"{name} in", f"{name} out"] * count


async def test_limits_rates_and_unique_hold_while_their_holders_are_killed(
    db, client, workers, ledger
):
    processes, path = await workers.start_many(4, db), ledger.path
    holder = await client.dispatch(limited(path, "a", hold=True))
    await ledger.has("holding a")
    waiters = await client.dispatch_many([limited(path, "a") for _ in range(15)])
    await client.run(batch([limited(path, "b"), alone(path)] * 15))
    assert never_overlapped(ledger, "b", 15) and never_overlapped(ledger, "alone", 15)
    assert ledger.lines("a ") == []

    await kill_holder(processes, ledger, "a")
    await asyncio.gather(holder, *waiters)
    assert never_overlapped(ledger, "a", 16)

    handles = await client.dispatch_many([rated(path, hold=n == 5) for n in range(16)])
    await kill_holder(processes, ledger, "rate")
    await asyncio.gather(*handles)
    starts = sorted(float(line.split()[1]) for line in ledger.lines("rated"))
    assert len(starts) >= 17
    assert min(b - a for a, b in zip(starts, starts[RATE.n :], strict=False)) >= RATE.per


async def test_each_tick_runs_once_on_three_workers_of_which_two_are_killed(
    db, workers, ledger, monkeypatch
):
    monkeypatch.setenv("SCHEDULE_LEDGER", ledger.path)
    *doomed, survivor = await workers.start_many(3, db)
    for process in doomed:
        await ledger.has("tick", len(ledger.lines("tick")) + 5)
        kill(process)
    await ledger.has("tick", len(ledger.lines("tick")) + 5)
    kill(survivor)
    # A killed worker's job may run again, but under the same id.
    runs = {tuple(line.split()[1:]) for line in ledger.lines("ran")}
    ticks = sorted(float(tick) for tick, _ in runs)
    gaps = [round(b - a, 2) for a, b in pairwise(ticks)]
    assert len(ticks) >= 15 and min(gaps) == 0.05
