"""Server-sent events for an application's own progress bar."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

from .._base.errors import InvalidState, NotFound, StoreUnavailable
from .._base.snapshot import Snapshot
from .._client.handle import Handle

# Servers wait for open responses before they shut down, so this is how long one may delay that.
_LIFETIME = 3.0
_BETWEEN_EVENTS = 0.1

_RECONNECT_MS = 100
_RECONNECT_AFTER_THE_END_MS = 5000  # for a page that does not close its EventSource

_FIELDS = ("status", "total", "pending", "running", "completed", "failed", "cancelled", "progress")


def progress_events(handle: Handle[Any]) -> AsyncIterator[bytes]:
    """The body of a `text/event-stream` response: the work's state now, and as it changes.

    Each event's data is JSON with `status`, `total`, the five counts, `progress`, and `final`,
    which is true once the work has ended or stopped. The stream ends then, or after a few
    seconds, or if the work is deleted. A browser's `EventSource` reconnects by itself.
    """
    # Checked here, since an error from the stream would come after a status of 200.
    if not isinstance(handle, Handle):
        raise TypeError(
            f"progress_events() takes a handle, not {type(handle).__name__}: "
            "write progress_events(await runtime.get(id))"
        )
    return _events(handle)


async def _events(handle: Handle[Any]) -> AsyncIterator[bytes]:
    clock, changes = asyncio.get_running_loop().time, handle.watch()
    deadline, last = clock() + _LIFETIME, None
    # Whatever ends the stream, the application decides what to answer when the browser is back.
    with contextlib.suppress(TimeoutError, NotFound, InvalidState, StoreUnavailable):
        snapshot = await anext(changes)
        while True:
            if (event := _event(snapshot)) != last:
                yield (last := event)
            if snapshot.status.is_final:
                return
            async with asyncio.timeout_at(deadline):
                await asyncio.sleep(_BETWEEN_EVENTS)
                snapshot = await anext(changes)


def _event(snapshot: Snapshot) -> bytes:
    is_final = snapshot.status.is_final
    data = json.dumps({name: getattr(snapshot, name) for name in _FIELDS} | {"final": is_final})
    retry = _RECONNECT_AFTER_THE_END_MS if is_final else _RECONNECT_MS
    return f"retry: {retry}\ndata: {data}\n\n".encode()
