"""Durations and times as people type them."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from .._base.time import seconds

_UNITS = {
    name: length
    for names, length in {
        "ms": 0.001,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": 3600,
        "d day days": 86_400,
        "w week weeks": 604_800,
    }.items()
    for name in names.split()
}
_NUMBER = r"(\d+(?:\.\d+)?|\.\d+)"
_PART = re.compile(rf"{_NUMBER} *([a-z]+) *")


def parse_duration(text: str) -> float:
    """Seconds, from `90`, `90s`, `5m`, `1.5h`, `1h30m` or `7 days`."""
    if re.search(r"\d *M\b", text):
        raise ValueError(f"{text!r} could mean months or minutes: write 30d or 1m, for instance")
    typed = text.strip().lower()
    parts = _PART.findall(typed + "s" if re.fullmatch(_NUMBER, typed) else typed)
    has_rest = not re.fullmatch(_NUMBER, typed) and _PART.sub("", typed)
    if not parts or has_rest or any(unit not in _UNITS for _, unit in parts):
        raise ValueError(f"{text!r} is not a duration: write 90, 90s, 5m, 2h or 7d")
    return seconds(sum(float(number) * _UNITS[unit] for number, unit in parts), "a duration")


def parse_moment(text: str, zone: tzinfo | None) -> datetime | float:
    """An instant, or seconds ago. One that names no zone is in `zone`, or else the local one."""
    try:
        return parse_duration(text.strip().removesuffix("ago"))
    except ValueError as error:
        try:
            moment = datetime.fromisoformat(text.strip())
            return moment if moment.tzinfo else moment.replace(tzinfo=zone).astimezone(zone)
        except ValueError, OverflowError, OSError:
            raise ValueError(f"{error}, or a time such as 2030-01-02T03:04") from None


def parse_start(text: str) -> datetime:
    """`now`, a duration from now, or an instant."""
    typed = text.strip().lower()
    moment = 0.0 if typed == "now" else parse_moment(text.strip().removeprefix("in "), None)
    if isinstance(moment, datetime):
        return moment
    return datetime.now(UTC) + timedelta(seconds=0 if typed.endswith("ago") else moment)
