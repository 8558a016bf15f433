"""Choosing many dispatched plans at once, and changing them a page at a time.

Every query starts from an index of failed or unfinished work, so other work costs it nothing.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .._base.snapshot import Snapshot
from .._queries.loading import Loader
from .._queries.rows import UNCLAIMED_ROOT
from .._queries.snapshots import is_failed_job, snapshots
from .._rules import steering
from .._rules.node import CLAIMED, DORMANT, ENDED, WAITING, WITH_ALLOWED_FAILURES, Node
from .._rules.restart import can_restart
from .._rules.restart import restart as restart_node
from .._stores.base import Tx
from .._stores.sql import exists, lookup
from .erase import erase
from .workspace import Workspace

FAILED = ("failed",)
WITH_FAILURES = (WITH_ALLOWED_FAILURES, "failed")  # a restart can turn the second into the first
UNDER_WAY = ("pending", "running")

_FAILED_BELOW = "f.root = n.id AND f.status = 'failed' AND f.kind = 'job'"
_CANDIDATES = 20


class Selection(NamedTuple):
    statuses: Sequence[str]
    """As stored. With `UNDER_WAY`, a plan must also have a job that is waiting."""
    job: str | None = None
    """The full name of a job that failed in the plan, or with `UNDER_WAY` is pending in it."""
    name: str | None = None
    queue: str | None = None
    tag: str | None = None
    age: int | None = None
    """The least microseconds since it ended, or with `UNDER_WAY` since it was dispatched."""
    last_id: int = 2**62


class Tally(NamedTuple):
    by_status: dict[str, int]
    last_id: int
    """For `Selection.last_id`, so that work dispatched after the count is left alone."""

    @property
    def total(self) -> int:
        return sum(self.by_status.values())


class FailedPlan(NamedTuple):
    plan: Snapshot
    job: Snapshot | None
    """The first of its jobs that failed. A flow can fail, and a plan expire, without one."""


# Reading.


async def count(wanted: Selection, tx: Tx) -> Tally:
    by_status, last_id = {}, 0
    for status in wanted.statuses:
        source, params = _matching(wanted, status, tx.now)
        [(by_status[status], last)] = await tx.rows(f"SELECT count(*), max(id) {source}", *params)
        last_id = max(last_id, last or 0)
    return Tally(by_status, last_id)


async def page(wanted: Selection, status: str, after: int, most: int, tx: Tx) -> list[int]:
    """The next ids of those that have one status, oldest first."""
    source, params = _matching(wanted, status, tx.now)
    sql = f"SELECT id {source} AND id > ${len(params) + 1} ORDER BY status, id LIMIT {most:d}"
    return [id for (id,) in await tx.rows(sql, *params, after)]


async def newest_failures(wanted: Selection, most: int, tx: Tx) -> list[FailedPlan]:
    ids: list[int] = []
    for status in wanted.statuses:
        source, params = _matching(wanted, status, tx.now)
        sql = f"SELECT id {source} ORDER BY status DESC, id DESC LIMIT {most:d}"
        ids += [id for (id,) in await tx.rows(sql, *params)]
    tree = Loader(tx)
    roots = await tree.load(sorted(ids, reverse=True)[:most])
    culprits = [await _first_failed_job(tree, root, wanted.job) for root in roots]
    jobs = iter(await snapshots(tree, [job for job in culprits if job is not None]))
    return [
        FailedPlan(plan, None if job is None else next(jobs))
        for plan, job in zip(await snapshots(tree, roots), culprits, strict=True)
    ]


async def failed_job_names(tx: Tx) -> set[str]:
    sql = "SELECT DISTINCT name FROM asyncjobs_nodes WHERE status = 'failed' AND kind = 'job'"
    return {name for (name,) in await tx.rows(sql)}


async def pending_job_names(tx: Tx) -> set[str]:
    roots = " OR ".join(f"({UNCLAIMED_ROOT} AND status = '{status}')" for status in UNDER_WAY)
    sql = f"{_unfinished_below(roots)} SELECT DISTINCT name FROM below WHERE {_is_job(DORMANT)}"
    return {name for (name,) in await tx.rows(sql)}


# Changing. Each looks at its plans again under their locks, and returns how many it changed.


async def restart(ids: Sequence[int], status: str, tx: Tx) -> int:
    space = Workspace(tx)
    roots = [root for root in await _still(space, ids, [status]) if can_restart(root)]
    for root in roots:
        restart_node(space, root)
    await space.apply()
    return len(roots)


async def delete(ids: Sequence[int], status: str, tx: Tx) -> int:
    gone = [root.id for root in await _still(Workspace(tx), ids, [status])]
    await erase(tx, gone)
    return len(gone)


async def cancel(ids: Sequence[int], status: str, tx: Tx) -> int:
    """Jobs that are running finish."""
    space = Workspace(tx)
    roots = [root for root in await _still(space, ids, UNDER_WAY) if root.stage != CLAIMED]
    cancelled = 0
    for root, now in zip(roots, await snapshots(Loader(tx), roots, with_args=False), strict=True):
        cancelled += steering.cancel(space, root, interrupt=False, progress=now.progress)
    await space.apply()
    return cancelled


async def _still(space: Workspace, ids: Sequence[int], statuses: Sequence[str]) -> list[Node]:
    await space.lock(ids)
    return [root for root in await space.load(ids) if root.status in statuses]


def _matching(wanted: Selection, status: str, now: int) -> tuple[str, list[Any]]:
    """`FROM` and `WHERE` for the selected plans that have one status, and their parameters."""
    params: list[Any] = []

    def bound(value: object) -> str:
        params.append(value)
        return f"${len(params)}"

    tests = [UNCLAIMED_ROOT, f"status = '{status}'", f"id <= {bound(wanted.last_id)}"]
    if wanted.name is not None:
        tests.append(f"name = {bound(wanted.name)}")
    if wanted.queue is not None:
        tests.append(f"queue = {bound(wanted.queue)}")
    if wanted.tag is not None:
        tag = bound(wanted.tag)
        tests.append(exists(f"asyncjobs_tags WHERE tag = {tag} AND node = n.id"))
    if wanted.age is not None:
        since = "created_at" if status in UNDER_WAY else "finished_at"
        tests.append(f"{since} <= {bound(now - wanted.age)}")
    job = None if wanted.job is None else bound(wanted.job)
    if status in UNDER_WAY and job is not None:
        tests.append(_has_below(f"{_is_job(DORMANT)} AND name = {job}"))
    elif status == "running":  # a chain that is at work is not waiting, whatever steps remain
        tests.append(_has_below(_is_job(WAITING)))
    elif job is not None:
        below = exists(f"asyncjobs_nodes f WHERE {_FAILED_BELOW} AND f.name = {job}")
        tests.append(f"((kind = 'job' AND name = {job}) OR {below})")
    return f"FROM asyncjobs_nodes n WHERE {' AND '.join(tests)}", params


def _unfinished_below(roots: str) -> str:
    """A table `below`. It walks down, as a node that has not been reached has no `root`."""
    return (
        "WITH RECURSIVE below(id, kind, name, stage) AS ("
        f"SELECT id, kind, name, stage FROM asyncjobs_nodes WHERE {roots} UNION ALL"
        " SELECT c.id, c.kind, c.name, c.stage FROM below b"
        f" {lookup('asyncjobs_nodes', 'c', 'c.parent = b.id')} WHERE c.stage <> {ENDED}"
        f" AND (c.position >= 0 OR c.stage <> {DORMANT}))"
    )


def _has_below(test: str) -> str:
    return f"EXISTS ({_unfinished_below('id = n.id')} SELECT 1 FROM below WHERE {test})"


def _is_job(earliest_stage: int) -> str:
    return f"kind = 'job' AND stage BETWEEN {earliest_stage} AND {WAITING}"


async def _first_failed_job(tree: Loader, root: Node, name: str | None) -> Node | None:
    if is_failed_job(root):
        return root
    named = [] if name is None else [name]
    candidates = await tree.select(
        f"root = $1 AND status = 'failed' AND kind = 'job'{' AND name = $2' * len(named)}"
        f" ORDER BY root, id LIMIT {_CANDIDATES}",
        root.id,
        *named,
    )
    return next(filter(is_failed_job, candidates), None)
