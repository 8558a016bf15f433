"""One quick look at what there is for a worker to do."""

from collections.abc import Collection
from functools import lru_cache

import msgspec

from .._rules import lines
from .._rules.snoozes import OF_JOB
from .._stores import schema
from .._stores.base import Query, Rows, Tx
from .rows import LINE_ORDER, NewerFormat


class Survey(msgspec.Struct, gc=False):
    heads: dict[str, tuple[int, int]]
    """The lines that workers take from, each with its first job's priority and id."""
    paused: set[str]
    next_timer: int | None
    next_permit: int | None
    """When a gate must next be looked at."""
    workers: int = 0
    has_tenants: bool = False
    """At the head of any of those lines."""
    last_snooze: int | None = None
    """When the latest shared snooze began, if any is stored."""
    has_job_snooze: bool = False
    """Whether one of them is of a job and not of a rate, be its time over or not."""
    snoozed: Collection[str] = ()
    """The jobs of which no call may start."""
    has_post: bool = False
    """Signals that were sent in applications' transactions are not yet in their mailboxes."""

    @property
    def next_wake(self) -> int | None:
        return min((t for t in (self.next_timer, self.next_permit) if t is not None), default=None)


@lru_cache
def lines_between(low: str, high: str) -> str:
    """A table `lines` of those in use. It hops from line to line, however long each one is."""
    following = "SELECT min(line) FROM asyncjobs_nodes WHERE line > {} AND line < '" + high + "'"
    return (
        f"WITH RECURSIVE lines(name) AS ({following.format(repr(low))} UNION ALL"
        f" SELECT ({following.format('lines.name')}) FROM lines WHERE name IS NOT NULL)"
    )


_HEAD = f"(SELECT {{}} FROM asyncjobs_nodes WHERE line = lines.name ORDER BY {LINE_ORDER} LIMIT 1)"
_ID_OR_TENANTS = "CASE WHEN tenant = '' THEN id ELSE -id END"  # saves a third look at each line
IS_PROBING = "(SELECT worker FROM asyncjobs_nodes WHERE id = probe) IS NOT NULL"
_SURVEY = (
    f"SELECT 0, name, {_HEAD.format('priority')},"
    f" {_HEAD.format(_ID_OR_TENANTS)} FROM lines WHERE name IS NOT NULL"
    " UNION ALL SELECT 1, queue, NULL, NULL FROM asyncjobs_pauses"
    " UNION ALL SELECT 2, NULL, (SELECT min(due) FROM asyncjobs_nodes WHERE due IS NOT NULL),"
    " (SELECT min(until) FROM asyncjobs_permits WHERE until IS NOT NULL)"
    " UNION ALL SELECT 6, NULL, min(sent_at), NULL FROM asyncjobs_signals WHERE stage = 0"
    " UNION ALL SELECT 3, NULL, value, (SELECT count(*) FROM asyncjobs_workers)"
    " FROM asyncjobs_meta WHERE name = 'version'"
    " UNION ALL SELECT 4, NULL, max(since), NULL FROM asyncjobs_snoozes"
    f" UNION ALL SELECT 5, name, until, CASE WHEN {IS_PROBING} THEN 1 END"
    " FROM asyncjobs_snoozes WHERE name < 'k'"  # those of jobs, and none of the many of rates
)
SURVEY: Query = (f"{lines_between(lines.PARKED, 'z')} {_SURVEY}",)
SHORT_SURVEY: Query = (f"{lines_between(lines.PARKED, lines.READY)} {_SURVEY}",)
"""Without the ready lines, which may be many, for a worker that has no room."""


async def survey(tx: Tx) -> Survey:
    return read_survey(await tx.rows(*SURVEY), tx.now)


def read_survey(rows: Rows, now: int) -> Survey:
    found = Survey({}, set(), None, None)
    for what, name, first, second in rows:
        if what == 0:
            found.heads[name] = first, abs(second)
            found.has_tenants |= second < 0
        elif what == 1:
            found.paused.add(name)
        elif what == 2:
            found.next_timer, found.next_permit = first, second
        elif what == 4:
            found.last_snooze = first
        elif what == 5:
            found.has_job_snooze = True
            if first > now or second:
                found.snoozed = {*found.snoozed, name.removeprefix(OF_JOB)}
        elif what == 6:
            found.has_post = first is not None
        elif first > schema.VERSION:
            raise NewerFormat(f"the store is now at schema {first}")
        else:
            found.workers = second
    return found
