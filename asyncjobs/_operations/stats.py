"""Counting what waits and runs. Nothing here looks at finished work."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import msgspec

from .._base.stats import (
    Activity,
    QueueStats,
    RunningJob,
    ScheduleStats,
    Stats,
    Unserved,
    WorkerStats,
)
from .._base.time import SECOND, optional_datetime, to_datetime
from .._rules import lines
from .._rules.node import public_id
from .._stores.base import Store, Tx
from .claim import Abilities
from .loading import Loader
from .nodes import UNCLAIMED_ROOT
from .survey import lines_between, survey
from .workers import MINUTE, Profile

_CLAIMED = "id IN (SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL)"
_BLOCKED = f"line > '{lines.GATED}' AND line < 'i' AND kind = 'job'"


async def stats(store: Store, tx: Tx) -> Stats:
    profiles = await _live_workers(store, tx)
    queues: defaultdict[str, QueueStats] = defaultdict(QueueStats)
    for profile in profiles.values():
        queues.update({queue: queues[queue] for queue in profile.queues or ["default"]})
    for queue in (await survey(tx)).paused:
        queues[queue].paused = True
    ready = await _count_waiting(tx, queues)

    running = await tx.rows(
        f"SELECT started_at, id, token, name, queue, worker FROM asyncjobs_nodes WHERE {_CLAIMED}"
    )
    for row in running:
        queues[row[4]].running += 1
    busy = Counter(row[5] for row in running)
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
            if not any(name in p.jobs and queue in (p.queues or [queue]) for p in profiles.values())
        ],
        longest_running=[
            RunningJob(public_id(id, token), name, queue, to_datetime(started_at))
            for started_at, id, token, name, queue, _ in sorted(map(tuple, running))[:10]
        ],
        schedules=await _schedules(tx, {name for p in profiles.values() for name in p.schedules}),
        activity=await _activity(tx),
        failed=await tx.value(
            f"SELECT count(*) FROM asyncjobs_nodes WHERE {UNCLAIMED_ROOT} AND status = 'failed'"
        ),
    )


async def has_work(abilities: Abilities, waits_too: bool, tx: Tx) -> bool:
    """Whether anything that a worker could run is due or running.

    With `waits_too`, jobs count that wait for a retry, a limit or a rate.
    """
    found = await survey(tx)
    if any(time is not None and time <= tx.now for time in (found.next_timer, found.next_place)):
        return True

    def any_runnable(jobs: Sequence[Sequence[Any]]) -> bool:
        return any(abilities.can_run(*job) and job[0] not in found.paused for job in jobs)

    if any_runnable([lines.parse_job_line(line)[1:] for line in found.ready]):
        return True
    if not waits_too:
        return False
    claimed = await tx.rows(f"SELECT DISTINCT queue, name FROM asyncjobs_nodes WHERE {_CLAIMED}")
    if any(abilities.can_run(*job) for job in claimed):
        return True
    backing_off = await _lines(tx, lines.BACKOFF)
    if any_runnable([lines.parse_job_line(line)[1:] for line in backing_off]):
        return True
    # A gate counts only while a place will come free by itself, as a rate's does. Any other
    # holder is running, and was seen above, or is a plan that waits for something else.
    return found.next_place is not None and any_runnable(
        await tx.rows(
            "SELECT DISTINCT queue, name FROM asyncjobs_nodes WHERE line IN (SELECT"
            f" '{lines.GATED}' || gate FROM asyncjobs_places WHERE until IS NOT NULL)"
            " AND line IS NOT NULL"
        )
    )


async def _lines(tx: Tx, prefix: str) -> list[str]:
    table = lines_between(prefix, chr(ord(prefix) + 1))
    return [name for (name,) in await tx.rows(f"{table} SELECT name FROM lines") if name]


async def _count_waiting(tx: Tx, queues: dict[str, QueueStats]) -> Counter[tuple[str, str]]:
    """Fill in what waits in each queue. Returns the ready jobs by queue and name."""
    ready: Counter[tuple[str, str]] = Counter()
    oldest = []
    for prefix in (lines.BACKOFF, lines.DELAYED, lines.READY, lines.SUSPECT):
        for line in await _lines(tx, prefix):
            _, queue, name = lines.parse_job_line(line)
            [(count, first)] = await tx.rows(
                "SELECT count(*), min(id) FROM asyncjobs_nodes WHERE line = $1", line
            )
            if prefix < lines.READY:
                queues[queue].delayed += count
            else:
                queues[queue].ready += count
                ready[queue, name] += count
                oldest.append(first)
    blocked = f"SELECT queue, count(*) FROM asyncjobs_nodes WHERE {_BLOCKED} GROUP BY queue"
    for queue, count in await tx.rows(blocked):
        queues[queue].blocked = count
    for node in await Loader(tx).load(oldest):
        waited = (tx.now - (node.state.run_at or node.created_at)) / SECOND
        queues[node.queue].oldest_wait = max(queues[node.queue].oldest_wait, waited)
    for each in queues.values():
        each.pending = each.ready + each.delayed + each.blocked
    return ready


async def _live_workers(store: Store, tx: Tx) -> dict[int, Profile]:
    rows = await tx.rows("SELECT id, profile FROM asyncjobs_workers")
    absent = await store.absent(tx, [id for id, _ in rows])
    return {id: msgspec.json.decode(text, type=Profile) for id, text in rows if id not in absent}


async def _schedules(tx: Tx, declared: set[str]) -> list[ScheduleStats]:
    rows = await tx.rows(
        "SELECT name, definition, next_run, last_run, skipped, last_skipped"
        " FROM asyncjobs_schedules ORDER BY name"
    )
    return [
        ScheduleStats(
            name,
            when,
            name in declared,
            to_datetime(next_run),
            optional_datetime(last_run),
            skipped,
            optional_datetime(last_skipped),
        )
        for name, when, next_run, last_run, skipped, last_skipped in rows
    ]


async def _activity(tx: Tx) -> list[Activity]:
    minutes = range(tx.now // MINUTE - 59, tx.now // MINUTE + 1)
    rows = await tx.rows(
        "SELECT minute, CAST(sum(completed) AS bigint), CAST(sum(failed) AS bigint)"
        " FROM asyncjobs_activity WHERE minute >= $1 GROUP BY minute",
        minutes[0],
    )
    counts = {minute: (completed, failed) for minute, completed, failed in rows}
    return [Activity(to_datetime(m * MINUTE), *counts.get(m, (0, 0))) for m in minutes]
