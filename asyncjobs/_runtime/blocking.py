"""`dispatch_sync`: dispatching from code that has no event loop."""

from __future__ import annotations

import asyncio
import copy
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from anyio.from_thread import start_blocking_portal

from .._base.errors import InvalidState
from .._client.dispatcher import Access
from .._client.sources import run_reading_here
from .._plans.plan import Plan

if TYPE_CHECKING:
    from .runtime import Runtime


def dispatch_sync(runtime: Runtime, plan: Plan[Any], key: str | None) -> str:
    if asyncio._get_running_loop() is not None:
        raise InvalidState("this would block the event loop: write `await runtime.dispatch(plan)`")
    client = runtime._access.started
    if client and runtime._pid != os.getpid():
        raise InvalidState(
            "this process was forked from one in which the runtime is started, and cannot use its "
            'connections: fork first, or use the "spawn" start method'
        )
    if client and client.is_open and client.loop.is_running():  # an idle one would never answer
        return run_reading_here(runtime.dispatch(plan, key=key), client.loop).id
    with start_blocking_portal() as portal:
        loop = portal.call(asyncio.get_running_loop)
        return run_reading_here(_dispatch_alone(runtime, plan, key), loop)


async def _dispatch_alone(runtime: Runtime, plan: Plan[Any], key: str | None) -> str:
    if not runtime._access.dispatcher.needs_store:
        return (await runtime.dispatch(plan, key=key)).id
    if runtime._name == ":memory:":
        raise InvalidState("work in memory is lost unless the runtime is started: start it first")
    visitor = copy.copy(runtime)
    visitor._settings, visitor._session = replace(runtime._settings, work=False), None
    visitor._access = Access()
    async with visitor:
        return (await visitor.dispatch(plan, key=key)).id
