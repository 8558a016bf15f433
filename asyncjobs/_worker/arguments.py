"""What a job needs that did not come with its claim."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.errors import InvalidArguments
from .._client.results import rebuild
from .._queries.rows import read_large
from .._rules.kinds.job import job_state
from .._values.codec import OPEN, Unfit

if TYPE_CHECKING:
    from .attempt import Attempt


async def fetch_arguments(attempt: Attempt) -> dict[str, Any]:
    """Its arguments by name, large ones and `PREVIOUS` included. This also loads its checkpoint."""
    node, signature, worker = attempt.node, attempt.job.signature, attempt.worker
    if worker.lost and attempt not in worker.lost:
        await _outwait_earlier(attempt)
    read = worker.read
    stored = node.args or await read(partial(read_large, "args", node.id, node.token))
    named = signature.load(stored or "{}")
    for name in node.spec.previous:
        previous = attempt.claims.inputs.get(node.state.input or 0)
        try:
            named[name] = await rebuild(previous, read, signature.codec(name))
        except Unfit as error:
            problem = f"PREVIOUS does not fit the parameter {name!r}: {error}"
            raise InvalidArguments(f"{node.name}: {problem}") from None
    if job_state(node).has_checkpoint:
        saved = await read(partial(read_large, "checkpoint", node.id, node.token))
        attempt.context.checkpoint = OPEN.load(saved or "null")
    return named


async def _outwait_earlier(attempt: Attempt) -> None:
    """An attempt at the same job that has lost its claim must end first."""
    lost, token = attempt.worker.lost, attempt.node.token
    if earlier := [each.task for each in lost if each.task and each.node.token == token]:
        await asyncio.wait(earlier)
