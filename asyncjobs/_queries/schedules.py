"""Reading schedules. Nothing here costs more for those that are stored and not due."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from .._base.errors import NotFound
from .._base.stats import ScheduleStats
from .._base.time import optional_datetime, to_datetime
from .._plans.schedule import Schedule
from .._rules.node import ENDED
from .._stores.base import Rows, Store, Tx
from .._stores.sql import exists, lookup, texts
from .workers import Profile, live_profiles

# The column `hold`.
FREE: Final = 0
WAITING: Final = 1  # a missed tick is due, and waits for the run before it to finish
PAUSED: Final = 2

# For one transaction.
_MOST_SCHEDULES = 1000
_MOST_BYTES = 512 * 1024

_MOST_IN_STATS = 100

IS_RUNNING = "CASE WHEN {} THEN 1 ELSE 0 END".format(
    exists(f"asyncjobs_nodes n WHERE n.id = s.last_root AND n.stage < {ENDED}")
)
_STORED = "FROM asyncjobs_schedules s WHERE is_declared = 0 AND hold ="
_SHOWN = (
    "SELECT name, definition, next_run, last_run, skipped, last_skipped, hold, is_declared,"
    " plan_name, catch_up, overlap FROM asyncjobs_schedules"
)


class Agenda(NamedTuple):
    """What one worker has to do about schedules."""

    now: int
    due: list[int]
    """As many ids as fit a transaction."""
    next_tick: int | None
    has_waiting: bool
    missing: set[str]
    """Those that the worker declares, and the store does not have."""


async def agenda(declared: Mapping[str, Schedule], tx: Tx) -> Agenda:
    first = f"ORDER BY next_run LIMIT {_MOST_SCHEDULES}"
    due, released, [(next_tick, waiting)], own = await tx.gather(
        (f"SELECT id, size {_STORED} {FREE} AND next_run <= $1 {first}", tx.now),
        (f"SELECT id, size {_STORED} {WAITING} AND {IS_RUNNING} = 0 {first}",),
        (
            f"SELECT (SELECT min(next_run) {_STORED} {FREE} AND next_run > $1),"
            f" (SELECT min(next_run) {_STORED} {WAITING})",
            tx.now,
        ),
        (
            f"SELECT s.id, size, name, definition, is_declared, hold, next_run, {IS_RUNNING}"
            f" FROM {texts(1)} {lookup('asyncjobs_schedules', 's', 's.name = w.value')}",
            list(declared),
        ),
    )
    candidates, has_waiting = [], waiting is not None
    for id, size, name, definition, is_declared, hold, next_run, is_running in own:
        if not is_declared or definition != declared[name].timing.definition or hold == PAUSED:
            continue
        if hold == WAITING and is_running:
            has_waiting = True
        elif next_run <= tx.now:
            candidates.append((id, size))
        else:
            next_tick = min(next_run, next_tick or next_run)
    ids, room = [], _MOST_BYTES
    for id, size in (*candidates, *due, *released)[:_MOST_SCHEDULES]:
        if room > 0:
            ids.append(id)
            room -= size
    return Agenda(tx.now, ids, next_tick, has_waiting, declared.keys() - {row[2] for row in own})


async def named(store: Store, name: str, tx: Tx) -> ScheduleStats:
    if not (rows := await tx.rows(f"{_SHOWN} WHERE name = $1", name)):
        raise missing(name)
    return _describe(rows, await live_profiles(store, tx))[0]


async def page(store: Store, after: str, count: int, tx: Tx) -> list[ScheduleStats]:
    rows = await tx.rows(f"{_SHOWN} WHERE name > $1 ORDER BY name LIMIT $2", after, count)
    return _describe(rows, await live_profiles(store, tx))


async def foremost(workers: Mapping[int, Profile], tx: Tx) -> tuple[list[ScheduleStats], bool]:
    """The few that `stats()` shows, by name, and whether there are more."""
    rest = f"ORDER BY hold, next_run LIMIT {_MOST_IN_STATS + 1}"
    declared, stored = await tx.gather(
        (f"{_SHOWN} WHERE is_declared = 1 {rest}",), (f"{_SHOWN} WHERE is_declared = 0 {rest}",)
    )
    rows = [*declared, *stored]
    shown = sorted(rows[:_MOST_IN_STATS], key=lambda row: row[0])
    return _describe(shown, workers), len(rows) > _MOST_IN_STATS


def run_tag(name: str) -> str:
    """The tag by which a schedule's runs are found."""
    return f"schedule:{name}"


def missing(name: str) -> NotFound:
    return NotFound(f"there is no schedule named {name!r}")


def _describe(rows: Rows, workers: Mapping[int, Profile]) -> list[ScheduleStats]:
    live = {name for profile in workers.values() for name in profile.schedules}
    return [
        ScheduleStats(
            name=name,
            when=when,
            active=name in live if is_declared else bool(workers),
            next_run=None if hold == PAUSED else to_datetime(next_run),
            last_run=optional_datetime(last_run),
            skipped=skipped,
            last_skipped=optional_datetime(last_skipped),
            paused=hold == PAUSED,
            declared=bool(is_declared),
            plan=plan,
            catch_up=catch_up,
            overlap=bool(overlap),
        )
        for (
            name,
            when,
            next_run,
            last_run,
            skipped,
            last_skipped,
            hold,
            is_declared,
            plan,
            catch_up,
            overlap,
        ) in rows
    ]
