"""`dispatch_sync`: dispatching from code that has no event loop."""

from __future__ import annotations

import asyncio
import copy
import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._base.errors import InvalidState
from .._plans.plan import Plan

if TYPE_CHECKING:
    from .runtime import Runtime


def dispatch_sync(runtime: Runtime, plan: Plan[Any], key: str | None) -> str:
    if asyncio._get_running_loop() is not None:
        raise InvalidState("this would block the event loop: write `await runtime.dispatch(plan)`")
    session = runtime._session
    if session and runtime._pid != os.getpid():
        raise InvalidState(
            "this process was forked from one in which the runtime is started, and cannot use its "
            'connections: fork first, or use the "spawn" start method'
        )
    if session and session.is_open and session.loop.is_running():  # an idle one would never answer
        sent = asyncio.run_coroutine_threadsafe(runtime.dispatch(plan, key=key), session.loop)
        return sent.result().id
    # With a factory, the thread's own idle loop stays its current one.
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        return runner.run(_dispatch_alone(runtime, plan, key))


async def _dispatch_alone(runtime: Runtime, plan: Plan[Any], key: str | None) -> str:
    if runtime._recorder is not None and runtime._recorder.takes_all:
        return (await runtime.dispatch(plan, key=key)).id
    if runtime._name == ":memory:":
        raise InvalidState("work in memory is lost unless the runtime is started: start it first")
    visitor = copy.copy(runtime)
    visitor._settings, visitor._session = replace(runtime._settings, work=False), None
    async with visitor:
        return (await visitor.dispatch(plan, key=key)).id
