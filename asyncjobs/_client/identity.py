"""Whether a plan is the same work as what is stored under its key.

It is if it calls the same jobs, in the same shape and with the same arguments. Options are not
compared, so a deploy may change them.
"""

import contextlib
import math
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import msgspec

from .._base.errors import KeyConflict
from .._base.text import printable
from .._plans.containers import Batch
from .._plans.flow import Flow
from .._plans.job import Call
from .._plans.plan import Plan
from .._queries.blueprints import stored_blueprint, stored_members
from .._queries.history import Read
from .._queries.rows import read_large
from .._rules.ids import Ref, public_id
from .._rules.spec import Blueprint
from .sources import read_members


async def require_same(
    plan: Plan[Any], key: str, ref: Ref, read: Read, staged: Blueprint | None = None
) -> None:
    """`staged` stands in for a plan whose lazy batches have been read already."""
    stored: Blueprint = await read(partial(stored_blueprint, ref))
    is_spent = staged is not None and plan._weight == math.inf
    if not await (
        _is_copy(staged, stored, read) if staged and is_spent else is_same(plan, stored, read)
    ):
        raise KeyConflict(
            printable(
                f"the key {key!r} belongs to a different plan, {stored.name!r} "
                f"({public_id(ref.id, ref.token)}): to start afresh, use another key, or delete "
                "that work with `handle.delete(force=True)` or `asyncjobs delete ID --force`"
            )
        )


async def is_same(plan: Plan[Any], stored: Blueprint, read: Read) -> bool:
    spec = stored.spec
    if (plan.kind, tuple(role for role, _ in plan.callbacks)) != (stored.kind, spec.callbacks):
        return False
    for (_, callback), theirs in zip(plan.callbacks, stored.callbacks, strict=True):
        if not await is_same(callback, theirs, read):
            return False
    if isinstance(plan, Call):
        return plan.is_same_as(stored.name, await _args(stored, read), spec.previous)
    if plan.name != stored.name:
        return False
    if isinstance(plan, Flow):
        if tuple(step.route for step in plan.steps) != spec.routes:
            return False
        steps = msgspec.json.decode(await _args(stored, read), type=dict[str, Blueprint])
        return all([await is_same(step.plan, steps[step.name], read) for step in plan.steps])
    if isinstance(plan, Batch) and plan.allow_failures != spec.allow_failures:
        return False
    others = _members(stored, read)
    unmatched = len(stored.members) + (stored.staged.size if stored.staged else 0)
    async with contextlib.aclosing(read_members(plan)) as members:
        async for member in members:
            unmatched -= 1
            other = await anext(others, None)
            if other is None or not await is_same(member, other, read):
                return False
    return unmatched <= stored.added


async def _is_copy(ours: Blueprint, stored: Blueprint, read: Read) -> bool:
    """For two callers that raced to store a key, and so run the same code."""
    if (ours.kind, ours.name, len(ours.callbacks)) != (
        stored.kind,
        stored.name,
        len(stored.callbacks),
    ):
        return False
    if await _args(ours, read) != await _args(stored, read):
        return False
    for pair in zip(ours.callbacks, stored.callbacks, strict=True):
        if not await _is_copy(*pair, read):
            return False
    others = _members(stored, read)
    async for member in _members(ours, read):
        if (other := await anext(others, None)) is None or not await _is_copy(member, other, read):
            return False
    return await anext(others, None) is None


async def _args(stored: Blueprint, read: Read) -> str:
    if stored.args is not None or (row := stored.staged) is None:
        return stored.args or "{}"
    return await read(partial(read_large, "args", row.id, row.token)) or "{}"


async def _members(plan: Blueprint, read: Read) -> AsyncIterator[Blueprint]:
    start = 0
    while plan.staged is not None and start < plan.staged.size:
        page = await read(partial(stored_members, plan.staged, start))
        for member in page:
            yield member
        start += len(page)
    for member in plan.members:
        yield member
