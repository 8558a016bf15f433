"""Shared snoozes as rows. Gates look at them to admit, and claims to start."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .._base.time import SECOND
from .._queries.loading import Loader
from .._queries.survey import IS_PROBING
from .._rules.gates import GateState
from .._rules.kinds.job import job_state
from .._rules.lifecycle import release_permits
from .._rules.node import Node
from .._rules.snoozes import OF_JOB, closed_by
from .._rules.spec import Gate
from .._rules.waits import may_start
from .._stores.base import Tx
from .._stores.sql import UNLESS_LOCKED, among

_FORGOTTEN_AFTER = 86_400 * SECOND  # if no job has come to go first
_PROBE_CHECK = 5 * SECOND  # a probe that is deleted leaves no word

_CLOSE = (
    "INSERT INTO asyncjobs_snoozes VALUES ($1, $2, $3, NULL) ON CONFLICT (name) DO UPDATE"
    " SET since = $2, probe = NULL, until = CASE WHEN asyncjobs_snoozes.until > $3"
    " THEN asyncjobs_snoozes.until ELSE $3 END"
)


class _Snooze(NamedTuple):
    until: int
    probe: int | None
    is_probing: bool

    def is_closed(self, now: int) -> bool:
        return self.is_probing or self.until > now


async def save_snoozes(tree: Loader) -> None:
    tx = tree.tx
    for name, probe in sorted(tree.reopened):
        await tx.execute(
            "DELETE FROM asyncjobs_snoozes WHERE name = $1 AND probe = $2", name, probe
        )
    for name, until in sorted(tree.snoozed.items()):
        await tx.execute(_CLOSE, name, tx.now, until)
    if tree.snoozed:
        forget = "DELETE FROM asyncjobs_snoozes WHERE since < $1 AND until < $1"
        await tx.execute(forget, tx.now - _FORGOTTEN_AFTER)


async def close_gates(tree: Loader, states: Mapping[str, GateState], sizes: dict[str, int]) -> None:
    """Note in `states` which gates are snoozed. `sizes` has those whose lines are being served."""
    for name, snooze in (await _read(tree.tx, states)).items():
        states[name].is_closed, states[name].admits_one = snooze.is_closed(tree.now), True
        if snooze.is_probing and name in sizes:  # at round times, so that reminders do not pile up
            soon = (tree.now // _PROBE_CHECK + 1) * _PROBE_CHECK
            tree.reminders.append((Gate(name, sizes[name]), soon))


async def not_snoozed(tree: Loader, jobs: list[Node]) -> list[Node]:
    """Those of the locked jobs that no snooze holds back, with one probe for each that is over."""
    snoozes = await _read(tree.tx, {name for job in jobs for name in closed_by(job)})
    if not snoozes:
        return jobs
    over = await _lock_those_over(tree.tx, snoozes)
    free = []
    for job in jobs:
        names = snoozes.keys() & closed_by(job)
        if not names or not may_start(job, tree.now):
            free.append(job)
        elif names <= over:
            over -= names
            job_state(job).is_probe = True
            sql = f"UPDATE asyncjobs_snoozes SET probe = $2 WHERE name {among(1)}"
            await tree.tx.execute(sql, list(names), job.id)
            free.append(job)
        elif OF_JOB + job.name not in names:  # back to its gate, as other keys share its line
            release_permits(tree, job, used=False)
            job.line, job.due = None, tree.now
            tree.touch(job)
    return free


async def _read(tx: Tx, names: Collection[str]) -> dict[str, _Snooze]:
    sql = f"SELECT name, until, probe, {IS_PROBING} FROM asyncjobs_snoozes WHERE name {among(1)}"
    return {name: _Snooze(*rest) for name, *rest in await tx.rows(sql, list(names))}


async def _lock_those_over(tx: Tx, snoozes: Mapping[str, _Snooze]) -> set[str]:
    """Unless another worker has chosen a probe since they were read, or is doing so."""
    if not (over := [name for name, each in snoozes.items() if not each.is_closed(tx.now)]):
        return set()
    sql = f"SELECT name, until, probe FROM asyncjobs_snoozes WHERE name {among(1)}{UNLESS_LOCKED}"
    rows = await tx.rows(sql, over)
    return {name for name, until, probe in rows if snoozes[name][:2] == (until, probe)}
