import asyncio
import os
import subprocess
import sys
from datetime import timedelta
from typing import Any

import pytest

from asyncjobs import (
    PREVIOUS,
    InvalidState,
    NotFound,
    Runtime,
    Signal,
    Snooze,
    batch,
    chain,
    current,
    job,
    race,
    sleep,
    workflow,
)
from asyncjobs.testing import Clock, fake

from ..crashes.tools import sql
from ..support.waiting import listed, until
from .doors import doors

HOUR, DAY = 3600, 86_400


@job
async def tick(name: str = "") -> None:
    doors.started.append(f"{name}{current().scheduled_at:%d %H:%M}")


@job
async def lasts(seconds: int) -> None:
    if current().attempt == 1:
        await tick.fn()
        raise Snooze(seconds)


@workflow
async def ticks(label: str) -> None:
    await tick(label)
    await sleep(60)
    await tick(label)


@job
async def subscribe() -> None:
    await current().runtime.schedules.set("x", HOUR, ticks(""))


@pytest.fixture(params=["declared", "stored"])
def add(request):
    """Adds a schedule to a started runtime, in either way."""

    async def declare(runtime, name, when, plan, **options):
        runtime.schedule(when, plan, name=name, **options)
        await runtime.schedules.get(name)

    async def store(runtime, name, when, plan, **options):
        await runtime.schedules.set(name, when, plan, **options)

    return declare if request.param == "declared" else store


async def test_cron_nicknames_intervals_and_zones(timed, clock):
    timed.schedule("30 9 * * TUE", tick("cron "), tz="Asia/Tokyo")
    timed.schedule("@daily", chain(tick("daily "), tick("step ")))
    timed.schedule(timedelta(hours=10), tick("interval "))
    await clock.advance(DAY)
    assert doors.started == [
        "cron 01 00:30",
        "interval 01 10:00",
        "interval 01 20:00",
        "daily 02 00:00",
        "step 02 00:00",
    ]


@pytest.mark.parametrize(
    ("when", "ticks"),  # the clock starts on Tuesday, 1 January
    [
        ("0 9 * * SAT-SUN", ["05 09:00", "06 09:00"]),
        ("0 9 * * 6-0", ["05 09:00", "06 09:00"]),
        ("0 9 * * thu,sun-mon", ["03 09:00", "06 09:00", "07 09:00"]),
        ("0 9 * * FRI-TUE/2", ["01 09:00", "04 09:00", "06 09:00"]),
        ("0 23-1 2 NOV-FEB *", ["02 00:00", "02 01:00", "02 23:00"]),
    ],
)
async def test_a_cron_range_may_pass_the_end_of_its_field(clock, when, ticks):
    async with Runtime(":memory:", clock=clock) as runtime:
        runtime.schedule(when, tick())
        await clock.advance(7 * DAY)
    assert doors.started == ticks


def test_schedules_need_no_time_zone_data_from_the_system():
    script = (
        "from asyncjobs import Runtime, chain\n"
        "Runtime(':memory:').schedule(60, chain())\n"
        "Runtime(':memory:').schedule('@daily', chain(), tz='Europe/Berlin')"
    )
    subprocess.run(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONTZPATH": ""}, check=True
    )


@pytest.mark.parametrize(
    ("db", "when"), [("sqlite", "@hourly"), ("sqlite", HOUR), ("postgres", HOUR)], indirect=["db"]
)
async def test_ticks_missed_while_down_become_one_all_or_none(db, clock, when, add):
    async with Runtime(db, clock=clock) as runtime:
        for catch_up in ("once", "all", "none"):
            await add(runtime, catch_up, when, tick(f"{catch_up} "), catch_up=catch_up)
    await clock.advance(3.5 * HOUR)
    async with runtime:
        await clock.advance(HOUR)
    assert sorted(doors.started) == [
        *(f"all 01 0{hour}:00" for hour in (1, 2, 3, 4)),
        "none 01 04:00",
        "once 01 03:00",
        "once 01 04:00",
    ]


async def test_a_tick_is_skipped_logged_and_shown_while_a_run_lasts(timed, clock, caplog):
    timed.schedule("@hourly", lasts(int(2.5 * HOUR)), name="report")
    await clock.advance(4 * HOUR)
    assert doors.started == ["01 01:00", "01 04:00"]
    assert caplog.text.count("schedule_skipped schedule='report'") == 2
    [shown] = (await timed.stats()).schedules
    assert (shown.name, shown.when, shown.skipped) == ("report", "@hourly UTC", 2)
    assert [time.hour for time in (shown.last_skipped, shown.last_run, shown.next_run)] == [3, 4, 5]


