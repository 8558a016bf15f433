"""One plan as a bounded tree, for the dashboard and the command line."""

from dataclasses import replace
from functools import partial
from typing import Any

from .._client.handle import Handle
from .._queries import outline as query
from .._queries.outline import Branch, Outline, Paging
from .internals import client_of, ref_of

__all__ = ["Branch", "Outline", "outline"]


async def outline(handle: Handle[Any], **paging: Any) -> Outline:
    """The plan at one moment, with as much of it as these fields of `Paging` say."""
    client = client_of(handle)
    found = await client.browse(
        partial(query.outline, client.store, ref_of(handle), Paging(**paging))
    )
    return replace(found, snapshot=await client.with_large_args(found.snapshot))
