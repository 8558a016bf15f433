"""Tickets as rows: who is next among ordered jobs with one key."""

from collections.abc import Collection, Sequence

from .._queries.gates import FIRST_IN_ORDER
from .._queries.loading import Loader
from .._queries.turns import WAITER, Waiter
from .._rules import lines
from .._rules.spec import Gate
from .._rules.tickets import is_superseded
from .._stores.base import Tx
from .._stores.sql import among, lookup

ORDERED = "ordered:"

_FIRST = f"SELECT w.value, n.status, {WAITER} FROM {FIRST_IN_ORDER}"
_SPEND = f"DELETE FROM asyncjobs_tickets WHERE node {among(1)}"
_HEIR = (
    "SELECT min(t.node) FROM asyncjobs_nodes n"
    f" {lookup('asyncjobs_tickets', 't', 't.node = n.id')}"
    " WHERE n.root = $1 AND n.line IS NOT NULL AND t.gate = $2"
)


async def save_tickets(tree: Loader) -> None:
    if tree.spent_tickets:
        await tree.tx.execute(_SPEND, tree.spent_tickets)
    if new := tree.new_tickets:
        # Those that were reached together go in the order in which they were written.
        ids = sorted(new, key=lambda id: (tree.nodes[id].root or id, id))
        await tree.tx.insert("asyncjobs_tickets", {"node": ids, "gate": [new[id] for id in ids]})


async def next_in_order(tree: Loader, gates: Collection[str]) -> list[Waiter]:
    """At each gate the job with the oldest ticket, if it waits there and not for a retry, say."""
    waiting, failed = [], {}
    for gate, status, *row in await tree.tx.rows(_FIRST, list(gates)):
        if (first := Waiter(*row)).line == lines.GATED + gate:
            waiting.append(first)
        elif status == "failed" and first.id != first.root:
            failed[first.id] = gate
    for job in await Loader(tree.tx).load(failed):
        if is_superseded(job):
            await _pass_on(tree, job.id, job.top.id, failed[job.id])
    return waiting


async def void_tickets(tx: Tx, nodes: Sequence[int]) -> None:
    """For nodes that are being deleted."""
    await tx.execute(
        "INSERT INTO asyncjobs_permits (gate, size, cost, period, until, nested)"
        " SELECT DISTINCT gate, 1, 0, 0, CAST($2 AS bigint), 0 FROM asyncjobs_tickets"
        f" WHERE node {among(1)}",
        nodes,
        tx.now,
    )
    await tx.execute(_SPEND, nodes)


async def _pass_on(tree: Loader, job: int, root: int, gate: str) -> None:
    """No restart will come to this failed job, so what its plan runs instead takes its place."""
    if (heir := await tree.tx.value(_HEIR, root, gate)) is not None:
        await tree.tx.execute("UPDATE asyncjobs_tickets SET node = $2 WHERE node = $1", job, heir)
    tree.spent_tickets.append(job)
    tree.joined[gate] = Gate(gate)
