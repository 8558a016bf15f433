"""Where the members of a plan lie on one axis of time, in percent of its length."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from .._admin.outline import Branch

_THINNEST = 0.8


class Span(NamedTuple):
    ready: float
    started: float
    ended: float


class Timeline:
    def __init__(self, top: Branch, now: datetime) -> None:
        branches = list(_below(top))
        times = {b.snapshot.id: t for b in branches if (t := _times(b, now)) is not None}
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


def _times(branch: Branch, now: datetime) -> tuple[datetime, datetime, datetime] | None:
    """None for one that has not been reached, or whose time has not come."""
    plan, ready = branch.snapshot, branch.ready_at
    ended = plan.finished_at or now
    if ready is None or (plan.started_at is None and ready > ended):
        return None
    only_waits = plan.status == "pending" or plan.kind in ("sleep", "wait")
    started = ended if only_waits else plan.started_at or ended
    return min(ready, started), started, max(started, ended)
