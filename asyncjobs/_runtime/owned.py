"""`runtime.run`: work that lasts as long as its caller, unless others can share it."""

import asyncio
import contextlib
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from logging import WARNING
from typing import Any

import anyio

from .._base import log
from .._base.errors import AsyncJobsError
from .._client.dispatcher import Access, Roots
from .._client.handle import Handle
from .._operations import steering
from .._plans.compile import unique_key
from .._plans.plan import Plan, require_plan


async def run[R](access: Access, plan: Plan[R], key: str | None, patience: float) -> R:
    """If the caller is cancelled, this waits for the plan's end for at most `patience`."""
    handle = await begin(access, plan, key, patience)
    try:
        return await handle
    except asyncio.CancelledError:
        if _is_own(plan, key):
            with _winding_down(patience):
                await cancel_and_wait(handle)
        raise


async def begin[R](
    access: Access,
    plan: Plan[R],
    key: str | None,
    patience: float,
    script: str | None = None,
    working_since: datetime | None = None,
) -> Handle[R]:
    """Dispatch the plan, or resume the work that has its key.

    A script's worker starts first, at `working_since`, and may have finished that work by now.
    """
    require_plan(plan, "run()")
    in_flight: list[asyncio.Future[Roots]] = []
    watcher = None if access.started is None else access.started.watcher
    endings_heard = 0 if watcher is None else watcher.endings_heard
    try:
        dispatch = access.dispatcher.dispatch
        handle, is_new = await dispatch(plan, key, script=script, in_flight=in_flight)
    except asyncio.CancelledError:
        if in_flight and _is_own(plan, key):
            with _winding_down(patience):
                [(ref, _)] = await in_flight[0]
                await cancel_and_wait(Handle(access, ref))
        raise
    if is_new and watcher is not None:
        watcher.expect(handle._ref, endings_heard)
    elif key is not None and not await handle._write(partial(steering.resume, handle._ref)):
        finished_at = working_since and (await handle.snapshot()).finished_at
        if not (working_since and finished_at and finished_at > working_since):
            remedy = "to run it anew, delete it or use another key"
            log.event(WARNING, "stored_result_returned", key=key, id=handle.id, remedy=remedy)
    return handle


async def cancel_and_wait(handle: Handle[Any]) -> None:
    await handle.cancel()
    await handle.wait()


def _is_own[R](plan: Plan[R], key: str | None) -> bool:
    """Whether the work is the caller's alone, to be cancelled with it."""
    return key is None and unique_key(plan) is None


@contextlib.contextmanager
def _winding_down(patience: float) -> Iterator[None]:
    with anyio.move_on_after(patience, shield=True), contextlib.suppress(AsyncJobsError):
        yield
