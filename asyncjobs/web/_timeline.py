"""Where the members of a plan lie on one axis of time, in percent of its length."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from .._admin.outline import Branch
from .._base.snapshot import Snapshot

_THINNEST = 0.8


class Span(NamedTuple):
    ready: float
    started: float
    ended: float


class Timeline:
    def __init__(self, top: Branch, now: datetime) -> None:
        branches = list(_below(top))
        times = {b.snapshot.id: t for b in branches if (t := _times(b.snapshot, now)) is not None}
        begin = min((each[0] for each in times.values()), default=now)
        self.seconds = (max((t[2] for t in times.values()), default=now) - begin).total_seconds()

        def place(moment: datetime) -> float:
            return round((100 - _THINNEST) * (moment - begin).total_seconds() / self.seconds, 2)

        self.spans = {
            id: Span(place(ready), place(started), place(ended) + _THINNEST * (ended > started))
            for id, (ready, started, ended) in times.items()
            if self.seconds
        }
        leaves = [b.snapshot.id for b in branches if b.snapshot.id in times and not b.members]
        took = {id: times[id][2] - times[id][1] for id in leaves if times[id][2] > times[id][1]}
        self.slowest = max(took, key=took.__getitem__) if len(took) > 1 else None


def _below(branch: Branch) -> Iterator[Branch]:
    for each in branch.members + branch.callbacks:
        yield each
        yield from _below(each)


def _times(plan: Snapshot, now: datetime) -> tuple[datetime, datetime, datetime] | None:
    """None for one that has not been reached, or whose time has not come."""
    ended = plan.finished_at or now
    if plan.kind in ("sleep", "wait"):  # all of it is a wait, and `run_at` is its end
        return None if plan.started_at is None else (plan.started_at, ended, ended)
    started = ended if plan.status == "pending" else plan.started_at or ended
    if plan.run_at is None or (plan.started_at is None and plan.run_at > ended):
        return None
    return min(plan.run_at, started), started, max(started, ended)
