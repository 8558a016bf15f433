"""`status`."""

import asyncio
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime

from rich.console import Group, RenderableType
from rich.live import Live
from rich.table import Table
from rich.text import Text

from .._admin.formats import call, counted, duration, gate_state
from .._base.masking import masked
from .._base.stats import Stats
from .._runtime.runtime import Runtime
from .database import with_client
from .output import NO_WORKER, console, draw, hint, print_json, table, text
from .schedules import schedule_table

_INTERVAL = 1.0
_MOST_GATES = 20


def status(db: str | None, watch: bool, as_json: bool) -> None:
    async def print_it(runtime: Runtime) -> None:
        while True:
            stats = await runtime.stats()
            if as_json:
                gates = [replace(gate, key=masked(gate.key)) for gate in stats.gates]
                print_json(replace(stats, gates=gates).to_dict(), one_line=watch)
            else:
                draw(*_picture(stats), *[""] * watch)
            if not watch:
                return
            await asyncio.sleep(_INTERVAL)

    async def redraw_it(runtime: Runtime) -> None:
        with Live(console=console(), auto_refresh=False) as live:
            while True:
                live.update(Group(*_picture(await runtime.stats())), refresh=True)
                await asyncio.sleep(_INTERVAL)

    with_client(db, redraw_it if watch and not as_json and sys.stdout.isatty() else print_it)


def _picture(stats: Stats) -> Iterator[RenderableType]:
    completed = sum(minute.completed for minute in stats.activity)
    failed = sum(minute.failed for minute in stats.activity)
    if not stats.workers:
        yield hint(NO_WORKER, "yellow")
    yield text(
        f"In the last hour, {counted(completed, 'attempt')} completed and {failed:,} failed."
    )
    if stats.failed:
        yield hint(f"{counted(stats.failed, 'failed plan')}: see `asyncjobs failed`.", "red")
    if allowed := stats.completed_with_failures:
        yield hint(f"{counted(allowed, 'plan')} completed with failures: see `asyncjobs failed`.")
    if waits := stats.awaiting_signals:
        yield hint(f"{counted(waits, 'wait')} for a signal: see `asyncjobs jobs --state waiting`.")
    if not stats.queues:
        yield text("No job is waiting or running.")
    for title, rows in _sections(stats):
        if rows.row_count:
            yield from ("", text(title, "bold"), rows)
    if stats.has_more_schedules:
        yield hint("There are more: see `asyncjobs schedules`.", "dim")


def _sections(stats: Stats) -> Iterator[tuple[str, Table]]:
    def age(moment: datetime) -> str:
        return duration((stats.now - moment).total_seconds())

    queues = [
        (
            Text.assemble(text(name), (" (paused)" if q.paused else "", "yellow")),
            q.ready,
            q.delayed,
            q.blocked,
            q.running,
            duration(q.oldest_wait) if q.ready else "",
        )
        for name, q in stats.queues.items()
    ]
    headings = ["QUEUE*", "READY", "DELAYED", "BLOCKED", "RUNNING", "OLDEST WAIT"]
    yield "Queues", table(headings, queues)

    workers = [
        (
            w.host,
            str(w.pid),
            ", ".join(w.queues or ["all"]),
            w.running,
            w.concurrency,
            age(w.started_at),
        )
        for w in stats.workers
    ]
    yield "Workers", table(["HOST*", "PID", "QUEUES*", "RUNNING", "OF", "UP FOR"], workers)

    running = [
        (job.id, job.name, job.queue, age(job.started_at) + " (its worker is gone)" * job.stalled)
        for job in stats.longest_running
    ]
    yield "Longest running", table(["ID", "JOB*", "QUEUE*", "FOR"], running)

    unserved = [(each.name, each.queue, each.ready) for each in stats.unserved]
    yield "Jobs that no live worker can run", table(["JOB*", "QUEUE*", "READY"], unserved)

    gates = [
        (
            g.kind,
            f"{g.name} {call(g.key)}",
            g.waiting,
            gate_state(g, stats.now),
            "".join(g.holders[:1]),
        )
        for g in stats.gates[:_MOST_GATES]
    ]
    yield "Limits and rates", table(["KIND", "NAME*", "WAITING", "STATE*", "HELD BY"], gates)

    yield "Schedules", schedule_table(stats.schedules, stats.now)
