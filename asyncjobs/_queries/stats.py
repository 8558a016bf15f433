"""Counting what waits and runs. Nothing here reads a row for each waiting or finished job."""

from collections import Counter, defaultdict

from .._base.stats import (
    Activity,
    QueueStats,
    RunningJob,
    Stats,
    Unserved,
    WorkerStats,
)
from .._base.time import SECOND, to_datetime
from .._rules import lines
from .._rules.ids import public_id
from .._rules.node import WITH_ALLOWED_FAILURES
from .._stores.base import Store, Tx
from .._stores.sql import lookup, texts
from . import schedules
from .counts import Subject, counts
from .gates import gates_with_waiters
from .loading import Loader
from .rows import LINE_ORDER
from .survey import lines_between, survey
from .workers import live_profiles

MINUTE = 60 * SECOND
CLAIMED_JOBS = (
    "FROM asyncjobs_nodes WHERE id IN (SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL)"
)
_FIRST = f"(SELECT id FROM asyncjobs_nodes WHERE line = {{}} ORDER BY {LINE_ORDER} LIMIT 1)"
_NEXT_TENANT = _FIRST.format("f.line AND priority = n.priority AND tenant < n.tenant")
_NEXT_PRIORITY = _FIRST.format("f.line AND priority < n.priority")
# A line is in order of age for each priority and tenant, so this hops from one to the next.
_OLDEST = (
    f"WITH RECURSIVE firsts(line, id, hops) AS (SELECT value, {_FIRST.format('value')}, 0"
    f" FROM {texts(1)} UNION ALL SELECT f.line, coalesce({_NEXT_TENANT}, {_NEXT_PRIORITY}),"
    f" hops + 1 FROM firsts f {lookup('asyncjobs_nodes', 'n', 'n.id = f.id')} WHERE hops < 1000)"
    " SELECT min(id) FROM firsts GROUP BY line"
)


async def stats(store: Store, tx: Tx) -> Stats:
    profiles, found = await live_profiles(store, tx), await survey(tx)
    queues: defaultdict[str, QueueStats] = defaultdict(QueueStats)
    for profile in profiles.values():
        queues.update({queue: queues[queue] for queue in profile.queues or ["default"]})
    for queue in found.paused:
        queues[queue].paused = True
    counted = await counts(tx)
    ready_lines = [line for line in found.heads if line >= lines.ADMITTED]
    ready = await _count_waiting(tx, queues, counted, ready_lines)
    running = await tx.rows(f"SELECT started_at, id, token, name, queue, worker {CLAIMED_JOBS}")
    for row in running:
        queues[row[4]].running += 1
    busy = Counter(row[5] for row in running)
    some_schedules, has_more_schedules = await schedules.foremost(profiles, tx)
    return Stats(
        now=to_datetime(tx.now),
        queues=dict(sorted(queues.items())),
        gates=await gates_with_waiters(tx, found, ready, counted),
        workers=[
            WorkerStats(f"{id:x}", p.host, p.pid, p.started_at, p.concurrency, p.queues, busy[id])
            for id, p in profiles.items()
        ],
        unserved=[
            Unserved(name, queue, count)
            for (queue, name), count in sorted(ready.items())
            if not any(profile.can_run(queue, name) for profile in profiles.values())
        ],
        longest_running=[
            RunningJob(public_id(id, token), name, queue, to_datetime(began), by not in profiles)
            for began, id, token, name, queue, by in sorted(map(tuple, running))[:10]
        ],
        schedules=some_schedules,
        has_more_schedules=has_more_schedules,
        activity=await _activity(tx),
        failed=counted.get(Subject("failed", "", ""), 0),
        completed_with_failures=counted.get(Subject(WITH_ALLOWED_FAILURES, "", ""), 0),
        awaiting_signals=counted.get(Subject("waiting", "", ""), 0),
    )


async def lines_with(tx: Tx, prefix: str) -> list[str]:
    table = lines_between(prefix, chr(ord(prefix) + 1))
    return [name for (name,) in await tx.rows(f"{table} SELECT name FROM lines")]


async def _count_waiting(
    tx: Tx, queues: dict[str, QueueStats], counted: dict[Subject, int], ready_lines: list[str]
) -> Counter[tuple[str, str]]:
    """Fill in what waits in each queue. Returns what waits for a worker, by queue and name."""
    ready: Counter[tuple[str, str]] = Counter()
    for (state, queue, name), count in counted.items():
        if state in ("ready", "parked"):
            ready[queue, name] += count
        if state == "ready":
            queues[queue].ready += count
        elif state in ("scheduled", "retrying"):
            queues[queue].delayed += count
        elif state in ("blocked", "parked"):
            queues[queue].blocked += count
    oldest = [id for (id,) in await tx.rows(_OLDEST, ready_lines)]
    for node in await Loader(tx).load(oldest):
        waited = (tx.now - (node.state.run_at or node.created_at)) / SECOND
        queues[node.queue].oldest_wait = max(queues[node.queue].oldest_wait, waited)
    for each in queues.values():
        each.pending = each.ready + each.delayed + each.blocked
    return ready


async def _activity(tx: Tx) -> list[Activity]:
    minutes = range(tx.now // MINUTE - 59, tx.now // MINUTE + 1)
    rows = await tx.rows(
        "SELECT minute, CAST(sum(completed) AS bigint), CAST(sum(failed) AS bigint)"
        " FROM asyncjobs_activity WHERE minute >= $1 GROUP BY minute",
        minutes[0],
    )
    counts = {minute: (completed, failed) for minute, completed, failed in rows}
    return [Activity(to_datetime(m * MINUTE), *counts.get(m, (0, 0))) for m in minutes]
