"""Durations as people type them."""

import re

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
