"""`runtime.run`: work that lasts as long as its caller, unless others can share it."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterator
from functools import partial
from logging import WARNING
from typing import TYPE_CHECKING

import anyio

from .._base import log
from .._base.errors import AsyncJobsError
from .._operations import steering
from .._plans.compile import twin_key
from .._plans.plan import Plan, R, require_plan
from . import dispatching
from .handle import Handle

if TYPE_CHECKING:
    from .session import Session


async def run(session: Session, plan: Plan[R], key: str | None) -> R:
    handle = await begin(session, plan, key)
    try:
        return await handle
    except asyncio.CancelledError:
        if _is_own(plan, key):
            with _winding_down(session):
                await handle._cancel_and_wait()
        raise


async def begin(session: Session, plan: Plan[R], key: str | None) -> Handle[R]:
    """Dispatch the plan, or resume the work that has its key."""
    require_plan(plan, "run()")
    in_flight: list[asyncio.Future[dispatching.Stored]] = []
    endings_heard = session.watcher.endings_heard
    try:
        ref, is_new = await dispatching.dispatch_one(session, plan, key, in_flight)
    except asyncio.CancelledError:
        if in_flight and _is_own(plan, key):
            with _winding_down(session):
                [(ref, _)] = await in_flight[0]
                await session.handle(ref)._cancel_and_wait()
        raise
    handle = session.handle(ref)
    if is_new:
        session.watcher.expect(ref, endings_heard)
    elif key is not None and not await handle._write(partial(steering.resume, ref)):
        remedy = "to run it anew, delete it or use another key"
        log.event(WARNING, "stored_result_returned", key=key, id=handle.id, remedy=remedy)
    return handle


def _is_own(plan: Plan[R], key: str | None) -> bool:
    """Whether the work is the caller's alone, to be cancelled with it."""
    return key is None and twin_key(plan) is None


@contextlib.contextmanager
def _winding_down(session: Session) -> Iterator[None]:
    limit = session.settings.cancel_timeout + session.settings.shutdown_timeout
    with anyio.move_on_after(limit, shield=True), contextlib.suppress(AsyncJobsError):
        yield
