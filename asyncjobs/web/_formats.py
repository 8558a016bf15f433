"""Values as the pages write them."""

import json
import re
from collections.abc import Mapping
from datetime import datetime
from itertools import islice
from typing import Any

from .._base.masking import masked

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))

# Arguments can be megabytes long. These bound what is shown of them.
_MOST_ITEMS = 100
_MOST_VALUES = 1000
_LONGEST_TEXT = 4000
_DEEPEST = 20
_CUT_URL = re.compile(r"://\S{0,800}$")


def number(count: int) -> str:
    return f"{count:,}"


def percent(fraction: float) -> str:
    """Rounded down, so that only finished work shows 100%."""
    return f"{int(fraction * 100 + 1e-9)}%"


def duration(seconds: float, units: int = 2) -> str:
    if seconds < 1:
        return f"{max(0, int(seconds * 1000))} ms"
    parts: list[str] = []
    rest = int(seconds)
    for name, size in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count} {name}" if count else "")
    return " ".join(filter(None, parts[:units]))


def relative(moment: datetime, now: datetime) -> str:
    seconds = (moment - now).total_seconds()
    if abs(seconds) < 1:
        return "now"
    return f"in {duration(seconds)}" if seconds > 0 else f"{duration(-seconds, 1)} ago"


def arguments(args: Mapping[str, Any] | None) -> dict[str, str]:
    """Each argument as indented JSON."""
    shown = masked(_abridged(args or {}))
    return {name: json.dumps(value, indent=2, ensure_ascii=False) for name, value in shown.items()}


def call(args: Mapping[str, Any] | None) -> str:
    """All arguments on one short line."""
    shown = masked(_abridged(args or {}, most_values=40))
    return shortened(
        ", ".join(f"{k}={json.dumps(v, ensure_ascii=False)}" for k, v in shown.items())
    )


def shortened(text: object, limit: int = 160) -> str:
    text = str(text)
    return text if len(text) <= limit else text[:limit] + "…"


def _abridged(args: Mapping[str, Any], most_values: int = _MOST_VALUES) -> Any:
    room = most_values

    def abridge(value: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            # A password in a URL is recognised by what follows it, which the cut may take away.
            return _CUT_URL.sub("://", value[:_LONGEST_TEXT]) + "…"
        if not isinstance(value, Mapping | list) or not value:
            return value
        if depth > _DEEPEST or room < 0:
            return "…"
        note = f"… {len(value) - _MOST_ITEMS:,} more"
        if isinstance(value, list):
            items = [abridge(item, depth + 1) for item in value[:_MOST_ITEMS]]
            return [*items, note] if len(value) > _MOST_ITEMS else items
        pairs = {key: abridge(item, depth + 1) for key, item in islice(value.items(), _MOST_ITEMS)}
        return pairs | {"…": note} if len(value) > _MOST_ITEMS else pairs

    return abridge(args, 0)
