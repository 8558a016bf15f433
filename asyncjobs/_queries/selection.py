"""Choosing dispatched plans: for `find`, for the lists, and for changing many at once."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from .._base.snapshot import Snapshot, Status
from .._rules.node import DORMANT, ENDED, WAITING, WITH_ALLOWED_FAILURES, Node
from .._stores.base import Tx
from .._stores.sql import among, exists, lookup
from .loading import Loader
from .rows import CLAIMED_ROOT, FAILED_WORK, FAILING_KINDS, UNCLAIMED_ROOT
from .secrets import masked_snapshots
from .snapshots import is_failed_job

AFTER_ALL_IDS = 2**62

ANY_STATUS = (*(status.value for status in Status if status != "abandoned"), WITH_ALLOWED_FAILURES)
FAILED = ("failed",)
WITH_FAILURES = (WITH_ALLOWED_FAILURES, "failed")  # a restart can turn the second into the first
UNDER_WAY = ("pending", "running")

_FAILED_BELOW = f"f.root = n.id AND {FAILED_WORK}"
_CANDIDATES = 20


class Window(NamedTuple):
    """What one step of a search may look at: `width` rows below an id, for `most` matches."""

    before: int
    width: int
    most: int


class Step(NamedTuple):
    nodes: list[Node]
    """Newest first."""
    before: int
    """Where to go on. 0 at the end."""


class Where:
    """The conditions of a query on `asyncjobs_nodes n`, and their parameters."""

    def __init__(self) -> None:
        self.tests: list[str] = []
        self.params: list[Any] = []

    def __str__(self) -> str:
        return " AND ".join(self.tests or ["true"])

    def bind(self, value: object) -> str:
        self.params.append(value)
        return f"${len(self.params)}"

    def add(self, test: str, *values: object) -> None:
        """Each `{}` stands for a value. If one is None, there is nothing to test."""
        if None not in values:
            self.tests.append(test.format(*map(self.bind, values)))

    def add_one_of(self, column: str, values: Collection[object]) -> None:
        if values:
            self.bind(list(values))
            self.tests.append(f"{column} {among(len(self.params))}")

    def add_typed_name(self, typed: str | None) -> None:
        """In any case, `send` and `mail.send` mean `app.mail.send`."""
        self.add(
            "substr(lower('.' || n.name), length(n.name) + 2 - length({0})) = lower({0})",
            typed and f".{typed}",
        )


class Selection(NamedTuple):
    statuses: Sequence[str] = ANY_STATUS
    """As stored."""
    job: str | None = None
    """The full name of a job that failed in the plan, or with `is_waiting` is pending in it."""
    names: Sequence[str] = ()
    typed_name: str | None = None
    queue: str | None = None
    tag: str | None = None
    is_waiting: bool = False
    """Only plans with a job that waits."""
    age: int | None = None
    """The least microseconds since it ended, or with `is_waiting` since it was dispatched."""
    last_id: int = AFTER_ALL_IDS
    tenant: str | None = None

    async def step(self, tree: Loader, window: Window) -> Step:
        """The newest of those in a window."""
        tx, where = tree.tx, self._where(tree.now)
        floor = await self._floor(tx, window) if where.tests or self.tag else 0
        before, lowest, most = map(where.bind, (window.before, floor, window.most))
        if self.tag is None:
            # One query for each status, as each is in order in the index.
            sql = " UNION ALL ".join(
                f"SELECT * FROM (SELECT id {_roots(status)} AND id < {before} AND id >= {lowest}"
                f" AND {where} ORDER BY id DESC LIMIT {most}) s"
                for status in self.statuses
            )
            where.add_one_of("n.status || ''", self.statuses)
            sql += (  # `+ 0` keeps the planner off the primary key
                f" UNION ALL SELECT id FROM asyncjobs_nodes n WHERE {CLAIMED_ROOT}"
                f" AND id + 0 < {before} AND id + 0 >= {lowest} AND {where}"
            )
        else:
            where.add("t.tag = {}", self.tag)
            where.add_one_of("n.status", self.statuses)
            plan = lookup("asyncjobs_nodes", "n", "n.id = t.node")
            sql = (
                f"SELECT t.node FROM asyncjobs_tags t {plan} WHERE t.node < {before}"
                f" AND t.node >= {lowest} AND {where} ORDER BY t.node DESC LIMIT {most}"
            )
        found = await tx.rows(sql, *where.params)
        ids = sorted([id for (id,) in found], reverse=True)[: window.most]
        return Step(await tree.load(ids), ids[-1] if len(ids) == window.most else floor)

    def with_status(self, status: str, now: int) -> tuple[str, list[Any]]:
        """`FROM` and `WHERE` for those that no worker has claimed, and the parameters."""
        where = self._where(now)
        where.add("n.id <= {}", self.last_id)
        where.add(exists("asyncjobs_tags WHERE tag = {} AND node = n.id"), self.tag)
        return f"{_roots(status)} AND {where}", where.params

    def _where(self, now: int) -> Where:
        """All but the status and the tag, which choose the index."""
        where = Where()
        where.add_one_of("n.name", self.names)
        where.add_typed_name(self.typed_name)
        where.add("n.queue = {}", self.queue)
        where.add("n.tenant = {}", self.tenant)
        if self.age is not None:
            where.add(
                f"n.{'created' if self.is_waiting else 'finished'}_at <= {{}}", now - self.age
            )
        if not self.is_waiting:
            below = exists(f"asyncjobs_nodes f WHERE {_FAILED_BELOW} AND f.name = {{0}}")
            where.add(f"(({FAILING_KINDS} AND n.name = {{0}}) OR {below})", self.job)
        elif self.job is not None:
            where.add(_has_below(f"{_is_job(DORMANT)} AND name = {{}}"), self.job)
        else:  # a chain that is at work is not waiting, whatever steps remain
            where.add(f"(n.status = 'pending' OR {_has_below(_is_job(WAITING))})")
        return where

    async def _floor(self, tx: Tx, window: Window) -> int:
        """The lowest id in the window, or 0 if it reaches the oldest plan."""
        last = "DESC LIMIT 1 OFFSET $2"
        each = [f"(SELECT id {_roots(s)} AND id < $1 ORDER BY id {last})" for s in self.statuses]
        if tag := [self.tag] * (self.tag is not None):
            tagged = "FROM asyncjobs_tags WHERE tag = $3 AND node < $1"
            each = [f"(SELECT node {tagged} ORDER BY node {last})"]
        [floors] = await tx.rows(f"SELECT {', '.join(each)}", window.before, window.width, *tag)
        return max([floor or 0 for floor in floors])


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


def stored_statuses(statuses: Collection[str]) -> Sequence[str]:
    allowed = [WITH_ALLOWED_FAILURES] * ("completed" in statuses)
    return sorted({*map(str, statuses), *allowed}) or ANY_STATUS


async def count(wanted: Selection, tx: Tx) -> Tally:
    by_status, last_id = {}, 0
    for status in wanted.statuses:
        source, params = wanted.with_status(status, tx.now)
        [(by_status[status], last)] = await tx.rows(f"SELECT count(*), max(id) {source}", *params)
        last_id = max(last_id, last or 0)
    return Tally(by_status, last_id)


async def oldest(wanted: Selection, status: str, after: int, most: int, tx: Tx) -> list[int]:
    """The next ids of those that have one status."""
    source, params = wanted.with_status(status, tx.now)
    sql = f"SELECT id {source} AND id > ${len(params) + 1} ORDER BY status, id LIMIT {most:d}"
    return [id for (id,) in await tx.rows(sql, *params, after)]


async def with_failed_jobs(name: str | None, tree: Loader, roots: list[Node]) -> list[FailedPlan]:
    culprits = [await _first_failed_job(tree, root, name) for root in roots]
    jobs = iter(await masked_snapshots(tree, [job for job in culprits if job is not None]))
    return [
        FailedPlan(plan, None if job is None else next(jobs))
        for plan, job in zip(await masked_snapshots(tree, roots), culprits, strict=True)
    ]


async def failed_job_names(tx: Tx) -> set[str]:
    sql = f"SELECT DISTINCT name FROM asyncjobs_nodes WHERE {FAILED_WORK}"
    return {name for (name,) in await tx.rows(sql)}


async def pending_job_names(tx: Tx) -> set[str]:
    roots = " OR ".join(f"({UNCLAIMED_ROOT} AND status = '{status}')" for status in UNDER_WAY)
    sql = f"{_unfinished_below(roots)} SELECT DISTINCT name FROM below WHERE {_is_job(DORMANT)}"
    return {name for (name,) in await tx.rows(sql)}


def _roots(status: str) -> str:
    return f"FROM asyncjobs_nodes n WHERE {UNCLAIMED_ROOT} AND status = '{status}'"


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
        f"root = $1 AND {FAILED_WORK}{' AND name = $2' * len(named)}"
        f" ORDER BY root, id LIMIT {_CANDIDATES}",
        root.id,
        *named,
    )
    return next(filter(is_failed_job, candidates), None)
