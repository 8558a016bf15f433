"""Firing schedules. There is no leader: whoever locks a schedule's row first takes the tick."""

from collections.abc import Awaitable, Callable
from typing import NamedTuple, TypeAlias

from .._base.time import SECOND
from .._plans.schedule import Schedule
from .._queries.loading import Loader
from .._rules.node import ENDED
from .._stores.base import Tx
from .._stores.sql import FOR_UPDATE

# With catch_up="none", a tick this late was missed rather than merely late.
_GRACE = 60 * SECOND

Send: TypeAlias = Callable[[int, Tx], Awaitable[int | None]]
"""Dispatches the plan for a tick, and returns its root's id if it has one."""


class Firing(NamedTuple):
    next_run: int | None
    """When to look again. None if another deploy has redefined the schedule."""
    now: int
    sent: bool = False
    skipped: int | None = None
    waits: bool = False
    """A missed tick is due, and waits for the run before it to finish."""


async def declare(schedule: Schedule, tx: Tx) -> int:
    """Keep the stored next run, unless the schedule is new or redefined. Returns the time."""
    await tx.execute(
        "INSERT INTO asyncjobs_schedules (name, definition, next_run, skipped)"
        " VALUES ($1, $2, $3, 0) ON CONFLICT (name) DO UPDATE"
        " SET definition = excluded.definition, next_run = excluded.next_run"
        " WHERE asyncjobs_schedules.definition <> excluded.definition",
        schedule.name,
        schedule.definition,
        schedule.first(tx.now),
    )
    return tx.now


async def fire(schedule: Schedule, up_since: int, send: Send, tx: Tx) -> Firing:
    """Dispatch the schedule's plan if a tick is due. `up_since` is when this worker declared it."""
    rows = await tx.rows(
        "SELECT next_run, last_root FROM asyncjobs_schedules"
        f" WHERE name = $1 AND definition = $2{FOR_UPDATE}",
        schedule.name,
        schedule.definition,
    )
    if not rows or rows[0][0] > tx.now:
        return Firing(rows[0][0] if rows else None, tx.now)
    tick, last_root = rows[0]
    if schedule.catch_up != "all":
        tick = schedule.latest(tick, tx.now)
    next_run = schedule.after(tick, tick)
    update = "UPDATE asyncjobs_schedules SET next_run = $2{} WHERE name = $1"

    if schedule.catch_up == "none" and tick < max(up_since, tx.now - _GRACE):
        if tx.now < tick + SECOND:  # a worker that was up at the time may be about to take it
            return Firing(min(tick + SECOND, next_run), tx.now)
        await tx.execute(update.format(""), schedule.name, next_run)
        return Firing(next_run, tx.now)
    last = await Loader(tx).load([last_root]) if last_root and not schedule.overlap else []
    if last and last[0].stage != ENDED:
        if schedule.catch_up == "all" and tick <= last[0].created_at:
            return Firing(tick, tx.now, waits=True)
        changes = ", skipped = skipped + 1, last_skipped = $3"
        await tx.execute(update.format(changes), schedule.name, next_run, tick)
        return Firing(next_run, tx.now, skipped=tick)

    root = await send(tick, tx)
    changes = ", last_run = $3, last_root = $4"
    await tx.execute(update.format(changes), schedule.name, next_run, tick, root)
    return Firing(next_run, tx.now, sent=True)
