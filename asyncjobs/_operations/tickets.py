"""Tickets as rows: who is next among ordered jobs with one key."""

from collections.abc import Collection, Sequence

from .._queries.gates import FIRST_IN_ORDER
from .._queries.loading import Loader
from .._queries.rows import FAILED_WORK
from .._queries.tenants import WAITER, Waiter
from .._rules import lines
from .._rules.node import Node
from .._rules.tickets import cleans_up, later_members, takes_over
from .._stores.base import Tx
from .._stores.sql import among, exists, lookup

ORDERED = "ordered:", "debounced:"
"""How the names of gates with tickets start."""

_MOST_ISSUED_TOGETHER = 2**20
_SPEND = f"DELETE FROM asyncjobs_tickets WHERE node {among(1)}"
_FAILED_WITH_TICKETS = (
    f"root {among(1)} AND {FAILED_WORK} AND {exists('asyncjobs_tickets t WHERE t.node = n.id')}"
)
# Callbacks and their members. The rest of a large batch is not worth loading.
_CALLBACKS_WITH_TICKETS = (
    f"SELECT n.id FROM asyncjobs_tickets t {lookup('asyncjobs_nodes', 'n', 'n.id = t.node')}"
    " WHERE t.gate = $1 AND n.root + 0 = $2 AND (n.position < 0"
    f" OR {exists('asyncjobs_nodes p WHERE p.id = n.parent AND p.position < 0')}) ORDER BY t.id"
)


async def save_tickets(tree: Loader) -> None:
    """The nodes have been saved."""
    tx, new = tree.tx, tree.new_tickets
    if tree.spent_tickets:
        await tx.execute(_SPEND, tree.spent_tickets)
    if new:
        # Those that were reached together go in the order in which they were written.
        jobs = sorted([tree.nodes[id] for id in new], key=lambda job: (job.root or job.id, job.id))
        await _issue(tx, jobs)
        if heirs := [job for job in jobs if job.up is not None and later_members(job)]:
            await _take_over(tx, heirs)
        if callbacks := [job for job in jobs if job.up is not None and cleans_up(job)]:
            await _put_ahead(tx, await _behind_own_failures(tx, callbacks))
    for job in tree.holding_back:
        if callbacks := await _waiting_behind(tx, job):
            await _issue(tx, callbacks)
            await _put_ahead(tx, callbacks)
    if plans := {plan.id: plan.top.id for plan in tree.past_failures}:
        failed = await Loader(tx).select(_FAILED_WITH_TICKETS, [*plans.values()])
        if ids := [job.id for job in failed if any(each.id in plans for each in job.path())]:
            await void_tickets(tx, ids)


async def next_in_order(tx: Tx, gates: Collection[str]) -> list[Waiter]:
    """At each gate the job with the oldest ticket, if it waits there and not for a retry, say."""
    rows = await tx.rows(f"SELECT w.value, {WAITER} FROM {FIRST_IN_ORDER}", list(gates))
    return [Waiter(*row) for gate, *row in rows if row[0] == lines.GATED + gate]


async def void_tickets(tx: Tx, nodes: Sequence[int]) -> None:
    """For nodes that the rules do not have at hand, as when they are being deleted."""
    await tx.execute(
        "INSERT INTO asyncjobs_permits (gate, size, cost, period, until, nested)"
        " SELECT DISTINCT gate, 1, 0, 0, CAST($2 AS bigint), 0 FROM asyncjobs_tickets"
        f" WHERE node {among(1)}",
        nodes,
        tx.now,
    )
    await tx.execute(_SPEND, nodes)
    tx.news.timers = True


async def _behind_own_failures(tx: Tx, jobs: list[Node]) -> list[Node]:
    """Those of the jobs whose key is held by a failure in their own dispatched plan."""
    failed = await Loader(tx).select(_FAILED_WITH_TICKETS, list({job.top.id for job in jobs}))
    held = {(job.root, job.spec.gates[0].name) for job in failed}
    # A job that has failed reads as running until its own callbacks have ended.
    above = {each.id: job.root for job in jobs for each in job.path()[1:]}
    sql = f"SELECT node, gate FROM asyncjobs_tickets WHERE node {among(1)}"
    held |= {(above[node], gate) for node, gate in await tx.rows(sql, [*above])}
    return [job for job in jobs if (job.root, job.spec.gates[0].name) in held]


async def _waiting_behind(tx: Tx, failed: Node) -> list[Node]:
    """The jobs that clean up in its plan, and had tickets for its key when it failed."""
    rows = await tx.rows(_CALLBACKS_WITH_TICKETS, failed.spec.gates[0].name, failed.top.id)
    ids = [id for (id,) in rows if id != failed.id]
    jobs = {job.id: job for job in await Loader(tx).load(ids)}
    return [jobs[id] for id in dict.fromkeys(ids) if cleans_up(jobs[id])]


async def _issue(tx: Tx, jobs: list[Node], ids: Sequence[int] = ()) -> None:
    columns: dict[str, Sequence[object]] = {"id": ids} if ids else {}
    columns["node"] = [job.id for job in jobs]
    columns["gate"] = [job.spec.gates[0].name for job in jobs]
    await tx.insert("asyncjobs_tickets", columns)


async def _put_ahead(tx: Tx, jobs: list[Node]) -> None:
    """Give jobs that have just been issued tickets a second one, with a negative number.

    It is made from the first, so that it is unique, and ahead of earlier ones, which may fail too.
    """
    if jobs:
        sql = "SELECT max(id) FROM asyncjobs_tickets WHERE node = $1"
        first = -await tx.value(sql, jobs[0].id) * _MOST_ISSUED_TOGETHER
        await _issue(tx, jobs, [*range(first, first + len(jobs))])


async def _take_over(tx: Tx, jobs: list[Node]) -> None:
    """No restart comes back to a flow's failed visit: it makes a new one, which must not wait."""
    sql = f"SELECT n.id FROM {FIRST_IN_ORDER} WHERE n.status || '' = 'failed'"
    first = await tx.rows(sql, list({job.spec.gates[0].name for job in jobs}))
    for failed in await Loader(tx).load([id for (id,) in first]):
        same_key = (job for job in jobs if job.spec.gates[:1] == failed.spec.gates[:1])
        if heir := next((job for job in same_key if takes_over(job, failed)), None):
            sql = "UPDATE asyncjobs_tickets SET node = $2 WHERE node = $1"
            await tx.execute(sql, failed.id, heir.id)
