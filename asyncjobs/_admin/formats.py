"""Values as the command line and the dashboard write them, with secrets masked."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from itertools import islice, pairwise
from typing import Any

from .._base.masking import masked
from .._base.snapshot import HistoryEntry, Snapshot
from .._base.stats import GateStats
from .._queries.waits import Wait

_UNITS = (("d", 86_400), ("h", 3600), ("m", 60), ("s", 1))

# Arguments and results can be megabytes long. These bound what is shown of them.
_MOST_ITEMS = 100
_MOST_VALUES = 1000
_LONGEST_TEXT = 4000
_DEEPEST = 20
_CUT_URL = re.compile(r"://\S{0,800}$")


def number(count: int) -> str:
    return f"{count:,}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(fraction: float) -> str:
    """Rounded down, so that only finished work shows 100%."""
    return f"{int(fraction * 100 + 1e-9)}%"


def duration(seconds: float) -> str:
    """At most two units: `12ms`, `3.2s`, `5m 20s`, `2d 4h`."""
    if seconds < 0.9995:
        return f"{max(seconds, 0) * 1000:.0f}ms"
    if seconds < 10:
        return f"{seconds:.2g}s"
    for (large, size), (small, small_size) in pairwise(_UNITS):
        count, rest = divmod(int(seconds), size)
        if count:
            rest //= small_size
            return f"{count}{large} {rest}{small}" if rest else f"{count}{large}"
    return f"{int(seconds)}s"


def relative(moment: datetime | None, now: datetime | None = None) -> str:
    if moment is None:
        return ""
    ahead = (moment - (now or datetime.now(UTC))).total_seconds()
    if abs(ahead) < 1:
        return "just now"
    span = duration(int(abs(ahead)))
    return f"in {span}" if ahead > 0 else f"{span.split()[0]} ago"


def shortened(value: object, most: int = 160) -> str:
    text = str(value)
    return text if len(text) <= most else f"{text[: most - 3]}..."


def custom_exit(exit_status: str | None) -> str | None:
    """An exit status, unless it only repeats the status."""
    return None if exit_status in ("COMPLETED", "FAILED") else exit_status


def share_done(plan: Snapshot, steps_to_come: int | None = None) -> float | None:
    """None where it would mislead: a plan that makes its steps as it goes counts those so far."""
    if plan.status == "completed":
        return 1.0
    if plan.kind == "flow" and steps_to_come is not None:
        share = plan.progress * plan.total / (plan.total + steps_to_come or 1)
    else:
        share = 1.0 if plan.kind in ("flow", "workflow") else plan.progress
    return share if share < 1 else None


def last_event(plan: Snapshot) -> datetime:
    return plan.finished_at or plan.started_at or plan.created_at


def span(start: datetime | None, end: datetime | None) -> str:
    return duration((end - start).total_seconds()) if start and end else ""


def waiting(wait: Wait, now: datetime | None = None) -> str:
    """It follows "Waits for"."""
    if wait.until is None:
        return wait.reason
    return f"{wait.reason}, {'with a timeout ' * bool(wait.signal)}{relative(wait.until, now)}"


def gate_state(gate: GateStats, now: datetime) -> str:
    more = "more wait than are counted" * gate.has_more_waiting
    if gate.has_failed:
        return "behind a failed job: restart or delete it" + (more and f"; {more}")
    taken = f"{gate.taken:,} of {gate.size:,} taken" if gate.kind in ("limit", "rate") else ""
    opens = f"opens {relative(gate.closed_until, now)}" if gate.closed_until else ""
    return ", ".join(filter(None, (taken, opens, more)))


def entry_title(entry: HistoryEntry, plan: Snapshot) -> str:
    if entry.kind in ("restart", "stop"):
        return entry.kind
    if entry.kind == "attempt" and entry.name == plan.name:
        return f"attempt {entry.attempt:,}"
    is_numbered = entry.kind == "attempt" or entry.attempt > 1
    return f"{entry.name}, attempt {entry.attempt:,}" if is_numbered else entry.name


def call(args: Mapping[str, Any] | None, longest_value: int = 40) -> str:
    """All arguments on one line, each as JSON of at most so many characters."""
    return " ".join(
        f"{name}={shortened(json.dumps(value, ensure_ascii=False), longest_value)}"
        for name, value in masked(_abridged(args or {}, longest_value)).items()
    )


def as_json(value: Any, indent: int | None = 2) -> str:
    return json.dumps(masked(_abridged(value, _MOST_VALUES)), indent=indent, ensure_ascii=False)


def arguments(args: Mapping[str, Any] | None) -> dict[str, str]:
    """Each argument as indented JSON."""
    shown = masked(_abridged(args or {}, _MOST_VALUES))
    return {name: json.dumps(value, indent=2, ensure_ascii=False) for name, value in shown.items()}


def _abridged(whole: Any, room: int) -> Any:
    def abridge(value: Any, depth: int) -> Any:
        nonlocal room
        room -= 1
        if isinstance(value, str) and len(value) > _LONGEST_TEXT:
            # A password in a URL is recognised by what follows it, which the cut may take away.
            return _CUT_URL.sub("://", value[:_LONGEST_TEXT]) + "..."
        if not isinstance(value, Mapping | list) or not value:
            return value
        if depth > _DEEPEST or room < 0:
            return "..."
        note = f"... {len(value) - _MOST_ITEMS:,} more"
        if isinstance(value, list):
            items = [abridge(item, depth + 1) for item in value[:_MOST_ITEMS]]
            return [*items, note] if len(value) > _MOST_ITEMS else items
        pairs = {key: abridge(item, depth + 1) for key, item in islice(value.items(), _MOST_ITEMS)}
        return pairs | {"...": note} if len(value) > _MOST_ITEMS else pairs

    return abridge(whole, 0)
