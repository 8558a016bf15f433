"""Waiting for events. A wait that misses its deadline fails, and shows the state that it saw."""

import asyncio
import contextlib
import inspect
import os
import pprint

DEADLINE = float(os.environ.get("TEST_DEADLINE", "20"))
"""Seconds. Set the variable higher under a debugger, or lower while a test is known to fail."""


@contextlib.asynccontextmanager
async def deadline(describe, within=None):
    """Bound a block. `describe` is a function, sync or async, that says what there is instead."""
    try:
        async with asyncio.timeout(within or DEADLINE) as timeout:
            yield
    except TimeoutError:
        if not timeout.expired():
            raise
        seen = await asyncio.wait_for(_call(describe), 5)
        raise AssertionError(f"still waiting after {within or DEADLINE:g} s: {seen}") from None


async def until(condition, within=None):
    """Return the first true value of a function, sync or async, for what offers no event."""
    value = "no answer"
    async with deadline(lambda: f"{value!r} from\n{_explained(condition)}", within):
        while not (value := await _call(condition)):
            await asyncio.sleep(0.005)
    return value


async def reaches(handle, **fields):
    """The first snapshot that has these values. It fails if the work ends without one."""
    snapshot = None
    async with deadline(lambda: f"for {fields}, and it is {snapshot}"):
        async for snapshot in handle.watch():
            if all(getattr(snapshot, name) == value for name, value in fields.items()):
                return snapshot
    raise AssertionError(f"it never had {fields}, and ended as {snapshot}")


async def ended(handle):
    """`await handle.wait()`, with the deadline."""
    async with deadline(handle.snapshot):
        return await handle.wait()


async def result(handle):
    """`await handle`, with the deadline."""
    async with deadline(handle.snapshot):
        return await handle


async def listed(iterator):
    return [each async for each in iterator]


def counts(snapshot):
    """The counts that are not 0, having checked that they add up."""
    names = "pending", "running", "completed", "failed", "cancelled"
    found = {name: getattr(snapshot, name) for name in names}
    assert sum(found.values()) == snapshot.total and min(found.values()) >= 0, snapshot
    return {name: count for name, count in found.items() if count}


async def _call(function):
    value = function()
    return await value if inspect.isawaitable(value) else value


def _explained(condition):
    """Its source, and the data that it refers to."""
    if not inspect.isfunction(condition):
        return repr(condition)
    used = inspect.getclosurevars(condition)
    data = {
        name: value
        for name, value in (used.globals | used.nonlocals).items()
        if not callable(value) and not inspect.ismodule(value)
    }
    return f"{inspect.getsource(condition)}with {pprint.pformat(data)[:5000]}"
