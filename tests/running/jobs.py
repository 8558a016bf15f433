"""Jobs that say in `events` what happens to them, and that wait at `gates`."""

import asyncio
import threading
from collections import defaultdict

import pytest

from asyncjobs import current, job

from ..support.waiting import until

events = []
gates = defaultdict(threading.Event)

one_loop = pytest.mark.parametrize("anyio_backend", ["asyncio"])
one_store = pytest.mark.parametrize("db", ["sqlite"], indirect=True)


async def happens(*names):
    await until(lambda: all(name in events for name in names))


async def forever():
    await asyncio.Event().wait()


@job
async def note(name: str) -> str:
    events.append(name)
    return name


@job
async def wait_at(gate: str) -> str:
    events.append(f"{gate} began")
    try:
        await until(gates[gate].is_set)
    except asyncio.CancelledError:
        await asyncio.sleep(0.001)
        events.append(f"{gate} cancelled")
        raise
    events.append(f"{gate} ended")
    return gate


@job
def block_at(gate: str) -> str:
    events.append(f"{gate} began")
    gates[gate].wait()
    events.append(f"{gate} ended")
    return gate


@job
async def tidy() -> None:
    await asyncio.sleep(0.001)
    events.append(f"tidied after {current().outcome.status}")


async def fence(runtime):
    """Returns when the worker has had every chance to start what it wrongly might."""
    for _ in range(3):
        await runtime.resume("unused")
        await asyncio.sleep(0.005)
