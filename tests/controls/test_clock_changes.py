from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from asyncjobs import Runtime, current, job
from asyncjobs._base.time import SECOND, instant
from asyncjobs._plans.schedule import Timing
from asyncjobs.testing import Clock

from .doors import doors

# In Berlin, 02:00 becomes 03:00, and later 03:00 becomes 02:00, each at 01:00 UTC.
SPRING, AUTUMN = datetime(2030, 3, 31, 1, tzinfo=UTC), datetime(2030, 10, 27, 1, tzinfo=UTC)


@job
async def tick(name: str) -> None:
    doors.started.append((name, current().scheduled_at))


@pytest.mark.parametrize(("change", "daily"), [(SPRING, [0, 23.5]), (AUTUMN, [-0.5, 24.5])])
async def test_a_skipped_hour_runs_after_the_gap_and_a_repeated_one_once(change, daily):
    def hours(name):
        return [(at - change) / timedelta(hours=1) for each, at in doors.started if each == name]

    clock = Clock(change - timedelta(hours=2.5))
    async with Runtime(":memory:", clock=clock) as runtime:
        runtime.schedule("@hourly", tick("hourly"), tz="Europe/Berlin")
        runtime.schedule("30 2 * * *", tick("daily"), tz="Europe/Berlin")
        await clock.advance(timedelta(hours=27))
    assert hours("hourly") == list(range(-2, 25))
    assert hours("daily") == daily


@pytest.mark.parametrize("when", ["*/20 * * * *", "15 * * * *", "0,30 2 * * *", "45 1-3 * * *"])
@pytest.mark.parametrize(
    ("tz", "change"),
    [
        ("Europe/Berlin", SPRING),
        ("Europe/Berlin", AUTUMN),
        ("Australia/Lord_Howe", datetime(2030, 4, 6, 15, tzinfo=UTC)),  # by half an hour
        ("Australia/Lord_Howe", datetime(2030, 10, 5, 15, 30, tzinfo=UTC)),
    ],
)
def test_a_worker_that_starts_at_any_moment_of_a_change_finds_the_same_ticks(when, tz, change):
    schedule, middle = Timing.of(when, tz), instant(change, "change")
    ticks = [schedule.first(middle - 48 * 3600 * SECOND)]
    while ticks[-1] < middle + 3 * 3600 * SECOND:
        ticks.append(schedule.after(ticks[-1], ticks[-1]))
    assert all(a < b for a, b in pairwise(ticks))
    for seconds in range(-7200, 7200, 300):
        for moment in (middle + seconds * SECOND, middle + seconds * SECOND + 1000):
            assert schedule.first(moment) == min(t for t in ticks if t > moment)
            assert schedule.latest(ticks[0], moment) == max(t for t in ticks if t <= moment)
