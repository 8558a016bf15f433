"""Leaving the block: finishing, interrupting and putting back, each within its time."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from logging import ERROR, WARNING
from typing import TYPE_CHECKING

import anyio

from .._base import log
from .._base.errors import NotFound
from .._base.snapshot import Status
from .._operations import steering
from .._operations.snapshots import Filter, find
from .._rules.node import Ref, parse_public_id
from .._worker.worker import Worker

if TYPE_CHECKING:
    from .session import Session

_UNFINISHED = Filter([Status.pending, Status.running, Status.stopping, Status.stopped])
_LAST_WRITE = 0.5  # even with no time left, outcomes that are known deserve a try


class Shutdown:
    def __init__(self, session: Session) -> None:
        self._session, self._settings = session, session.settings
        self._patience = anyio.CancelScope()
        self._is_hurried, self._may_drain = False, True

    def hurry(self) -> None:
        """Stop waiting for jobs, and interrupt them now."""
        self._is_hurried = True
        self._patience.cancel()

    def skip_drain(self) -> None:
        self._may_drain = False

    async def run(self, *, drain: bool) -> None:
        session, worker = self._session, self._session.worker
        if not session.store.is_durable:
            if drain and self._may_drain and worker is not None:
                await self._patiently(session.drain, None)
            await self._cancel_the_rest()
        if worker is None:
            await self._flush(anyio.current_time() + self._settings.cancel_timeout)
            return

        async def finish() -> None:
            if not session.store.is_durable:
                await session.drain()  # for `finally_`
            worker.is_taking_work = False
            worker.give_back(lambda _: True)
            await _until_idle(worker)

        await self._patiently(finish, self._settings.shutdown_timeout)
        worker.is_taking_work = False
        worker.give_back(lambda _: True)

        grace = self._settings.cancel_timeout
        deadline = anyio.current_time() + grace
        for attempt in (*worker.attempts.values(), *worker.lost):
            attempt.interrupt("shutdown", 0.8 * grace)
        with anyio.move_on_after(max(0.9 * grace, 0.02)):
            await _until_idle(worker)
        await self._flush(deadline)

    async def _patiently(self, action: Callable[[], Awaitable[None]], limit: float | None) -> None:
        if not self._is_hurried:
            with anyio.move_on_after(limit) as self._patience:
                await action()

    async def _cancel_the_rest(self) -> None:
        """Memory has nowhere to leave work."""
        session, before = self._session, 2**62
        while page := await session.read(partial(find, _UNFINISHED, before, 200)):
            before = page[-1][0]
            for id, plan in page:
                log.event(
                    WARNING, "work_discarded", plan=plan.name, id=plan.id, status=plan.status.value
                )
                ref = Ref(*(parse_public_id(plan.id) or (0, 0)), id)
                with contextlib.suppress(NotFound):
                    await session.write(partial(steering.cancel, ref, True))

    async def _flush(self, deadline: float) -> None:
        writer = self._session.writer
        with anyio.move_on_after(max(deadline - anyio.current_time(), _LAST_WRITE)):
            while writer.has_unwritten:
                await asyncio.sleep(0.001)
            return
        log.event(ERROR, "outcomes_not_stored", consequence="their jobs will run again")


async def _until_idle(worker: Worker) -> None:
    idle = asyncio.Event()
    worker.on_idle = idle.set
    while worker.attempts or worker.lost:
        await idle.wait()
        idle.clear()
