"""One plan as a bounded tree, for the dashboard and the command line."""

from functools import partial
from typing import Any

from .._operations import outline as operation
from .._operations.outline import Branch, Outline
from .handle import Handle

__all__ = ["Branch", "Outline", "outline"]


async def outline(handle: Handle[Any], *, start: int = 0, limit: int = 50) -> Outline:
    """The plan with `limit` members from `start` on, and a few of theirs, at one moment."""
    return await handle._read(partial(operation.outline, handle._ref, start, limit))
