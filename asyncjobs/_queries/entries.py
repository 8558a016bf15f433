"""The rows of operators' lists."""

from collections.abc import Sequence
from typing import NamedTuple

from .._base.snapshot import Snapshot
from .._rules.node import Node
from .._stores.base import Store
from .jobs import state_of
from .loading import Loader
from .secrets import masked_snapshots
from .waits import Link, Surroundings, Wait, link_to, wait_of


class Entry(NamedTuple):
    snapshot: Snapshot
    """As from `masked_snapshots`."""
    state: str
    wait: Wait | None
    plan: Link | None
    """The dispatched plan that it is inside."""


async def entries(store: Store, tree: Loader, nodes: Sequence[Node]) -> list[Entry]:
    if not nodes:
        return []
    around = await Surroundings.read(store, tree.tx)
    plans = [None if node.up is None else link_to(node.top) for node in nodes]
    return [
        Entry(now, state_of(node), wait_of(node, around, tree.now), plan)
        for node, now, plan in zip(nodes, await masked_snapshots(tree, nodes), plans, strict=True)
    ]
