"""Members with keys: a batch takes only those that it does not have. Its tree is locked."""

from msgspec.structs import replace

from .._rules.attempts import Report
from .._rules.node import CLAIMED, Node, member_key
from .._rules.spec import Blueprint
from .._stores.base import Tx
from .._stores.sql import among
from .workspace import Workspace

_STORED = f"SELECT key FROM asyncjobs_nodes WHERE key {among(1)} AND key IS NOT NULL"

_Addition = tuple[Node, Blueprint]
"""A batch, and another whose members it is to take."""


async def new_members(tx: Tx, additions: list[_Addition]) -> list[Blueprint]:
    """Each addition without the members that are stored, or that an earlier one has."""
    keys = [member_key(b, m.key) for b, more in additions for m in more.members if m.key]
    seen = {key for (key,) in await tx.rows(_STORED, keys)} if keys else set()
    trimmed = []
    for batch, more in additions:
        kept, jobs, nodes = [], more.jobs, more.nodes
        for member in more.members:
            if member.key and (key := member_key(batch, member.key)) in seen:
                jobs, nodes = jobs - member.jobs, nodes - member.nodes
            else:
                kept.append(member)
                seen.add(key if member.key else None)
        trimmed.append(replace(more, members=tuple(kept), jobs=jobs, nodes=nodes))
    return trimmed


async def without_known_members(space: Workspace, reports: list[Report]) -> list[Report]:
    """Copies, as the transaction may have to be tried again."""
    adding = [r for r in reports if r.added and space.nodes[r.job].stage == CLAIMED]
    additions = [(space.nodes[id], more) for report in adding for id, more in report.added]
    trimmed = iter(await new_members(space.tx, additions))
    copies = {
        id(r): replace(r, added=tuple([(batch, next(trimmed)) for batch, _ in r.added]))
        for r in adding
    }
    return [copies.get(id(report), report) for report in reports]
