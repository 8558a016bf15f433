"""One plan as a bounded tree, for the dashboard and the command line."""

from dataclasses import replace
from functools import partial
from typing import Any

from .._client.handle import Handle
from .._queries import outline as query
from .._queries.outline import Branch, Outline
from .internals import client_of, ref_of

__all__ = ["Branch", "Outline", "outline"]


async def outline(handle: Handle[Any], *, start: int = 0, limit: int = 50) -> Outline:
    """The plan with `limit` members from `start` on, and a few of theirs, at one moment."""
    client = client_of(handle)
    found = await client.browse(partial(query.outline, ref_of(handle), start, limit))
    return replace(found, snapshot=await client.with_large_args(found.snapshot))
