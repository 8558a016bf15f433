"""Storing, steering and firing schedules. There is no leader: who locks a row takes its tick.

A declared schedule is a stored one that only the workers which declare it fire, each with its own
plan. So it ends with the code that declares it.
"""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any

import msgspec

from .._base.errors import InvalidPlan, InvalidState
from .._base.time import SECOND
from .._plans.plan import Plan
from .._plans.schedule import Schedule, Timing
from .._queries.schedules import FREE, IS_RUNNING, PAUSED, WAITING, missing, run_tag
from .._queries.workers import live_profiles
from .._rules.ids import Ref
from .._rules.state import Dispatched
from .._stores.base import Store, Tx
from .._stores.sql import FOR_UPDATE, UNLESS_LOCKED, among
from .dispatch import Dispatch, dispatch, reserved

# With catch_up="none", a tick this late was missed rather than merely late.
_GRACE = 60 * SECOND

_decode_template = msgspec.json.Decoder(Dispatch).decode


class Run(msgspec.Struct):
    """One dispatch of a schedule's plan."""

    schedule: str
    declared: Schedule | None
    item: Dispatch
    root: Ref | None = None
    stand_in: Plan[Any] | None = None
    """What `fake` records in its place."""


type Send = Callable[[Sequence[Run], Tx], Awaitable[None]]
"""Gives each run its `root`, or its `stand_in`."""


class Firing(msgspec.Struct):
    runs: list[Run] = []
    skipped: list[tuple[str, int]] = []
    broken: list[tuple[str, Exception]] = []
    has_moved: bool = False
    """False if every tick was another transaction's, or must wait a moment."""
    retry_at: int | None = None


class _Row(msgspec.Struct):
    id: int
    name: str
    definition: str
    is_declared: int
    catch_up: str
    overlap: int
    template: str | None
    hold: int
    next_run: int
    last_run: int | None
    last_root: int | None
    skipped: int
    last_skipped: int | None
    is_running: int
    last_created_at: int | None


_CHANGING = "hold", "next_run", "last_run", "last_root", "skipped", "last_skipped"
_INSERT = (
    "INSERT INTO asyncjobs_schedules AS s"
    " (name, definition, next_run, is_declared, catch_up, overlap, size, plan_name, template)"
    " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (name) DO"
)
_REPLACE = (
    "UPDATE SET definition = $2, is_declared = $4, catch_up = $5, overlap = $6, size = $7,"
    " plan_name = $8, template = $9,"
    " next_run = CASE WHEN s.definition = $2 THEN s.next_run ELSE $3 END,"
    f" hold = CASE WHEN s.hold = {PAUSED} THEN {PAUSED} ELSE {FREE} END"
)


async def declare(schedules: Collection[Schedule], replaces: bool, tx: Tx) -> int:
    """Returns the time."""
    for schedule in sorted(schedules, key=lambda each: each.name):  # the order of the locks
        await _save(schedule, True, _REPLACE if replaces else "NOTHING", tx)
    return tx.now


async def put(store: Store, schedule: Schedule, tx: Tx) -> None:
    """The next run stays, unless the times have changed. So does a pause."""
    await _refuse_if_declared(store, schedule.name, tx)
    await _save(schedule, False, _REPLACE, tx)


async def delete(store: Store, name: str, tx: Tx) -> None:
    if not await _refuse_if_declared(store, name, tx):
        raise missing(name)
    await tx.execute("DELETE FROM asyncjobs_schedules WHERE name = $1", name)
    tx.news.changed = True


async def set_paused(name: str, paused: bool, tx: Tx) -> None:
    row = await _named(name, tx)
    if paused:
        row.hold = PAUSED
    elif row.hold == PAUSED:
        row.hold = FREE
        if row.next_run <= tx.now:  # the ticks of a pause were not wanted, so none is caught up
            row.next_run = Timing.parse(row.definition).after(row.next_run, tx.now)
    await _update([row], tx)


async def run_now(name: str, declared: Schedule | None, send: Send, tx: Tx) -> Firing:
    row = await _named(name, tx)
    if declared is None and row.template is None:
        raise InvalidState(
            f"the plan of {name!r} is not stored yet: start a worker that declares the schedule"
        )
    run = _run(row, declared, tx.now)
    await _start([(row, run)], send, tx)
    await _update([row], tx)
    return Firing([run])