async def test_with_overlap_no_tick_is_skipped(timed, clock):
    timed.schedule("@hourly", lasts(DAY), overlap=True)
    await clock.advance(3 * HOUR)
    assert doors.started == ["01 01:00", "01 02:00", "01 03:00"]


async def test_all_missed_ticks_run_one_after_another(db, clock, add):
    async with Runtime(db, clock=clock) as runtime:
        await add(runtime, "x", "@hourly", lasts(60), catch_up="all")
    await clock.advance(3.5 * HOUR)
    async with runtime:
        await clock.advance(61)
        assert doors.started == ["01 01:00", "01 02:00"]
        await clock.advance(60)
        assert doors.started[2:] == ["01 03:00"]


async def test_a_weekly_schedule_restarted_daily_and_declared_twice_runs_weekly(db, clock):
    runtimes = [Runtime(db, clock=clock) for _ in range(2)]
    for runtime in runtimes:
        runtime.schedule(timedelta(weeks=1), tick("interval "))
        runtime.schedule("@weekly", tick("cron "))
    for _ in range(8):
        async with runtimes[0], runtimes[1]:
            await clock.advance(DAY)
    assert doors.started == ["cron 06 00:00", "interval 08 00:00"]


async def test_a_redefined_schedule_replaces_the_one_that_an_old_worker_has(timed, db, clock):
    timed.schedule("@hourly", tick("old "), name="report")
    await clock.advance(HOUR)
    new = Runtime(db, clock=clock)
    new.schedule("30 * * * *", tick("new "), name="report")
    async with new:
        await clock.advance(HOUR)
    assert doors.started == ["old 01 01:00", "new 01 01:30"]


async def test_a_runtime_that_does_not_work_fires_nothing():
    clock = Clock()
    runtime = Runtime(":memory:", work=False, clock=clock)
    runtime.schedule(1, tick())
    async with runtime:
        await clock.advance(10)
        assert [each async for each in runtime.find()] == []


async def test_a_schedule_declared_after_the_start_runs_in_real_time(runtime):
    runtime.schedule(0.01, tick())
    await until(lambda: len(doors.started) >= 3)
    await until(lambda: is_active(runtime))


async def is_active(runtime):
    return (await runtime.stats()).schedules[0].active


async def test_a_stored_schedule_outlives_its_process_and_runs_once_for_each_tick(db, clock):
    async with Runtime(db, work=False, clock=clock) as web:
        plan = chain(tick("a "), tick("b "))
        await web.schedules.set("ada", "0 9 * * *", plan, tz="Asia/Karachi")
        await web.schedules.set("bo", 10 * HOUR, tick("bo "))
        assert not (await web.schedules.get("ada")).active
    async with Runtime(db, clock=clock) as one, Runtime(db, clock=clock):
        await clock.advance(DAY)
        assert doors.started == ["a 01 04:00", "b 01 04:00", "bo 01 10:00", "bo 01 20:00"]
        shown = await one.schedules.get("ada")
        assert (shown.when, shown.plan, shown.declared) == (
            "0 9 * * * Asia/Karachi",
            "chain",
            False,
        )
        assert shown.active and (shown.last_run.day, shown.next_run.day) == (1, 2)
        runs = await listed(one.schedules.runs("bo"))
        assert [run.created_at.hour for run in runs] == [20, 10]
        assert runs == await listed(one.find(tag="schedule:bo"))


async def test_what_a_tenants_job_schedules_is_that_tenants(timed, clock):
    await timed.run(subscribe().options(tenant="acme"))
    await clock.advance(1.5 * HOUR)
    [run] = await listed(timed.schedules.runs("x"))
    assert (run.tenant, run.status) == ("acme", "completed")
    assert len(doors.started) == 2


async def test_setting_again_keeps_the_next_run_unless_the_times_change(timed, clock):
    await timed.schedules.set("x", 2 * HOUR, tick("first "))
    await clock.advance(HOUR)
    await timed.schedules.set("x", 2 * HOUR, tick("second "))
    await clock.advance(1.5 * HOUR)
    await timed.schedules.set("x", HOUR, tick("third "))
    await clock.advance(HOUR)
    await timed.schedules.delete("x")
    await clock.advance(DAY)
    assert doors.started == ["second 01 02:00", "third 01 03:30"]
    for method in ("get", "delete", "pause", "resume", "run_now"):
        for name in ("x", "\0"):
            with pytest.raises(NotFound):
                await getattr(timed.schedules, method)(name)


