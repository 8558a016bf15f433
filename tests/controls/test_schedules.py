import os
import subprocess
import sys
from datetime import timedelta

import pytest

from asyncjobs import Runtime, Snooze, chain, current, job
from asyncjobs.testing import Clock

from ..support.waiting import until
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


@pytest.mark.parametrize("when", ["@hourly", HOUR])
async def test_ticks_missed_while_down_become_one_all_or_none(db, clock, when):
    runtime = Runtime(db, clock=clock)
    for catch_up in ("once", "all", "none"):
        runtime.schedule(when, tick(f"{catch_up} "), catch_up=catch_up)
    async with runtime:
        await clock.advance(0)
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


async def test_all_missed_ticks_run_one_after_another(db, clock):
    runtime = Runtime(db, clock=clock)
    runtime.schedule("@hourly", lasts(60), catch_up="all")
    async with runtime:
        await clock.advance(0)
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