async def fire(
    ids: Sequence[int],
    declared: Mapping[str, Schedule],
    up_since: Callable[[str], int],
    send: Send,
    tx: Tx,
) -> Firing:
    """Deal with one tick of each. `up_since` gives the time from which this worker could have."""
    firing, changed, starting = Firing(), [], []
    for row in await _lock(f"id {among(1)}{UNLESS_LOCKED}", ids, tx):
        own = declared.get(row.name) if row.is_declared else None
        is_anothers = row.is_declared and (own is None or own.timing.definition != row.definition)
        if is_anothers or row.hold == PAUSED or row.next_run > tx.now:
            continue
        try:
            latest_up_to = None if row.catch_up == "all" else tx.now
            tick, next_run = _ticks(row.definition, row.next_run, latest_up_to)
            run = _run(row, own, tick)
        except (msgspec.DecodeError, InvalidPlan, ValueError) as error:
            row.hold = PAUSED  # or it would stay first in line for ever
            firing.broken.append((row.name, error))
            changed.append(row)
            continue
        row.hold = FREE
        if row.catch_up == "none" and tick < max(up_since(row.name), tx.now - _GRACE):
            if tx.now < tick + SECOND:  # a worker that was up at the time may be about to take it
                firing.retry_at = min(tick + SECOND, next_run)
                continue
        elif row.overlap or not row.is_running:
            starting.append((row, run))
        elif row.catch_up == "all" and tick <= (row.last_created_at or 0):
            row.hold, next_run = WAITING, tick
        else:
            row.skipped, row.last_skipped = row.skipped + 1, tick
            firing.skipped.append((row.name, tick))
        row.next_run = next_run
        changed.append(row)

    names = [name for _, run in starting for name in run.item.names]
    if names and (busy := await reserved(names, tx)):
        put_off = {row.id for row, run in starting if busy.intersection(run.item.names)}
        starting = [(row, run) for row, run in starting if row.id not in put_off]
        changed = [row for row in changed if row.id not in put_off]
    await _start(starting, send, tx)
    await _update(changed, tx)
    firing.runs, firing.has_moved = [run for _, run in starting], bool(changed)
    return firing


async def store_runs(runs: Sequence[Run], tx: Tx) -> None:
    tags = []
    stored = await dispatch([run.item for run in runs], tx)
    for run, (root, is_new) in zip(runs, stored, strict=True):
        run.root = root
        if is_new and (tag := run_tag(run.schedule)) not in run.item.plan.spec.tags:
            tags.append((tag, root.id))
    if tags:
        names, nodes = zip(*tags, strict=True)
        await tx.insert("asyncjobs_tags", {"tag": names, "node": nodes})


def declared_in_code(name: str) -> InvalidState:
    return InvalidState(
        f"the schedule {name!r} is declared by `runtime.schedule()`, and would come back: "
        "pause it, or take it out of the code first"
    )


@lru_cache(maxsize=4096)  # schedules that fall due together mostly share their times
def _ticks(definition: str, due: int, latest_up_to: int | None) -> tuple[int, int]:
    """The tick to deal with, and the one after it."""
    timing = Timing.parse(definition)
    tick = due if latest_up_to is None else timing.latest(due, latest_up_to)
    return tick, timing.after(tick, tick)


def _template(schedule: Schedule) -> Dispatch:
    origin = Dispatched(carried=schedule.carried) if schedule.carried else None
    return Dispatch(schedule.blueprint, schedule.unique_key, origin=origin)


def _run(row: _Row, declared: Schedule | None, tick: int) -> Run:
    item = _template(declared) if declared else _decode_template(row.template or "")
    item.origin = Dispatched(tick=tick, carried=item.origin.carried if item.origin else None)
    return Run(row.name, declared, item)


async def _start(starting: Sequence[tuple[_Row, Run]], send: Send, tx: Tx) -> None:
    await send([run for _, run in starting], tx)
    for row, run in starting:
        assert run.item.origin is not None
        row.last_run, row.last_root = run.item.origin.tick, run.root.id if run.root else None


async def _save(schedule: Schedule, is_declared: bool, on_conflict: str, tx: Tx) -> None:
    await tx.execute(
        f"{_INSERT} {on_conflict}",
        schedule.name,
        schedule.timing.definition,
        schedule.timing.first(tx.now),
        int(is_declared),
        schedule.catch_up,
        int(schedule.overlap),
        schedule.blueprint.size_in_bytes(),
        schedule.plan.name,
        msgspec.json.encode(_template(schedule)).decode(),
    )
    tx.news.changed = True


async def _refuse_if_declared(store: Store, name: str, tx: Tx) -> bool:
    """Returns whether it exists. One that no live worker declares is only a leftover."""
    sql = f"SELECT is_declared FROM asyncjobs_schedules WHERE name = $1{FOR_UPDATE}"
    if is_declared := await tx.value(sql, name):
        workers = await live_profiles(store, tx)
        if any(name in profile.schedules for profile in workers.values()):
            raise declared_in_code(name)
    return is_declared is not None


async def _lock(condition: str, parameter: Any, tx: Tx) -> list[_Row]:
    rows = await tx.rows(
        "SELECT id, name, definition, is_declared, catch_up, overlap, template,"
        f" {', '.join(_CHANGING)}, {IS_RUNNING},"
        " (SELECT created_at FROM asyncjobs_nodes n WHERE n.id = s.last_root)"
        f" FROM asyncjobs_schedules s WHERE {condition}",
        parameter,
    )
    return sorted((_Row(*row) for row in rows), key=lambda row: (row.next_run, row.id))


async def _named(name: str, tx: Tx) -> _Row:
    if not (rows := await _lock(f"name = $1{FOR_UPDATE}", name, tx)):
        raise missing(name)
    return rows[0]


async def _update(rows: Sequence[_Row], tx: Tx) -> None:
    if rows:
        columns = {name: [getattr(row, name) for row in rows] for name in _CHANGING}
        await tx.update("asyncjobs_schedules", [row.id for row in rows], columns)
        tx.news.changed = True
