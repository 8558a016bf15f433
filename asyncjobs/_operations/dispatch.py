"""Storing new plans, whole or in staged chunks."""

from collections.abc import Collection, Sequence

import msgspec

from .._base.time import SECOND
from .._queries.rows import COLUMNS
from .._rules.ids import Ref
from .._rules.lifecycle import reach
from .._rules.node import HIDDEN, STAGED, Node
from .._rules.spec import Blueprint, Staged
from .._rules.state import Dispatched
from .._rules.steering import debounce, merge
from .._stores.base import Tx
from .._stores.sql import FOR_UPDATE, among, either, texts
from .saving import rewrite_arguments
from .workspace import Workspace

_STAGING_LEASE = 86_400 * SECOND  # what a killed dispatcher left is deleted after this

_BY_KEY = f"SELECT key, id, token, id FROM asyncjobs_nodes WHERE key {among(1)} AND key IS NOT NULL"
_BY_UNIQUE_KEY = (
    f"SELECT {COLUMNS} FROM asyncjobs_nodes n"
    f" WHERE unique_key {among(1)} AND unique_key IS NOT NULL{FOR_UPDATE}"
)

# On SQLite, an application's open transaction holds up every write anyway.
_LOCK = "hashtextextended(value, 1)"
_TAKE_LOCK = either(sqlite="1", postgres=f"pg_advisory_xact_lock({_LOCK})::text")
_RESERVE = f"SELECT {_TAKE_LOCK} FROM {texts(1)}"
_IS_RESERVED = (
    f"CASE WHEN pg_try_advisory_lock_shared({_LOCK})"
    f" THEN NOT pg_advisory_unlock_shared({_LOCK}) ELSE true END"
)
_RESERVED = f"SELECT value FROM {texts(1)} WHERE {either(sqlite='0', postgres=_IS_RESERVED)}"


class Dispatch(msgspec.Struct, gc=False):
    plan: Blueprint
    unique_key: str | None = None
    key: str | None = None
    origin: Dispatched | None = None
    """Its schedule's tick, its trace or its script."""

    @property
    def names(self) -> list[str]:
        """Those by which it may meet stored work."""
        return [name for name in (self.key, self.unique_key) if name is not None]

    @property
    def is_blind(self) -> bool:
        """Whether it can be stored without knowing what is there, the time, or its own id."""
        plan, spec = self.plan, self.plan.spec
        if plan.kind != "job" or plan.nodes > 1 or self.key or self.unique_key or spec.gates:
            return False
        return spec.at is None and not (spec.delay or spec.expires_after or spec.expires_at)


async def dispatch(items: Sequence[Dispatch], tx: Tx) -> list[tuple[Ref, bool]]:
    """For each item its root, and whether that is new: its key or its equal may be stored."""
    space = Workspace(tx)
    by_key: dict[str | None, Ref] = {}
    by_unique_key: dict[str | None, Node] = {}
    if named := [item for item in items if item.key or item.unique_key]:
        keyed, equal = await tx.gather(
            (_BY_KEY, [item.key for item in named if item.key]),
            (_BY_UNIQUE_KEY, [item.unique_key for item in named if item.unique_key]),
        )
        by_key = {key: Ref(*ref) for key, *ref in keyed}
        by_unique_key = {root.unique_key: root for root in space.adopt(equal)}
    ids = await space.ids_for([item.plan for item in items])
    outcomes, tags, rewritten = [], [], {}
    for item in items:
        if item.key in by_key:
            outcomes.append((by_key[item.key], False))
            continue
        if item.key is None and item.unique_key in by_unique_key:
            root = by_unique_key[item.unique_key]
            if item.plan.spec.debounce is None:
                merge(space, root, item.plan)
            else:
                debounce(space, root, item.plan)
                rewritten[root.id] = root
            outcomes.append((root.ref, False))
            continue
        root = space.graft(item.plan, ids, None, 0)
        outcomes.append((ref := Ref(root.id, root.token, root.id), True))
        if item.key is not None:
            root.key, by_key[item.key] = item.key, ref
        is_replaceable = item.key is None or root.spec.debounce is None  # a key names arguments
        if item.unique_key is not None and item.unique_key not in by_unique_key and is_replaceable:
            root.unique_key, by_unique_key[item.unique_key] = item.unique_key, root
        if item.origin is not None:
            root.state.dispatched = item.origin
            tags += [(item.origin.script, root.id)] if item.origin.script else []
        if root.spec.tags:
            tags += [(tag, root.id) for tag in root.spec.tags]
        reach(space, root, None)
        if item.unique_key is not None and root.spec.debounce is not None:
            debounce(space, root, item.plan)
    await space.apply()
    if stored := [root for root in rewritten.values() if root.row is not None]:
        await rewrite_arguments(tx, stored)
    if tags:
        names, nodes = zip(*tags, strict=True)
        await tx.insert("asyncjobs_tags", {"tag": names, "node": nodes})
    return outcomes


async def dispatch_reserving(item: Dispatch, tx: Tx) -> tuple[Ref, bool]:
    """In an application's transaction, which others with the same names must wait for."""
    if item.names:
        await tx.rows(_RESERVE, item.names)
    return (await dispatch([item], tx))[0]


async def reserved(names: Collection[str], tx: Tx) -> set[str]:
    """Those that an application's open transaction has used. To dispatch one would block."""
    return {name for (name,) in await tx.rows(_RESERVED, list(names))}


async def stage(container: Blueprint, members: Sequence[Blueprint], tx: Tx) -> Staged:
    """Add members to a container's hidden node, which the first call makes."""
    space = Workspace(tx)
    ids = await space.ids_for([container, *members])
    node = space.graft(container, ids, None, 0)
    node.stage, node.status, node.due = STAGED, HIDDEN, tx.now + _STAGING_LEASE
    for member in members:
        space.graft(member, ids, node, node.state.size)
        node.state.size += 1
    space.touch(node)
    await space.apply()
    return Staged(node.id, node.token, node.state.size)
