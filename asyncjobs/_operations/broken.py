"""Failing a plan without the rules, when they cannot read it or be applied to it."""

import msgspec

from .._queries.loading import Loader
from .._queries.rows import as_broken
from .._rules.tree import BrokenPlan
from .._stores.base import Tx
from .._stores.sql import ROOTS_FIRST_FOR_UPDATE, among
from . import counts, permits

_AT_REST = "line = NULL, due = NULL, worker = NULL"


async def fail_broken(broken: BrokenPlan, tx: Tx) -> bool:
    """Nothing in it runs any more, its callbacks included. False if that was so already."""
    tree = Loader(tx)
    await tree.fetch({broken.root, broken.node}, ROOTS_FIRST_FOR_UPDATE)
    below = await tx.gather(
        ("SELECT id FROM asyncjobs_nodes WHERE root = $1 AND line IS NOT NULL", broken.root),
        ("SELECT id FROM asyncjobs_nodes WHERE root = $1 AND worker IS NOT NULL", broken.root),
        ("SELECT id FROM asyncjobs_nodes WHERE due IS NOT NULL AND root + 0 = $1", broken.root),
    )
    live = list({id for rows in below for (id,) in rows})
    await counts.forget(tx, live)
    await tx.execute(f"UPDATE asyncjobs_nodes SET {_AT_REST} WHERE id {among(1)}", live)
    holders = await tx.rows(
        "SELECT node FROM asyncjobs_permits p WHERE until IS NULL"
        " AND (SELECT coalesce(root, id) FROM asyncjobs_nodes WHERE id = p.node) = $1",
        broken.root,
    )
    await permits.release(tx, [id for (id,) in holders])

    # A node without its `row` was unreadable, and would be in the way again.
    failed = [
        node
        for node in tree.nodes.values()
        if node.row is None or (node.id == broken.root and not node.state.dispatched.broken)
    ]
    for node in failed:
        size = node.state.size
        as_broken(node, f"row {broken.node}: {broken}", tx.now).state.size = size
        await tx.execute(
            f"UPDATE asyncjobs_nodes SET {_AT_REST}, unique_key = NULL, spec = '{{}}', state = $2,"
            " kind = $3, stage = $4, status = $5, finished_at = $6 WHERE id = $1",
            node.id,
            msgspec.json.encode(node.state).decode(),
            node.kind,
            node.stage,
            node.status,
            node.finished_at,
        )
    await counts.recount(tx, [broken.root])
    tx.news.changed = True
    tx.news.ended.append(broken.root)
    tx.news.marked.add(broken.root)
    tx.news.failed += [node for node in failed if node.id == broken.root]
    return bool(live or failed)
