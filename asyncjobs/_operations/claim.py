"""Claiming ready jobs, and checking the claims that a worker has."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import msgspec

from .._base.snapshot import Snapshot, Status
from .._rules import attempts, lines
from .._rules.marks import cancel_mode, cancelled_branch, is_held, may_start
from .._rules.node import CLAIMED, Node
from .._rules.views import snapshot_of
from .._stores.base import Tx
from .erase import drop_orphans
from .loading import Loader
from .nodes import COLUMNS, heads, small, update_nodes
from .results import Stored, results
from .snapshots import arguments

_CLAIMED_COLUMNS = f"{COLUMNS}, {small('args')}"

# Besides one for each queue that has its own concurrency. No queue's name starts with a tab.
PROCESSES, SUSPECTS = "\tprocesses", "\tsuspects"


class Abilities(msgspec.Struct):
    """Which jobs a worker takes."""

    jobs: Mapping[str, bool]
    """The names that it knows, each with whether the job needs a process."""
    queues: Mapping[str, int] | None
    """Its queues, each with its rank; None for all."""

    def can_run(self, queue: str, name: str) -> bool:
        return name in self.jobs and (self.queues is None or queue in self.queues)


class Demand(msgspec.Struct):
    total: int
    pools: dict[str, int]
    """Further bounds: on a queue's jobs, on `PROCESSES` and on `SUSPECTS`."""


class Claims(msgspec.Struct):
    jobs: list[Node] = []
    """In the order to start them, each with its ancestors, and its `args` unless they are large."""
    inputs: dict[int, Stored] = {}
    outcomes: dict[int, Snapshot] = {}
    """By node id, the plans whose callbacks these jobs belong to."""


class Verdict(msgspec.Struct, gc=False):
    """How a claim stands."""

    claim: int
    cancel: int
    branch: int | None
    """The highest node on the job's path to be cancelled along with its siblings."""
    held: bool


async def claim(
    tx: Tx, worker: int, abilities: Abilities, demand: Demand, ready: Sequence[str]
) -> tuple[Claims, bool]:
    """The claims, and whether any jobs were set aside for the rules to look at."""
    counts = await _share_out(tx, abilities, demand, ready)
    if not counts:
        return Claims(), False
    tree = Loader(tx)
    found = tree.adopt(await heads(tx, counts, _CLAIMED_COLUMNS, " FOR UPDATE SKIP LOCKED"))
    visible = await tree.with_ancestors(found)
    jobs = []
    for node in visible:
        if may_start(node, tx.now):
            attempts.claim(node, worker, tx.now)
            jobs.append(node)
        else:  # what becomes of it changes its tree, which is not locked here
            node.line, node.due = None, tx.now
    await update_nodes(tx, visible)
    if len(visible) < len(found):
        await drop_orphans(tx, [node.id for node in found])
    tx.news.ready -= len(found)
    tx.news.changed |= bool(jobs)

    if len(counts) > 1:
        ranks = abilities.queues or {}
        jobs.sort(key=lambda node: (ranks.get(node.queue, 0), -node.priority, node.id))
    claims = Claims(jobs)
    if len(tree.nodes) > len(found):
        await _look_above(tx, claims)
    return claims, len(jobs) < len(found)


async def review(tx: Tx, worker: int, roots: Collection[int] | None) -> dict[int, Verdict]:
    """The worker's claims: all of them, or those in some trees. One that is not here is lost."""
    mine = "SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL AND worker = $1"
    if roots is None:
        ids = {id for (id,) in await tx.rows(mine, worker)}
    else:
        ids = {
            *roots,
            *(id for (id,) in await tx.rows(f"{mine} AND root IN $2", worker, list(roots))),
        }
    return {
        node.id: Verdict(
            node.claim,
            cancel_mode(node),
            branch.id if (branch := cancelled_branch(node)) else None,
            is_held(node),
        )
        for node in await Loader(tx).load(ids)
        if node.stage == CLAIMED and node.worker == worker
    }


def pools_of(line: str, abilities: Abilities) -> list[str]:
    prefix, queue, name = lines.parse_job_line(line)
    return [queue] + [PROCESSES] * abilities.jobs[name] + [SUSPECTS] * (prefix == lines.SUSPECT)


def wanted_lines(abilities: Abilities, demand: Demand, ready: Sequence[str]) -> dict[str, int]:
    """For each line that the worker could take from, the most that it could take."""
    most = {}
    for line in ready:
        if abilities.can_run(*lines.parse_job_line(line)[1:]):
            bounds = [demand.pools.get(pool, demand.total) for pool in pools_of(line, abilities)]
            if (count := min(demand.total, *bounds)) > 0:
                most[line] = count
    return most


async def _share_out(
    tx: Tx, abilities: Abilities, demand: Demand, ready: Sequence[str]
) -> Mapping[str, int]:
    """How many jobs to take from each line, so that together they are the first of all."""
    most = wanted_lines(abilities, demand, ready)
    if len(most) < 2:
        return most
    ranks = abilities.queues or {}
    pools = {line: pools_of(line, abilities) for line in most}
    rank = {line: ranks.get(pools[line][0], 0) for line in most}
    candidates = await heads(tx, most, "line, priority, id")
    candidates.sort(key=lambda row: (rank[row[0]], -row[1], row[2]))

    counts: Counter[str] = Counter()
    room, total = dict(demand.pools), demand.total
    for line, _, _ in candidates:
        bounded = [pool for pool in pools[line] if pool in room]
        if all(room[pool] > 0 for pool in bounded):
            for pool in bounded:
                room[pool] -= 1
            counts[line] += 1
            if not (total := total - 1):
                break
    return counts


async def _look_above(tx: Tx, claims: Claims) -> None:
    """Note that the jobs' plans have started, and fetch what the jobs need from them."""
    unstarted, owners, seen = [], [], set()
    for node in claims.jobs:
        while (up := node.up) is not None:
            if node.position < 0:
                owners.append(up)
            if up.id in seen:
                break
            seen.add(up.id)
            if up.started_at is None:
                unstarted.append(up.id)
            node = up
    if unstarted:
        await tx.execute(
            "UPDATE asyncjobs_nodes SET started_at = coalesce(started_at, $2),"
            " status = CASE status WHEN 'pending' THEN 'running' ELSE status END"
            " WHERE id IN (SELECT id FROM asyncjobs_nodes WHERE id IN $1 FOR UPDATE SKIP LOCKED)",
            unstarted,
            tx.now,
        )
    inputs = {job.state.input for job in claims.jobs if job.spec.previous and job.state.input}
    claims.inputs = await results(tx, inputs)
    args = await arguments(tx, owners)
    for owner in owners:
        status = Status(owner.state.outcome or owner.status)
        claims.outcomes[owner.id] = snapshot_of(owner, args.get(owner.id), status=status)
