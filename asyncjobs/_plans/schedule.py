"""Schedules: a plan, and the instants at which it is due."""

import re
import zoneinfo
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from operator import attrgetter
from typing import Any, Literal, get_args

from .._base.errors import InvalidPlan
from .._base.text import label, nearest
from .._base.time import SECOND, Duration, instant, micros, seconds, to_datetime
from .compile import TOP, Setting, compile_plan, schedule_digest, unique_key
from .flow import refuse_lazy
from .plan import Plan, require_plan

CatchUp = Literal["once", "all", "none"]

_NICKNAMES = {
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
    "@monthly": "0 0 1 * *",
    "@weekly": "0 0 * * 0",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@hourly": "0 * * * *",
}

# The first and last value of each cron field. Sunday is both.
_SPANS = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))
_NAMES = (
    "",
    "",
    "",
    "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC",
    "SUN MON TUE WED THU FRI SAT",
)


class Schedule:
    def __init__(
        self,
        when: str | Duration,
        plan: Plan[Any],
        name: str | None,
        tz: str | zoneinfo.ZoneInfo,
        catch_up: CatchUp,
        overlap: bool,
        setting: Setting = TOP,
    ) -> None:
        refuse_lazy(require_plan(plan, "schedule()"), "a schedule runs its plan many times")
        if catch_up not in get_args(CatchUp):
            raise ValueError(
                f"catch_up cannot be {catch_up!r}; {nearest(catch_up, get_args(CatchUp))}"
            )
        if not isinstance(overlap, bool):
            raise TypeError(f"overlap cannot be {overlap!r}: write overlap=True")
        self.plan = plan
        self.carried: dict[str, Any] | None = None
        """The context variables of whoever stored it."""
        self.blueprint, self.unique_key = compile_plan(plan, setting), unique_key(plan)
        self.catch_up, self.overlap = catch_up, overlap
        self.timing = Timing.of(when, tz)
        if name is None:  # the same schedule for as long as it does the same at the same times
            when = self.timing.definition
            name = f"{plan.name[-150:]} {when[:80]} {schedule_digest(plan)[:8]}"
        self.name = label(name, "name")

    def is_same_as(self, other: Schedule) -> bool:
        parts = attrgetter("timing.definition", "blueprint", "catch_up", "overlap")
        return bool(parts(self) == parts(other))


class Timing:
    """The instants at which a schedule is due. `definition` is the form that is stored."""

    def __init__(self, definition: str, interval: int, cron: str, zone: zoneinfo.ZoneInfo) -> None:
        self.definition, self._interval, self._cron, self._zone = definition, interval, cron, zone

    @staticmethod
    def of(when: str | Duration, tz: str | zoneinfo.ZoneInfo) -> Timing:
        zone = _zone(tz)
        if isinstance(when, str):
            return Timing(f"{' '.join(when.split())} {zone.key}", 0, _cron(when), zone)
        interval = max(1000, micros(seconds(when, "when", positive=True)))
        return Timing(f"every {interval / SECOND:.15g} s", interval, "", zone)

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(definition: str) -> Timing:
        when, _, tz = definition.rpartition(" ")
        if when.startswith("every "):
            return Timing.of(float(when.removeprefix("every ")), "UTC")
        return Timing.of(when, tz)

    def first(self, now: int) -> int:
        return now + self._interval if self._interval else self.after(now, now)

    def after(self, tick: int, moment: int) -> int:
        """The first tick after `moment`, given an earlier `tick`."""
        if self._interval:
            return tick + ((moment - tick) // self._interval + 1) * self._interval
        return next(each for each in self._ticks(moment) if each > moment)

    def latest(self, tick: int, moment: int) -> int:
        """The last tick up to `moment`, given an earlier `tick`."""
        if self._interval:
            return self.after(tick, moment) - self._interval
        earlier = self._ticks(moment + SECOND, reverse=True)
        tick = max(tick, next(each for each in earlier if each <= moment))
        # Looking back from within a repeated hour misses the rest of that hour's first pass.
        while (following := self.after(tick, tick)) <= moment:
            tick = following
        return tick

    def _ticks(self, start: int, *, reverse: bool = False) -> Iterator[int]:
        # In a repeated hour cronsim can step the wrong way in UTC, which callers skip over.
        from cronsim import CronSim

        local = to_datetime(start).astimezone(self._zone)
        return (instant(each, "tick") for each in CronSim(self._cron, local, reverse=reverse))


def _zone(tz: str | zoneinfo.ZoneInfo) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(str(tz).strip())  # by name, as other workers will find it
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
        zones = sorted(zoneinfo.available_timezones())
        city = [zone for zone in zones if zone.casefold().endswith(f"/{tz}".casefold())]
        hint = f"did you mean {city[0]!r}?" if city else nearest(tz, zones)
        raise InvalidPlan(f"there is no time zone {tz!r}; {hint}") from None


@lru_cache(maxsize=4096)
def _cron(when: str) -> str:
    from cronsim import CronSim, CronSimError

    text = when.strip()
    nickname = f"@{text.lstrip('@')}".lower()
    if text.startswith("@") and nickname in _NICKNAMES:
        return _NICKNAMES[nickname]
    if len(text.split()) == 1 and text.lstrip("@").isalpha():
        raise InvalidPlan(f"there is no schedule {when!r}; {nearest(nickname, _NICKNAMES)}")
    if len(text.split()) != 5:
        raise InvalidPlan(
            f"{when!r} is not five cron fields (minute, hour, day, month, weekday): "
            'write "0 3 * * *", or give an interval as seconds or a timedelta'
        )
    text = " ".join(map(_with_rising_ranges, text.upper().split(), _SPANS, _NAMES, strict=False))
    try:
        next(CronSim(text, datetime(2000, 1, 1)))
    except (CronSimError, StopIteration) as error:
        raise InvalidPlan(
            f"cannot use the cron expression {when!r}: {str(error).lower() or 'it never matches'}; "
            "the fields are minute 0-59, hour 0-23, day 1-31, month 1-12 and weekday 0-7"
        ) from None
    return text


def _with_rising_ranges(field: str, span: tuple[int, int], names: str) -> str:
    """Spell out a range that passes the end of its field, such as SAT-SUN or 22-2."""
    first, last = span
    numbers = {str(n): n for n in range(first, last + 1)}
    numbers |= {name: n for n, name in enumerate(names.split(), first)}
    cycle = [*range(first, last + (last != 7))]

    def spelt_out(match: re.Match[str]) -> str:
        start, end = (numbers.get(word.lstrip("0") or "0", -1) for word in match.group(1, 2))
        if not start > end >= 0:
            return match[0]
        values = [n for n in cycle if n >= start] + [n for n in cycle if n <= end]
        return ",".join(map(str, values[:: int(match[3] or 1)]))

    return re.sub(r"(\w+)-(\w+)(?:/([1-9]\d*))?", spelt_out, field)
