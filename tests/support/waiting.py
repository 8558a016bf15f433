"""Waiting for events. pytest's timeout bounds every wait."""

import asyncio
import inspect


async def until(condition):
    """Return the first true value of a function, sync or async, for what offers no event."""
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        await asyncio.sleep(0.005)


async def reaches(handle, **fields):
    """The first snapshot that has these values. It fails if the work ends without one."""
    async for snapshot in handle.watch():
        if all(getattr(snapshot, name) == value for name, value in fields.items()):
            return snapshot
    raise AssertionError(f"it never had {fields}, and ended as {snapshot}")


async def listed(iterator):
    return [each async for each in iterator]


def counts(snapshot):
    """The counts that are not 0, having checked that they add up."""
    names = "pending", "running", "completed", "failed", "cancelled"
    found = {name: getattr(snapshot, name) for name in names}
    assert sum(found.values()) == snapshot.total and min(found.values()) >= 0, snapshot
    return {name: count for name, count in found.items() if count}
