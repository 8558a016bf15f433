"""Storing new plans, whole or in staged chunks."""

from collections.abc import Sequence

import msgspec

from .._base.errors import KeyConflict
from .._base.time import SECOND
from .._rules.lifecycle import reach
from .._rules.node import HIDDEN, STAGED, Node, Ref, public_id
from .._rules.spec import PLAIN, Blueprint
from .._stores.base import Tx
from .loading import Loader
from .nodes import Copy
from .workspace import Workspace

_STAGING_LEASE = 86_400 * SECOND  # what a killed dispatcher left is deleted after this


class Dispatch(msgspec.Struct, gc=False):
    plan: Blueprint
    twin: str | None = None
    key: str | None = None
    fingerprint: str | None = None
    tick: int | None = None
    trace: dict[str, str] | None = None


async def dispatch(items: Sequence[Dispatch], tx: Tx) -> list[tuple[Ref, bool]]:
    """For each item its root, and whether that is new: a key or a twin may be stored already."""
    space = Workspace(tx)
    by_key: dict[str | None, Node] = {}
    by_twin: dict[str | None, Node] = {}
    if named := [item for item in items if item.key or item.twin]:
        by_key = await _roots_by(tx, "key", [item.key for item in named if item.key])
        by_twin = await _roots_by(tx, "twin", [item.twin for item in named if item.twin])
    keys = await space.keys_for([item.plan for item in items])
    outcomes, tags = [], []
    # The rules need see only the first of the plain jobs that differ in nothing but arguments.
    copies: dict[int, list[Copy]] = {}
    alike: dict[tuple[str, str, int], list[Copy]] = {}
    for item in items:
        plan = item.plan
        is_plain = plan.spec is PLAIN and item.key is None and not (item.tick or item.trace)
        if is_plain and (rows := alike.get((plan.name, plan.queue, plan.priority))) is not None:
            id, token = next(keys)
            rows.append((id, token, plan.args))
            outcomes.append((Ref(id, token, id), True))
        elif item.key is not None and item.key in by_key:
            outcomes.append((_same_plan(by_key[item.key], item.fingerprint), False))
        elif item.twin in by_twin and item.key is None:
            outcomes.append((by_twin[item.twin].ref, False))
        else:
            root = space.graft(plan, keys, None, 0)
            if is_plain:
                alike[plan.name, plan.queue, plan.priority] = copies[root.id] = []
            if item.key is not None:
                root.key, root.state.fingerprint, by_key[item.key] = (
                    item.key,
                    item.fingerprint,
                    root,
                )
            if item.twin is not None and item.twin not in by_twin:
                root.twin, by_twin[item.twin] = item.twin, root
            if item.tick or item.trace:
                root.state.tick, root.state.trace = item.tick, item.trace
            if root.spec.tags:
                tags += [(tag, root.id) for tag in root.spec.tags]
            reach(space, root, None)
            outcomes.append((root.ref, True))
    space.copies = {id: rows for id, rows in copies.items() if rows}
    await space.apply()
    tx.news.ready += sum(map(len, space.copies.values()))
    if tags:
        names, nodes = zip(*tags, strict=True)
        await tx.insert("asyncjobs_tags", {"tag": names, "node": nodes})
    return outcomes


async def find_key(key: str, fingerprint: str | None, tx: Tx) -> Ref | None:
    """The work that has this key. Given a fingerprint, it must be the same plan."""
    root = (await _roots_by(tx, "key", [key])).get(key)
    return None if root is None else _same_plan(root, fingerprint or root.state.fingerprint)


async def stage(container: Blueprint, members: Sequence[Blueprint], tx: Tx) -> int:
    """Add members to a container's hidden node, which the first call makes. Returns its id."""
    space = Workspace(tx)
    keys = await space.keys_for([container, *members])
    node = space.graft(container, keys, None, 0)
    node.stage, node.status, node.due = STAGED, HIDDEN, tx.now + _STAGING_LEASE
    for member in members:
        space.graft(member, keys, node, node.state.size)
        node.state.size += 1
    space.touch(node)
    await space.apply()
    return node.id


async def _roots_by(tx: Tx, column: str, values: list[str]) -> dict[str | None, Node]:
    if not values:
        return {}
    roots = await Loader(tx).select(f"{column} IN $1 AND {column} IS NOT NULL", values)
    return {getattr(root, column): root for root in roots}


def _same_plan(root: Node, fingerprint: str | None) -> Ref:
    if root.state.fingerprint != fingerprint:
        raise KeyConflict(
            f"the key {root.key!r} belongs to a different plan, {root.name!r} "
            f"({public_id(root.id, root.token)}): use another key, or delete that work"
        )
    return root.ref
