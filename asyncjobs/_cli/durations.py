"""Durations as people type and read them."""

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


def readable(duration: float) -> str:
    """At most two units: `12ms`, `3.2s`, `5m 20s`, `2d 4h`."""
    if duration < 0.9995:
        return f"{max(duration, 0) * 1000:.0f}ms"
    if duration < 10:
        return f"{duration:.2g}s"
    for large, small in (("d", "h"), ("h", "m"), ("m", "s")):
        count, rest = divmod(int(duration), int(_UNITS[large]))
        if count:
            rest //= int(_UNITS[small])
            return f"{count}{large} {rest}{small}" if rest else f"{count}{large}"
    return f"{int(duration)}s"
