"""Server-sent events for an application's own pages: progress, and output."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator
from typing import Any

import msgspec

from .._base.errors import InvalidState, NotFound, StoreUnavailable
from .._base.snapshot import Snapshot
from .._base.text import whole_number
from .._client.handle import Handle

# Servers wait for open responses before they shut down, so this is how long one may delay that.
_LIFETIME = 3.0
_BETWEEN_EVENTS = 0.1

_RECONNECT_MS = 100
_RECONNECT_AFTER_THE_END_MS = 5000  # for a page that does not close its EventSource

# Whatever ends a stream, the application decides what to answer when the browser is back.
_INTERRUPTIONS = TimeoutError, NotFound, InvalidState, StoreUnavailable

_FIELDS = ("status", "total", "pending", "running", "completed", "failed", "cancelled", "progress")


def progress_events(handle: Handle[Any]) -> AsyncIterator[bytes]:
    """The body of a `text/event-stream` response: the work's state now, and as it changes.

    Each event's data is JSON with `status`, `total`, the five counts, `progress`, and `final`,
    which is true once the work has ended or stopped. The stream ends then, or after a few
    seconds, or if the work is deleted. A browser's `EventSource` reconnects by itself.
    """
    _require_handle(handle, "progress_events")
    return _progress(handle)


def output_events(handle: Handle[Any], after: int | str | None = None) -> AsyncIterator[bytes]:
    """The body of a `text/event-stream` response: what the plan's jobs emit, in order.

    Each event's data is an entry as JSON, with `position`, `id`, `attempt` and `value`. Give the
    request's `Last-Event-ID` header as `after`, and a browser that reconnects misses and repeats
    nothing. An event of the type `end`, with the plan's `status`, follows the last entry.
    """
    _require_handle(handle, "output_events")
    if isinstance(after, str):  # any client can send any header
        is_position = after.isascii() and after.isdigit() and len(after) < 10
        after = int(after) if is_position else None
    return _output(handle, 0 if after is None else whole_number(after, "after", least=0))


def _require_handle(handle: object, function: str) -> None:
    """Checked at the call, since an error from the stream would come after a status of 200."""
    if not isinstance(handle, Handle):
        raise TypeError(
            f"{function}() takes a handle, not {type(handle).__name__}: "
            f"write {function}(await runtime.get(id))"
        )


async def _output(handle: Handle[Any], after: int) -> AsyncIterator[bytes]:
    clock, entries = asyncio.get_running_loop().time, handle.output(after)
    deadline = clock() + _LIFETIME
    yield f"retry: {_RECONNECT_MS}\n\n".encode()
    with contextlib.suppress(*_INTERRUPTIONS):
        while clock() < deadline:
            async with asyncio.timeout_at(deadline):
                entry = await anext(entries, None)
            if entry is None:
                data = json.dumps({"status": (await handle.snapshot()).status})
                yield f"retry: {_RECONNECT_AFTER_THE_END_MS}\nevent: end\ndata: {data}\n\n".encode()
                return
            yield b"id: %d\ndata: %s\n\n" % (entry.position, msgspec.json.encode(entry))


async def _progress(handle: Handle[Any]) -> AsyncIterator[bytes]:
    clock, changes = asyncio.get_running_loop().time, handle.watch()
    deadline, last = clock() + _LIFETIME, None
    with contextlib.suppress(*_INTERRUPTIONS):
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
