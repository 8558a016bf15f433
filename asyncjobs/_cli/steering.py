"""The commands that change one plan."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from .._admin.bulk import finish_postponed
from .._admin.durations import parse_start
from .._admin.filters import by_id_or_key
from .._admin.internals import client_of, ref_of, store_address
from .._admin.signals import send_typed
from .._client.handle import Handle
from .._queries.actions import cancelled_with
from .._queries.snapshots import locate
from .._queries.waits import link_to
from .._runtime.runtime import Runtime
from .application import load_runtime
from .database import with_client
from .errors import CommandError
from .output import local_time, say


def cancel(db: str | None, id: str, interrupt: bool) -> None:
    async def act(handle: Handle[Any], title: str) -> str:
        node = await client_of(handle).read(partial(locate, ref_of(handle)))
        will_end_cancelled = await handle.cancel(interrupt)
        if will_end_cancelled and (whole := link_to(cancelled_with(node))).id != handle.id:
            title += f", and with it all of {whole.name} ({whole.id})"
        status = (await handle.snapshot()).status
        if status == "cancelled":
            return f"Cancelled {title}."
        if will_end_cancelled or (status == "cancelling" and not interrupt):
            return f"Cancelling {title}."
        raise CommandError(f"it is too late to cancel {title}: its outcome is set ({status})")

    _steer(db, id, act)


def stop(db: str | None, id: str) -> None:
    async def act(handle: Handle[Any], title: str) -> str:
        is_held = await handle.stop()
        status = (await handle.snapshot()).status
        if not is_held:
            raise CommandError(f"it is too late to stop {title}: it is {status}")
        return f"Stopped {title}." if status == "stopped" else f"Stopping {title}."

    _steer(db, id, act)


def restart(db: str | None, id: str) -> None:
    async def act(handle: Handle[Any], title: str) -> str:
        await handle.restart()
        return f"Restarted {title}."

    _steer(db, id, act)


def delete(db: str | None, id: str, force: bool) -> None:
    async def act(handle: Handle[Any], title: str) -> str:
        await handle.delete(force)
        return f"Deleted {title}."

    _steer(db, id, act)


def update(
    db: str | None, id: str, at: str | None, priority: int | None, queue: str | None
) -> None:
    if at is None and priority is None and queue is None:
        raise CommandError("say what to change, with --at, --priority or --queue")
    start = None if at is None else parse_start(at)

    async def act(handle: Handle[Any], title: str) -> str:
        await handle.update(start, priority, queue)
        return f"Updated {title}{f', to start at {local_time(start)}' if start else ''}."

    _steer(db, id, act)


def send(
    db: str | None, id: str, name: str, value: str | None, key: str | None, app: str | None
) -> None:
    if app is not None:  # which also defines its signals
        own = store_address(load_runtime(app))
        db = db or own

    async def act(handle: Handle[Any], title: str) -> str:
        await send_typed(handle, name, value, key)
        return f"Sent {name} to {title}."

    _steer(db, id, act)


def _steer(db: str | None, id: str, act: Callable[[Handle[Any], str], Awaitable[str]]) -> None:
    async def find_and_act(runtime: Runtime) -> None:
        handle = await by_id_or_key(runtime, id)
        say(await act(handle, f"{(await handle.snapshot()).name} ({handle.id})"))
        await finish_postponed(runtime)

    with_client(db, find_and_act)
