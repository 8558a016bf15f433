"""Counting what waits and runs. Nothing here looks at finished work."""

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
from .._stores.base import Store, Tx
from . import schedules
from .loading import Loader
from .rows import UNCLAIMED_ROOT
from .survey import lines_between, survey
from .workers import live_profiles

MINUTE = 60 * SECOND
CLAIMED_JOBS = (
    "FROM asyncjobs_nodes WHERE id IN (SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL)"
)
_BLOCKED = f"line > '{lines.GATED}' AND line < 'i' AND kind = 'job'"


async def stats(store: Store, tx: Tx) -> Stats:
    profiles, found = await live_profiles(store, tx), await survey(tx)
    queues: defaultdict[str, QueueStats] = defaultdict(QueueStats)
    for profile in profiles.values():
        queues.update({queue: queues[queue] for queue in profile.queues or ["default"]})
    for queue in found.paused:
        queues[queue].paused = True
    delayed = [*await lines_with(tx, lines.BACKOFF), *await lines_with(tx, lines.DELAYED)]
    ready = await _count_waiting(tx, queues, [*delayed, *found.heads])
    running = await tx.rows(f"SELECT started_at, id, token, name, queue, worker {CLAIMED_JOBS}")
    for row in running:
        queues[row[4]].running += 1
    busy = Counter(row[5] for row in running)
    some_schedules, has_more_schedules = await schedules.foremost(profiles, tx)
    return Stats(
        now=to_datetime(tx.now),
        queues=dict(sorted(queues.items())),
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
            RunningJob(public_id(id, token), name, queue, to_datetime(started_at))
            for started_at, id, token, name, queue, _ in sorted(map(tuple, running))[:10]
        ],
        schedules=some_schedules,
        has_more_schedules=has_more_schedules,
        activity=await _activity(tx),
        failed=await tx.value(
            f"SELECT count(*) FROM asyncjobs_nodes WHERE {UNCLAIMED_ROOT} AND status = 'failed'"
        ),
    )


async def lines_with(tx: Tx, prefix: str) -> list[str]:
    table = lines_between(prefix, chr(ord(prefix) + 1))
    return [name for (name,) in await tx.rows(f"{table} SELECT name FROM lines") if name]


async def _count_waiting(
    tx: Tx, queues: dict[str, QueueStats], job_lines: list[str]
) -> Counter[tuple[str, str]]:
    """Fill in what waits in each queue. Returns what waits for a worker, by queue and name."""
    ready: Counter[tuple[str, str]] = Counter()
    oldest = []
    blocked = f"SELECT queue, count(*) FROM asyncjobs_nodes WHERE {_BLOCKED} GROUP BY queue"
    for queue, count in await tx.rows(blocked):
        queues[queue].blocked = count
    for line in job_lines:
        prefix, queue, name = lines.parse_job_line(line)
        [(count, first)] = await tx.rows(
            "SELECT count(*), min(id) FROM asyncjobs_nodes WHERE line = $1", line
        )
        if prefix < lines.PARKED:
            queues[queue].delayed += count
            continue
        ready[queue, name] += count
        if prefix == lines.PARKED:
            queues[queue].blocked += count
        else:
            queues[queue].ready += count
            oldest.append(first)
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
