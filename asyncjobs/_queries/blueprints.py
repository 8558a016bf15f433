"""Stored work as the blueprint that it was dispatched as, to compare a plan with."""

from .._rules.ids import Ref
from .._rules.kinds.batch import BatchState
from .._rules.node import Node
from .._rules.spec import Blueprint, Staged
from .._stores.base import Tx
from .loading import Loader, missing
from .rows import WITH_ARGS

PAGE = 200
_NODES_AT_ONCE = 1500


async def find_key(key: str, tx: Tx) -> Ref | None:
    rows = await tx.rows("SELECT id, token, id FROM asyncjobs_nodes WHERE key = $1", key)
    return Ref(*rows[0]) if rows else None


async def stored_blueprint(ref: Ref, tx: Tx) -> Blueprint:
    """What did not fit is left out: `staged` then says where the members or arguments are."""
    tree = Loader(tx)
    await tree.fetch([ref.id], columns=WITH_ARGS)
    return (await with_insides(tree, [await tree.get(ref)]))[0]


async def stored_members(plan: Staged, start: int, tx: Tx) -> list[Blueprint]:
    tree = Loader(tx)
    await tree.fetch([plan.id])
    page = await tree.fetch_children([(plan.id, start, min(start + PAGE, plan.size) - 1)])
    if not page or tree.nodes[plan.id].token != plan.token:
        raise missing(Ref(plan.id, plan.token, 0))
    return await with_insides(tree, sorted(page, key=lambda node: node.position))


async def with_insides(tree: Loader, nodes: list[Node]) -> list[Blueprint]:
    level, room = nodes, _NODES_AT_ONCE
    while level:
        ranges = []
        for node in level:
            size = _given_members(node)
            size *= size <= room
            room -= size
            if size or node.spec.callbacks:
                ranges.append((node.id, -len(node.spec.callbacks), size - 1))
        level = await tree.fetch_children(ranges)
    return [_blueprint(tree, node) for node in nodes]


def _given_members(node: Node) -> int:
    return 0 if node.state.makes_members else node.state.size


def _blueprint(tree: Loader, node: Node) -> Blueprint:
    def inside(positions: range) -> tuple[Blueprint, ...]:
        children = (tree.at_hand(node, position) for position in positions)
        return tuple(_blueprint(tree, child) for child in children if child is not None)

    size = _given_members(node)
    members = inside(range(size)) if tree.at_hand(node, 0) else ()
    return Blueprint(
        node.kind,
        node.name,
        node.queue,
        node.priority,
        node.spec,
        node.args,
        members=members,
        callbacks=inside(range(-1, -1 - len(node.spec.callbacks), -1)),
        staged=Staged(node.id, node.token, size - len(members)),
        added=node.state.added if isinstance(node.state, BatchState) else 0,
    )
