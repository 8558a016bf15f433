"""What a job needs that did not come with its claim."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.errors import InvalidArguments
from .._operations.nodes import read_large
from .._values.codec import OPEN, Unfit
from .values import rebuild

if TYPE_CHECKING:
    from .attempt import Attempt


async def fetch_arguments(attempt: Attempt) -> dict[str, Any]:
    """Its arguments by name, large ones and `PREVIOUS` included. This also loads its checkpoint."""
    node, signature, worker = attempt.node, attempt.job.signature, attempt.worker
    # An earlier attempt at the same job that lost its claim must end first.
    if earlier := [
        a.task for a in worker.lost if a.task and a.node.id == node.id and a.node.claim < node.claim
    ]:
        await asyncio.wait(earlier)
    read = partial(worker.host.read, patient=True)
    stored = node.args or await read(lambda tx: read_large(tx, "args", node.id))
    named = signature.load(stored or "{}")
    for name in node.spec.previous:
        previous = attempt.claims.inputs.get(node.state.input or 0)
        try:
            named[name] = await rebuild(previous, read, signature.codec(name))
        except Unfit as error:
            problem = f"PREVIOUS does not fit the parameter {name!r}: {error}"
            raise InvalidArguments(f"{node.name}: {problem}") from None
    if node.state.checkpointed:
        saved = await read(lambda tx: read_large(tx, "checkpoint", node.id))
        attempt.context.checkpoint = OPEN.load(saved or "null")
    return named
