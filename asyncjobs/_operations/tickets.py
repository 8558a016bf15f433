"""Tickets as rows: who is next among ordered jobs with one key."""

from collections.abc import Collection, Sequence

from .._queries.gates import FIRST_IN_ORDER
from .._queries.loading import Loader
from .._queries.rows import FAILED_WORK
from .._queries.tenants import WAITER, Waiter
from .._rules import lines
from .._rules.node import CLAIMED, WAITING, Node
from .._rules.tickets import (
    cleans_up,
    comes_before,
    has_lost_its_turn,
    is_restarted,
    later_members,
    takes_over,
)
from .._stores.base import Tx
from .._stores.bulk import columns_of
from .._stores.sql import among, exists

ORDERED = "ordered:", "debounced:"
"""How the names of gates with tickets start."""

_PASS = "pass:"
_IS_PASS = f"substr(gate, 1, {len(_PASS)}) = '{_PASS}'"
_SPEND = f"DELETE FROM asyncjobs_tickets WHERE node {among(1)}"
# Its status would not tell: it is running during its callbacks, and pending after a restart.
_HAS_FAILED = f"n.stage NOT IN ({WAITING}, {CLAIMED})"
_FIRST = f"SELECT w.value, {_HAS_FAILED}, {WAITER} FROM {FIRST_IN_ORDER}"
_FAILED_WITH_TICKETS = (
    f"root {among(1)} AND {FAILED_WORK} AND {exists('asyncjobs_tickets t WHERE t.node = n.id')}"
)


async def save_tickets(tree: Loader) -> None:
    """The nodes have been saved."""
    tx = tree.tx
    if tree.spent_tickets:
        await tx.execute(_SPEND, tree.spent_tickets)
    if tree.holding_back:
        await tx.execute(f"{_SPEND} AND {_IS_PASS}", [job.id for job in tree.holding_back])
    if tree.new_tickets:
        # Those that were reached together go in the order in which they were written.
        jobs = [tree.nodes[id] for id in tree.new_tickets]
        await _issue(tx, sorted(jobs, key=lambda job: (job.root or job.id, job.id)))
    if plans := {plan.id: plan.top.id for plan in tree.past_failures}:
        failed = await Loader(tx).select(_FAILED_WITH_TICKETS, [*plans.values()])
        await void_tickets(tx, [j.id for j in failed if any(up.id in plans for up in j.path())])


async def next_in_order(tx: Tx, gates: Collection[str]) -> list[Waiter]:
    """At each gate the job whose turn it is, if it waits there and not for a retry, say."""
    first, passes = {}, {}
    for gate, has_failed, *row in await tx.rows(_FIRST, list(gates)):
        first[gate] = job = Waiter(*row)
        if has_failed:
            passes[_pass(gate, job.root)] = gate
    if passes:
        first |= {passes[name]: Waiter(*row) for name, _, *row in await tx.rows(_FIRST, [*passes])}
    return [job for gate, job in first.items() if job.line == lines.GATED + gate]


async def void_tickets(tx: Tx, nodes: Sequence[int]) -> None:
    """For nodes that the rules do not have at hand, as when they are being deleted."""
    held = f"FROM asyncjobs_tickets WHERE node {among(1)} AND NOT {_IS_PASS}"
    if nodes and await tx.rows(f"SELECT 1 {held} LIMIT 1", nodes):
        await tx.execute(
            "INSERT INTO asyncjobs_permits (gate, size, cost, period, until, nested)"
            f" SELECT DISTINCT gate, 1, 0, 0, CAST($2 AS bigint), 0 {held}",
            nodes,
            tx.now,
        )
        await tx.execute(_SPEND, nodes)
        tx.news.timers = True


async def void_lost_turns(tx: Tx, root: int) -> None:
    """A restart has been saved. Failed jobs that it has reached at once keep their turns."""
    failed = await Loader(tx).select(_FAILED_WITH_TICKETS, [root])
    await void_tickets(tx, [job.id for job in failed if has_lost_its_turn(job)])


def _pass(gate: str, root: int) -> str:
    """A pass is stored as a ticket, for a gate that only its plan has."""
    return f"{_PASS}{root}:{gate}"


async def _issue(tx: Tx, jobs: list[Node]) -> None:
    members = [job for job in jobs if job.up is not None]
    failed = await _failed_ahead(tx, [j for j in members if later_members(j) or is_restarted(j)])
    tickets = [(job.id, _gate(job)) for job in jobs]
    for job in members:
        gate = _gate(job)
        if gate in failed and takes_over(job, failed[gate]):
            sql = "UPDATE asyncjobs_tickets SET node = $2 WHERE node = $1"
            await tx.execute(sql, failed.pop(gate).id, job.id)
        if cleans_up(job) or (gate in failed and comes_before(job, failed[gate])):
            tickets.append((job.id, _pass(gate, job.top.id)))
    await tx.insert("asyncjobs_tickets", columns_of(("node", "gate"), tickets))


async def _failed_ahead(tx: Tx, jobs: list[Node]) -> dict[str, Node]:
    """By gate, the failed jobs that hold these back."""
    if not jobs:
        return {}
    sql = f"SELECT n.id, w.value FROM {FIRST_IN_ORDER} WHERE {_HAS_FAILED}"
    gates = {row[0]: row[1] for row in await tx.rows(sql, list(set(map(_gate, jobs))))}
    return {gates[job.id]: job for job in await Loader(tx).load(gates)}


def _gate(job: Node) -> str:
    return job.spec.gates[0].name
