"""One quick look at what there is to do."""

from functools import lru_cache

import msgspec

from .._rules import lines
from .._stores.base import Tx


class Survey(msgspec.Struct, gc=False):
    ready: list[str]
    """The lines that hold jobs to claim, paused queues apart."""
    paused: set[str]
    next_timer: int | None
    next_place: int | None


@lru_cache
def lines_between(low: str, high: str) -> str:
    """A table `lines` of those in use. It hops from line to line, however long each one is."""
    following = "SELECT min(line) FROM asyncjobs_nodes WHERE line > {} AND line < '" + high + "'"
    return (
        f"WITH RECURSIVE lines(name) AS ({following.format(repr(low))} UNION ALL"
        f" SELECT ({following.format('lines.name')}) FROM lines WHERE name IS NOT NULL)"
    )


_SURVEY = (
    f"{lines_between(lines.READY, 't')} SELECT 0, name, CAST(NULL AS bigint) FROM lines"
    " WHERE name IS NOT NULL"
    " UNION ALL SELECT 1, queue, NULL FROM asyncjobs_pauses"
    " UNION ALL SELECT 2, NULL, min(due) FROM asyncjobs_nodes WHERE due IS NOT NULL"
    " UNION ALL SELECT 3, NULL, min(until) FROM asyncjobs_places WHERE until IS NOT NULL"
)


async def survey(tx: Tx) -> Survey:
    found = Survey([], set(), None, None)
    for what, name, time in await tx.rows(_SURVEY):
        if what == 0:
            found.ready.append(name)
        elif what == 1:
            found.paused.add(name)
        elif what == 2:
            found.next_timer = time
        else:
            found.next_place = time
    if found.paused:
        found.ready = [n for n in found.ready if lines.parse_job_line(n)[1] not in found.paused]
    return found


def next_wake(found: Survey) -> int | None:
    return min((t for t in (found.next_timer, found.next_place) if t is not None), default=None)
