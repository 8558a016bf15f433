"""Claiming ready jobs, and checking the claims that a worker has."""

import os
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Mapping

import msgspec

from .._base.snapshot import Snapshot, Status
from .._queries.loading import Loader
from .._queries.results import Result, results
from .._queries.rows import WITH_ARGS, heads
from .._queries.snapshots import arguments
from .._queries.survey import Survey
from .._rules import attempts, lines
from .._rules.cancel import interrupted_plans
from .._rules.gates import collect_gate
from .._rules.lifecycle import unfinished_status
from .._rules.node import CLAIMED, Node
from .._rules.stop import is_stopped
from .._rules.views import snapshot_of
from .._rules.waits import is_called_off, may_start
from .._stores.base import Tx
from .._stores.sql import UNLESS_LOCKED, among
from .collecting import claim_companions
from .demand import Candidate, Claimant, Demand, Room
from .erase import drop_orphans
from .saving import update_nodes
from .snoozes import not_snoozed
from .tenants import rotate_tenants
from .workspace import Workspace

_MINE = "SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL AND worker = $1"
_AWAITED = [
    f"SELECT {WITH_ARGS} FROM asyncjobs_nodes n WHERE {which} LIMIT $2{UNLESS_LOCKED}"
    for which in (
        f"id {among(1)} AND line || '' >= '{lines.PARKED}'",  # `||` keeps it off the lines' index
        f"root {among(1)} AND line >= '{lines.PARKED}'",
    )
]


class Claims(msgspec.Struct):
    jobs: list[Node] = []
    """In the order to start them, each with its ancestors, and its `args` unless they are large."""
    pools: list[tuple[str, ...]] = []
    left_some: bool = False
    """Ready jobs were left for other workers."""
    inputs: dict[int, Result] = {}
    outcomes: dict[int, Snapshot] = {}
    """By node id, the plans whose callbacks these jobs belong to."""
    collected: dict[int, list[Node]] = {}
    """By the id of a collected job among `jobs`, the calls that run with it."""

    def all_calls(self) -> list[Node]:
        return [*self.jobs, *(call for calls in self.collected.values() for call in calls)]


class ClaimStatus(msgspec.Struct, gc=False):
    root: int
    claim_id: int
    may_start: bool
    interrupted: list[int]
    """The job, and the plans around it, whose cancel scopes are to be cancelled."""


async def claim(space: Workspace, claimant: Claimant, demand: Demand, found: Survey) -> Claims:
    """Take jobs from the lines, and from those that have just become ready in the workspace.

    This comes last, as a transaction that has locked jobs this way must wait for no other lock.
    """
    claims, tx = Claims(), space.tx
    if demand.total <= 0:
        return claims
    room, locked = Room(claimant, demand, found), set(space.nodes)
    chosen = await _choose(space, claimant, room, demand, found, claims)
    nodes = [space.nodes[id] for _, _, id, _ in chosen]
    visible = await space.with_ancestors(nodes, lock="")
    if len(visible) < len(nodes):
        await drop_orphans(tx, [node.id for node in nodes])
    if found.last_snooze and (found.has_job_snooze or any(node.spec.gates for node in visible)):
        visible = await not_snoozed(space, visible)
        claims.left_some |= len(visible) < len(nodes)
    claim_id = int.from_bytes(os.urandom(7)) * 2
    for node in visible:
        line = node.line or ""
        tx.news.ready -= node.id not in space.changed
        space.touch(node)
        if may_start(node, tx.now):
            attempts.claim(
                node, claimant.id, claim_id + (len(claims.jobs) >= demand.at_once), tx.now
            )
            claims.jobs.append(node)
            claims.pools.append(room.pools(line))
            if node.spec.gates and collect_gate(node):
                claims.collected[node.id] = []
        else:  # what becomes of it changes its tree, which may not be locked here
            node.line, node.due = None, tx.now
    if claims.collected:
        claims.collected = await claim_companions(space, claims.collected)
    await _start_plans(space, claims.all_calls(), locked)
    return claims


async def add_what_jobs_need(tree: Loader, claims: Claims) -> None:
    """`PREVIOUS`, and the plans that callbacks belong to. The workspace has been saved."""
    members = [job for job in claims.all_calls() if job.up is not None]
    if inputs := {job.state.input for job in members if job.spec.previous and job.state.input}:
        claims.inputs = await results(tree, inputs)
    if owners := {
        each.up for job in members for each in job.path() if each.up and each.position < 0
    }:
        args = await arguments(tree.tx, list(owners))
        for owner in owners:
            status = Status(owner.state.outcome or owner.status)
            claims.outcomes[owner.id] = snapshot_of(owner, args.get(owner.id), status=status)


async def review(tx: Tx, worker: int, roots: Collection[int] | None) -> dict[int, ClaimStatus]:
    """The worker's claims: all of them, or those in some trees. One that is not here is lost."""
    if roots is None:
        rows = await tx.rows(_MINE, worker)
    else:
        rows = await tx.rows(f"{_MINE} AND root {among(2)}", worker, list(roots))
    return {
        node.id: ClaimStatus(
            node.top.id,
            node.claim_id,
            not (is_called_off(node) or is_stopped(node)),
            interrupted_plans(node),
        )
        for node in await Loader(tx).load({*(roots or ()), *(id for (id,) in rows)})
        if node.stage == CLAIMED and node.worker == worker
    }


