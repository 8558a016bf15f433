"""Failing a plan without the rules, when they cannot read it or be applied to it."""

import msgspec

from .._queries.loading import Loader
from .._queries.rows import as_broken
from .._rules.tree import BrokenPlan
from .._stores.base import Tx
from .._stores.sql import FOR_UPDATE, among
from . import permits

_AT_REST = "line = NULL, due = NULL, worker = NULL"


async def fail_broken(broken: BrokenPlan, tx: Tx) -> bool:
    """Nothing in it runs any more, its callbacks included. False if that was so already."""
    tree = Loader(tx)
    await tree.fetch([broken.root], FOR_UPDATE)
    below = await tx.gather(
        ("SELECT id FROM asyncjobs_nodes WHERE root = $1 AND line IS NOT NULL", broken.root),
        ("SELECT id FROM asyncjobs_nodes WHERE root = $1 AND worker IS NOT NULL", broken.root),
        ("SELECT id FROM asyncjobs_nodes WHERE due IS NOT NULL AND root + 0 = $1", broken.root),
    )
    live = list({id for rows in below for (id,) in rows})
    await tx.execute(f"UPDATE asyncjobs_nodes SET {_AT_REST} WHERE id {among(1)}", live)
    root = tree.nodes.get(broken.root)
    if root is None or (root.row is not None and root.state.dispatched.broken):
        return bool(live)

    holders = await tx.rows(
        "SELECT node FROM asyncjobs_permits p WHERE until IS NULL"
        " AND (SELECT coalesce(root, id) FROM asyncjobs_nodes WHERE id = p.node) = $1",
        root.id,
    )
    await permits.release(tx, [id for (id,) in holders])
    size = root.state.size
    as_broken(root, f"row {broken.node}: {broken}", tx.now).state.size = size
    await tx.execute(
        f"UPDATE asyncjobs_nodes SET {_AT_REST}, unique_key = NULL, spec = '{{}}', state = $2,"
        " kind = $3, stage = $4, status = $5, finished_at = $6 WHERE id = $1",
        root.id,
        msgspec.json.encode(root.state).decode(),
        root.kind,
        root.stage,
        root.status,
        root.finished_at,
    )
    tx.news.changed = True
    tx.news.ended.append(root.id)
    tx.news.marked.add(root.id)
    tx.news.failed.append(root)
    return True
