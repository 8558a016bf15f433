"""A workflow's stored steps, for its code to be replayed against."""

import msgspec

from .._base.snapshot import Snapshot
from .._rules.node import Node
from .._rules.spec import Blueprint
from .._stores.base import Tx
from .blueprints import with_insides
from .loading import Loader
from .results import Result, results
from .snapshots import snapshots


class Step(msgspec.Struct, gc=False):
    node: Node
    plan: Blueprint | None
    outcome: Result | Snapshot
    """Its result, or the snapshot of one that did not complete."""


async def stored_steps(workflow: Node, first: int, last: int, known: int, tx: Tx) -> list[Step]:
    """Those up to the position `known` come without their plans."""
    tree = Loader(tx)
    for each in workflow.path():
        tree.register(each)
    nodes = await tree.fetch_children([(workflow.id, first, last)])
    nodes.sort(key=lambda node: node.position)
    new = [node for node in nodes if node.position > known]
    plans = dict(zip(new, await with_insides(tree, new), strict=True))
    outcomes: dict[int, Result | Snapshot] = {}
    outcomes |= await results(tree, [n.id for n in nodes if n.state.outcome == "completed"])
    if others := [node for node in nodes if node.id not in outcomes]:
        outcomes |= zip([node.id for node in others], await snapshots(tree, others), strict=True)
    return [Step(node, plans.get(node), outcomes[node.id]) for node in nodes]
