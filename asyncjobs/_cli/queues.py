"""`pause` and `resume`."""

from collections.abc import Collection, Iterable

from .._runtime.runtime import Runtime
from .database import with_client
from .output import say
from .parameters import comma_separated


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
