"""A dispatch on the caller's own thread. A change of thread costs as much as SQLite's commit."""

from collections.abc import Sequence

from .._base.errors import StoreUnavailable
from .._operations.dispatch import Dispatch, dispatch
from .._rules.ids import Ref
from .._stores.base import News, Tx
from .client import Client
from .sources import run_reading_here


def store_blocking(client: Client, items: Sequence[Dispatch]) -> list[tuple[Ref, bool]]:
    """Whatever meets other writes goes to the writer, which makes one commit of them all."""

    async def alone(tx: Tx) -> tuple[list[tuple[Ref, bool]], News]:
        return await dispatch(items, tx), tx.news

    async def with_the_others() -> list[tuple[Ref, bool]]:
        return await client.dispatch_writer.dispatch(items)

    is_alone = client.writer.worker is None and not client.writer.has_unwritten
    try:
        written = client.store.write_here(alone) if is_alone else None
    except StoreUnavailable:  # the writer waits that out
        written = None
    if written is None:
        return run_reading_here(with_the_others(), client.loop)
    client.committed_elsewhere(written[1])
    return written[0]
