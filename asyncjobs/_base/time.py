"""Durations and instants. Inside, both are whole microseconds, which every store keeps exactly."""

import time
from datetime import UTC, datetime, timedelta

type Duration = float | timedelta

SECOND = 1_000_000
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_CENTURY = 36_525 * 86_400


def seconds(duration: Duration, option: str, *, positive: bool = False) -> float:
    """Check a duration that a user gave for `option`."""
    if isinstance(duration, timedelta):
        duration = duration.total_seconds()
    if isinstance(duration, bool) or not isinstance(duration, int | float):
        raise TypeError(
            f"{option} takes seconds or a timedelta, not {duration!r}: "
            f"write {option}=90 or {option}=timedelta(minutes=5)"
        )
    if not 0 <= duration <= _CENTURY or (positive and not duration):
        lowest = "above 0" if positive else "0 or more"
        raise ValueError(f"{option} must be {lowest} and at most 100 years, not {duration!r}")
    return float(duration)


def micros(duration: float) -> int:
    return round(duration * SECOND)


def instant(moment: datetime, option: str) -> int:
    """Check an instant that a user gave for `option`."""
    if not isinstance(moment, datetime):
        raise TypeError(f"{option} takes a datetime, not {moment!r}")
    if moment.utcoffset() is None:
        raise ValueError(
            f"{option} is a naive datetime, which is a different moment on each machine: "
            "give it a time zone, as in datetime.now(UTC)"
        )
    return (moment - _EPOCH) // _MICROSECOND


def to_datetime(moment: int) -> datetime:
    return _EPOCH + moment * _MICROSECOND


def optional_datetime(moment: int | None) -> datetime | None:
    return None if moment is None else to_datetime(moment)


def wall_clock() -> int:
    return time.time_ns() // 1000
