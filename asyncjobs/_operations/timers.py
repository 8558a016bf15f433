"""Timers: delays, retries, expiry, and the rest of whatever was too much for one transaction."""

from .._rules.node import STAGED
from .._rules.tree import CHUNK
from .._stores.base import Tx
from .erase import drop_orphans, erase
from .workspace import Workspace


async def wake_due(space: Workspace) -> bool:
    """Apply the rules to nodes whose time has come. False if other transactions had them all."""
    tx = space.tx
    due = await tx.rows(
        "SELECT id, coalesce(root, id) FROM asyncjobs_nodes WHERE due <= $1 ORDER BY due LIMIT $2",
        tx.now,
        CHUNK,
    )
    nodes = await space.load_unless_busy([(id, root) for id, root in due])
    for node in nodes:
        node.due = None
        space.schedule(node)
    await space.run()
    if len(nodes) == len(due):
        return True
    rest = [id for id, _ in due if id not in space.changed]
    hidden = [each for id in rest if (each := space.nodes.get(id)) and each.stage >= STAGED]
    garbage = [node.id for node in hidden if node.due is not None and node.due <= tx.now]
    await drop_orphans(tx, rest)
    await erase(tx, garbage)
    return bool(nodes or garbage)


async def go_on_with_postponed(tx: Tx) -> bool:
    """For a runtime without a worker. True if there is more."""
    space = Workspace(tx)
    await wake_due(space)
    await space.save()
    return tx.news.postponed