async def test_another_runtime_pauses_resumes_and_runs_either_kind(db, clock, add):
    worker = Runtime(db, clock=clock)
    async with Runtime(db, work=False, clock=clock) as web:
        async with worker:
            await add(worker, "x", HOUR, tick(), catch_up="all")
            await web.schedules.pause("x")
        async with worker:
            await add(worker, "x", HOUR, tick(), catch_up="all")
            await clock.advance(2.5 * HOUR)
            shown = await web.schedules.get("x")
            assert (shown.paused, shown.next_run, doors.started) == (True, None, [])
            await (await web.schedules.run_now("x"))
            await web.schedules.resume("x")
            await clock.advance(HOUR)
    assert doors.started == ["01 02:30", "01 03:00"]


async def test_a_declared_schedule_is_deleted_only_once_the_code_has_dropped_it(db, clock):
    worker = Runtime(db, clock=clock)
    worker.schedule(HOUR, tick(), name="x")
    async with Runtime(db, clock=clock) as other:
        async with worker:
            await worker.schedules.get("x")
            for schedules in (worker.schedules, other.schedules):
                for change in (schedules.delete("x"), schedules.set("x", 60, tick())):
                    with pytest.raises(InvalidState, match="pause it"):
                        await change
        await clock.advance(2 * HOUR)
        assert doors.started == [] and not (await other.schedules.get("x")).active
        await other.schedules.delete("x")
        assert await listed(other.schedules.find()) == []


async def test_many_fall_due_together_and_stats_shows_few(timed, clock):
    names = [f"user {n:04}" for n in range(1100)]
    timed.schedule("@yearly", tick(), name="yearly")
    await asyncio.gather(*(timed.schedules.set(n, "@daily", tick(f"{n} ")) for n in names))
    await clock.advance(DAY)
    assert sorted(doors.started) == [f"{name} 02 00:00" for name in names]
    assert [each.name async for each in timed.schedules.find()] == [*names, "yearly"]
    stats = await timed.stats()
    assert (len(stats.schedules), stats.has_more_schedules) == (100, True)
    assert stats.schedules[-1].name == "yearly"


async def test_one_that_cannot_be_read_is_paused_and_holds_up_no_other(timed, db, clock, caplog):
    for name in ("plan", "zone", "good"):
        await timed.schedules.set(name, "@hourly", tick(f"{name} "))
    sql(db, "UPDATE asyncjobs_schedules SET template = '{' WHERE name = 'plan'")
    sql(db, "UPDATE asyncjobs_schedules SET definition = '@hourly Atlantis' WHERE name = 'zone'")
    await clock.advance(2 * HOUR)
    assert doors.started == ["good 01 01:00", "good 01 02:00"]
    assert caplog.text.count("schedule_broken") == 2
    assert [each.paused async for each in timed.schedules.find()] == [False, True, True]


async def test_a_running_worker_finds_what_another_runtime_sets(db):
    async with Runtime(db), Runtime(db, work=False) as web:
        await web.schedules.set("x", 0.01, tick())
        await until(lambda: len(doors.started) >= 3)


async def test_declaring_on_a_started_runtime_that_does_not_work_warns(caplog):
    runtime = Runtime(":memory:", work=False)
    runtime.schedule(60, tick(), name="before")
    async with runtime:
        assert not caplog.records
        runtime.schedule(60, tick(), name="after")
        assert "runtime.schedules.set" in caplog.text
        assert [each.active async for each in runtime.schedules.find()] == [False, False]


async def test_fake_records_the_ticks_of_stored_schedules(clock):
    first = race([tick("a").undo(tick("z")), sleep(5), Signal("go", Any).wait(9), ticks("w")])
    earlier = chain(first, batch([tick(PREVIOUS)])).finally_(tick("c"))
    async with Runtime(":memory:", clock=clock) as runtime:
        await runtime.schedules.set("earlier", 40, earlier)
        with fake(runtime) as bus:
            await runtime.schedules.set("later", 50, later := tick("b").options(queue="slow"))
            await clock.advance(60)
    assert (bus.dispatched, doors.started) == ([earlier, later], [])


async def test_fake_needs_no_start_to_keep_schedules(tmp_path):
    runtime = Runtime(tmp_path / "jobs.db")
    with fake(runtime) as bus:
        await runtime.schedules.set("x", "@daily", tick("a"))
        assert (await runtime.schedules.get("x")).when == "@daily UTC"
        bus.assert_nothing_dispatched()
        await runtime.schedules.run_now("x")
    assert (bus.dispatched, list(tmp_path.iterdir())) == ([tick("a")], [])
