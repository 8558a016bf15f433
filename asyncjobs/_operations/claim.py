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
from .nodes import WITH_ARGS, heads, update_nodes
from .results import Stored, results_at_hand
from .snapshots import arguments
from .survey import Survey
from .workspace import Workspace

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

    def precedence(self, job: Node) -> tuple[int, int, int]:
        return self.queues[job.queue] if self.queues else 0, -job.priority, job.id


class Demand(msgspec.Struct):
    total: int
    pools: dict[str, int]
    """Further bounds: on a queue's jobs, on `PROCESSES` and on `SUSPECTS`."""


class Taker(msgspec.Struct):
    worker: int
    abilities: Abilities
    demand: Demand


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


async def claim(tx: Tx, taker: Taker, ready: Sequence[str]) -> tuple[Claims, bool]:
    """The claims, and whether any jobs were set aside for the rules to look at."""
    worker, abilities, demand = taker.worker, taker.abilities, taker.demand
    counts = await _share_out(tx, abilities, demand, ready)
    if not counts:
        return Claims(), False
    tree = Loader(tx)
    found = tree.adopt(await heads(tx, counts, WITH_ARGS, " FOR UPDATE SKIP LOCKED"))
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
        jobs.sort(key=abilities.precedence)
    claims = Claims(jobs)
    if tree.has_members:
        await _start_plans(tx, await look_above(tree, claims))
    return claims, len(jobs) < len(found)


def claim_successors(space: Workspace, taker: Taker, found: Survey) -> Claims | None:
    """Claim jobs that have just become ready, before they are saved, if no others come before them.

    This spares a chain's next step the way through the ready line.
    """
    abilities, demand = taker.abilities, taker.demand
    jobs = [n for n in space.changed.values() if n.line is not None and n.line >= lines.READY]
    if not 0 < len(jobs) <= demand.total or wanted_lines(abilities, demand, found.ready):
        return None
    for line in {node.line or "" for node in jobs}:
        _, queue, name = lines.parse_job_line(line)
        if queue in found.paused or not abilities.can_run(queue, name):
            return None
        if any(pool in demand.pools for pool in pools_of(line, abilities)):
            return None
    if not all(may_start(node, space.now) for node in jobs):
        return None
    for node in jobs:
        attempts.claim(node, taker.worker, space.now)
        attempts.start_plans_above(space, node)
    return Claims(sorted(jobs, key=abilities.precedence))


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


async def look_above(tree: Loader, claims: Claims) -> list[Node]:
    """Fetch what the jobs need from the plans above them. Returns those that had not started."""
    unstarted, owners, seen = [], [], set()
    for node in claims.jobs:
        while (up := node.up) is not None:
            if node.position < 0:
                owners.append(up)
            if up.id in seen:
                break
            seen.add(up.id)
            if up.started_at is None:
                unstarted.append(up)
            node = up
    if inputs := {job.state.input for job in claims.jobs if job.spec.previous and job.state.input}:
        claims.inputs = await results_at_hand(tree, inputs)
    if owners:
        args = await arguments(tree.tx, owners)
        for owner in owners:
            status = Status(owner.state.outcome or owner.status)
            claims.outcomes[owner.id] = snapshot_of(owner, args.get(owner.id), status=status)
    return unstarted


async def _start_plans(tx: Tx, plans: list[Node]) -> None:
    if plans:
        await tx.execute(
            "UPDATE asyncjobs_nodes SET started_at = coalesce(started_at, $2),"
            " status = CASE status WHEN 'pending' THEN 'running' ELSE status END"
            " WHERE id IN (SELECT id FROM asyncjobs_nodes WHERE id IN $1 FOR UPDATE SKIP LOCKED)",
            [plan.id for plan in plans],
            tx.now,
        )
