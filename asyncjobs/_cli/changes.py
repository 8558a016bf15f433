"""The commands that change one thing: the schema, a plan or a queue."""

from collections.abc import Awaitable, Callable, Collection, Iterable
from typing import Any

from .._admin.bulk import finish_postponed
from .._admin.internals import store_name
from .._client.handle import Handle
from .._runtime.runtime import Runtime
from .database import with_client
from .errors import CommandError
from .output import say
from .parameters import comma_separated


def setup(db: str | None) -> None:
    async def report(runtime: Runtime) -> None:
        say(f"{store_name(runtime)} is ready.", "green")

    with_client(db, report, create=True)


def cancel(db: str | None, id: str, interrupt: bool) -> None:
    async def act(handle: Handle[Any], title: str) -> str:
        will_end_cancelled = await handle.cancel(interrupt)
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


def pause(db: str | None, typed: str) -> None:
    async def act(runtime: Runtime) -> None:
        in_use = (await runtime.stats()).queues
        for queue in _queues_meant(typed, in_use):
            await runtime.pause(queue)
            note = "" if queue in in_use else " No job is waiting in it at present."
            say(f"Paused the queue {queue}.{note}")

    with_client(db, act)


def resume(db: str | None, typed: str) -> None:
    async def act(runtime: Runtime) -> None:
        paused = [name for name, each in (await runtime.stats()).queues.items() if each.paused]
        for queue in _queues_meant(typed, paused):
            await runtime.resume(queue)
            if queue in paused:
                say(f"Resumed the queue {queue}.")
            else:
                say(f"The queue {queue} was not paused. Paused: {', '.join(paused) or 'none'}.")

    with_client(db, act)


def _queues_meant(typed: str, known: Collection[str]) -> Iterable[str]:
    """A list, as `work --queue` takes it, unless a queue has that very name."""
    return [typed] if typed in known else comma_separated([typed]) or ()


def _steer(db: str | None, id: str, act: Callable[[Handle[Any], str], Awaitable[str]]) -> None:
    async def find_and_act(runtime: Runtime) -> None:
        handle = await runtime.get(id)
        say(await act(handle, f"{(await handle.snapshot()).name} ({handle.id})"))
        await finish_postponed(runtime)

    with_client(db, find_and_act)
