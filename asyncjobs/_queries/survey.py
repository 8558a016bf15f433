"""One quick look at what there is for a worker to do."""

from collections.abc import Collection
from functools import lru_cache

import msgspec

from .._rules import lines
from .._rules.snoozes import OF_JOB
from .._stores import schema
from .._stores.base import Query, Rows, Tx
from .._stores.sql import either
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
    """A table `lines` of those in use. It hops from line to line, however long each one is.

    Each has its first node's priority as `urgency`, and as `head` its id, negated for a tenant's.
    """
    columns = "n.line, n.priority, CASE WHEN n.tenant = '' THEN n.id ELSE -n.id END"
    first = (
        f"FROM asyncjobs_nodes WHERE line > hops.name AND line < '{high}'"
        f" ORDER BY line, {LINE_ORDER} LIMIT 1"
    )
    following = either(
        sqlite=f"CROSS JOIN asyncjobs_nodes n ON n.id = (SELECT id {first})",
        postgres=f"CROSS JOIN LATERAL (SELECT line, priority, tenant, id {first}) n",
    )
    start = either(
        sqlite=f"'{low}', 0, 0", postgres=f"""'{low}' COLLATE "C", 0::bigint, 0::bigint"""
    )
    return (
        f"WITH RECURSIVE hops(name, urgency, head) AS (SELECT {start}"
        f" UNION ALL SELECT {columns} FROM hops {following}),"
        " lines AS (SELECT * FROM hops WHERE head <> 0)"
    )


IS_PROBING = "(SELECT worker FROM asyncjobs_nodes WHERE id = probe) IS NOT NULL"
_SURVEY = (
    "SELECT 0, name, urgency, head FROM lines"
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