async def _choose(
    space: Workspace, claimant: Claimant, room: Room, demand: Demand, found: Survey, claims: Claims
) -> list[Candidate]:
    """The first of all ready jobs that fit, each of them at hand and locked."""
    tx, chosen = space.tx, []
    if last := [n for n in found.heads if n[0] == lines.LAST_CHANCE and room.for_line(n) > 0]:
        rows = await heads(tx, {last[0]: 1}, WITH_ARGS, UNLESS_LOCKED)
        return room.candidates(space.adopt(rows))  # by itself, so that a crash is known to be its
    if demand.awaited:
        roots, below = await tx.gather(*[(sql, [*demand.awaited], room.total) for sql in _AWAITED])
        nodes = [n for n in space.changed.values() if (n.root or n.id) in demand.awaited]
        awaited = room.candidates({*nodes, *space.adopt([*roots, *below])}, is_awaited=True)
        chosen += room.choose(awaited, is_awaited=True)

    taken = {id for _, _, id, _ in chosen}
    fresh = room.candidates([node for node in space.changed.values() if node.id not in taken])
    stored = room.first_lines(room.total * max(1, found.workers))
    if demand.shares_taken is not None and (sharers := found.workers - demand.shares_taken) > 1:
        available = len(fresh) + len(await _first_in_line(tx, room, stored, sharers))
        share = max(-(-available // sharers), min(len(fresh), len(space.nodes) - len(fresh)))
        claims.left_some, room.total = share < min(available, room.total), min(share, room.total)

    async def by_tenant(fresh: list[Candidate]) -> list[Candidate]:
        names = [line for *_, line in room.first_lines(None)]
        jobs, has_missed_some = await rotate_tenants(space, claimant, room, names, fresh, chosen)
        claims.left_some |= has_missed_some
        return chosen + jobs

    if found.has_tenants or any(space.nodes[id].spec.tenant for _, _, id, _ in fresh):
        return await by_tenant(fresh) if room.total > 0 else chosen
    # A chain's next step is older than all that waits, and so never passes through a line.
    sooner = bisect(fresh, stored[0]) if stored else len(fresh)
    chosen += room.choose(fresh[:sooner])
    if room.total > 0 and stored:
        counts = await _share_out(tx, room, stored, fresh[sooner:])
        taken.update(id for _, _, id, _ in (*chosen, *fresh))
        nodes = space.adopt(await heads(tx, counts, WITH_ARGS, UNLESS_LOCKED))
        if any(node.spec.tenant for node in nodes):  # behind the heads, at a lower priority
            return await by_tenant(fresh[sooner:])
        others = room.candidates([node for node in nodes if node.id not in taken])
        chosen += room.choose(sorted(others + fresh[sooner:]))
    return chosen


async def _share_out(
    tx: Tx, room: Room, stored: list[Candidate], fresh: list[Candidate]
) -> Mapping[str, int]:
    """How many jobs to read from each line, so that together they are the first of all."""
    if len(stored) == 1 and not fresh:
        return {stored[0][3]: max(0, room.for_line(stored[0][3]))}
    waiting = await _first_in_line(tx, room, stored)
    chosen = set(room.copy().choose(sorted(waiting + fresh)))
    return Counter(each[3] for each in waiting if each in chosen)


async def _first_in_line(
    tx: Tx, room: Room, stored: list[Candidate], times: int = 1
) -> list[Candidate]:
    """Enough of each line to hold the first jobs of all, `times` as many as there is room for.

    It reads a little of each, and then more of those that all came before the last to be taken.
    """
    wanted = room.total * times
    deeper = [line for *_, line in stored[:wanted]]
    depth, by_line = -(-2 * wanted // max(1, len(deeper))), dict[str, list[Candidate]]()
    while deeper:
        by_line |= {line: [] for line in deeper}
        counts = {line: min(depth, room.for_line(line) * times) for line in deeper}
        for line, priority, id in await heads(tx, counts, "n.line, n.priority, n.id"):
            by_line[line].append(room.candidate(line, priority, id))
        first = sorted([each for some in by_line.values() for each in some])[:wanted]
        deeper = [
            line
            for line in deeper
            if len(by_line[line]) == depth
            and (len(first) < wanted or max(by_line[line]) < first[-1])
        ]
        depth *= 4
    return [each for some in by_line.values() for each in some]


async def _start_plans(space: Workspace, jobs: list[Node], locked: set[int]) -> None:
    """In a tree that is not locked, only rows that are free. A report does the rest."""
    unlocked = {}
    for job in jobs:
        for plan in attempts.start_plans_above(job) if job.up is not None else ():
            if plan.id in locked:
                space.touch(plan)
            else:
                unlocked[plan.id, plan.status] = plan
                plan.status = unfinished_status(plan)
    if unlocked:
        rows = await space.tx.rows(
            f"SELECT id, status FROM asyncjobs_nodes WHERE id {among(1)}"
            f" AND started_at IS NULL{UNLESS_LOCKED}",
            [id for id, _ in unlocked],
        )
        await update_nodes(space.tx, [unlocked[key] for key in map(tuple, rows) if key in unlocked])
