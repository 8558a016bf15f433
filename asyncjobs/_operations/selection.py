"""Changing many dispatched plans, a page at a time.

Each operation looks at its plans again under their locks, and returns how many it changed.
"""

from collections.abc import Sequence

from .._queries.loading import Loader
from .._queries.selection import UNDER_WAY
from .._queries.snapshots import snapshots
from .._rules import steering
from .._rules.node import CLAIMED, Node
from .._rules.restart import can_restart
from .._rules.restart import restart as restart_node
from .._stores.base import Tx
from .erase import erase
from .workspace import Workspace


async def restart(ids: Sequence[int], status: str, tx: Tx) -> int:
    space = Workspace(tx)
    roots = [root for root in await _still(space, ids, [status]) if can_restart(root)]
    for root in roots:
        restart_node(space, root)
    await space.apply()
    return len(roots)


async def delete(ids: Sequence[int], status: str, tx: Tx) -> int:
    gone = [root.id for root in await _still(Workspace(tx), ids, [status])]
    await erase(tx, gone)
    return len(gone)


async def cancel(ids: Sequence[int], status: str, tx: Tx) -> int:
    """Jobs that are running finish."""
    space = Workspace(tx)
    roots = [root for root in await _still(space, ids, UNDER_WAY) if root.stage != CLAIMED]
    cancelled = 0
    for root, now in zip(roots, await snapshots(Loader(tx), roots, with_args=False), strict=True):
        cancelled += steering.cancel(space, root, interrupt=False, progress=now.progress)
    await space.apply()
    return cancelled


async def _still(space: Workspace, ids: Sequence[int], statuses: Sequence[str]) -> list[Node]:
    await space.lock(ids)
    return [root for root in await space.load(ids) if root.status in statuses]
