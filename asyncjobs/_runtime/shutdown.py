"""Leaving the block: finishing, interrupting and putting back, each within its time."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial
from logging import ERROR, WARNING
from typing import TYPE_CHECKING

import anyio

from .._base import log
from .._base.errors import NotFound, StoreError
from .._base.snapshot import Status
from .._base.time import SECOND
from .._client.lookup import newest_first
from .._operations import steering
from .._operations.exchange import hand_in
from .._queries.backlog import has_work
from .._queries.selection import Selection
from .._queries.survey import survey
from .._rules.ids import Ref, parse_public_id
from .._stores.base import Tx
from .._worker.attempt import ids_of
from .._worker.worker import Worker

if TYPE_CHECKING:
    from .session import Session

_UNFINISHED = Selection([Status.pending, Status.running, Status.stopping, Status.stopped])
_WINDING_DOWN = Selection([Status.running, Status.cancelling])
_LAST_WRITE = 0.5  # even with no time left, outcomes that are known deserve a try


class Shutdown:
    def __init__(self, session: Session) -> None:
        self._session, self._client, self._settings = session, session.client, session.settings
        self.asked = asyncio.Event()
        self._patience, self._draining = anyio.CancelScope(), anyio.CancelScope()
        self._drained: asyncio.Future[None] | None = None
        self._is_hurried = False

    def ask(self, *, drain: bool) -> asyncio.Future[None] | None:
        """Begin to leave. If that starts with draining, the future tells when it is over."""
        session = self._session
        if drain and session.worker is not None and not self._client.store.is_durable:
            self._drained = self._client.loop.create_future()
        self.asked.set()
        return self._drained

    def hurry(self) -> None:
        """Stop waiting for jobs, and interrupt them now."""
        self._is_hurried = True
        self._patience.cancel()
        self.skip_drain()

    def skip_drain(self) -> None:
        self._draining.cancel()

    async def run(self) -> None:
        session, worker = self._session, self._session.worker
        if self._drained is not None:
            with self._draining:
                await session.drain()
            self._drained.set_result(None)
        if not self._client.store.is_durable:
            await self._cancel_the_rest()
        if worker is None:
            await self._flush(anyio.current_time() + self._settings.cancel_timeout)
            return

        async def finish() -> None:
            if not self._client.store.is_durable:
                await self._run_callbacks(worker)
            worker.stop_taking_work()
            await _until_idle(worker)

        await self._patiently(finish, self._settings.shutdown_timeout)
        deadline = anyio.current_time() + self._settings.cancel_timeout
        with anyio.move_on_after(self._interrupt_all(worker)):
            await _until_idle(worker)
        await self._flush(deadline)

    async def abort(self, worker: Worker) -> None:
        """Put jobs back without the writer, which is gone when all tasks have been cancelled."""
        with anyio.move_on_after(self._interrupt_all(worker), shield=True):
            # A task that was cancelled before its first step never reports.
            while any(attempt.is_alive for attempt in (*worker.attempts.values(), *worker.lost)):
                await asyncio.sleep(0.001)
        kept = ids_of(attempt for attempt in worker.attempts.values() if attempt.is_alive)
        store = self._client.store
        with anyio.move_on_after(_LAST_WRITE * 4, shield=True), contextlib.suppress(StoreError):
            await store.write(partial(hand_in, worker.id, worker.reports[:], kept))
            return
        _log_unstored()

    def _interrupt_all(self, worker: Worker) -> float:
        """Returns how long to wait for the jobs, which leaves some time to store their outcomes."""
        grace = self._settings.cancel_timeout
        worker.stop_taking_work()
        for attempt in (*worker.attempts.values(), *worker.lost):
            attempt.interrupt("shutdown", 0.8 * grace)
        return max(0.9 * grace, 0.02)

    async def _patiently(self, action: Callable[[], Awaitable[None]], limit: float | None) -> None:
        if not self._is_hurried:
            with anyio.move_on_after(limit) as self._patience:
                await action()

    async def _cancel_the_rest(self) -> None:
        """Memory has nowhere to leave work."""
        async for plan in newest_first(self._client, _UNFINISHED, None):
            log.event(
                WARNING, "work_discarded", plan=plan.name, id=plan.id, status=plan.status.value
            )
            id, token = parse_public_id(plan.id) or (0, 0)
            with contextlib.suppress(NotFound):
                await self._client.write(partial(steering.cancel, Ref(id, token, id), True))

    async def _run_callbacks(self, worker: Worker) -> None:
        """Those of what was cancelled, which may be in a paused queue or have to wait a little."""
        session = self._session
        for queue in (await self._client.read(survey)).paused:
            await self._client.write(partial(steering.set_paused, queue, False))
        while True:
            await session.drain()
            wait = await self._client.read(partial(_seconds_to_more_work, worker))
            if wait is None or anyio.current_time() + wait > self._patience.deadline:
                break
            await asyncio.sleep(wait)
        async for plan in newest_first(self._client, _WINDING_DOWN, None):
            log.event(WARNING, "callbacks_discarded", plan=plan.name, id=plan.id)

    async def _flush(self, deadline: float) -> None:
        with anyio.move_on_after(max(deadline - anyio.current_time(), _LAST_WRITE)):
            while self._client.has_unwritten:
                await asyncio.sleep(0.001)
            return
        _log_unstored()


async def _seconds_to_more_work(worker: Worker, tx: Tx) -> float | None:
    if await has_work(worker.claimant.can_run, tx.time_passes, tx):
        return 0  # a timer has fired since the drain
    due = (await survey(tx)).next_timer
    return None if due is None or not tx.time_passes else (due - tx.now) / SECOND


def _log_unstored() -> None:
    log.event(ERROR, "outcomes_not_stored", consequence="their jobs will run again")


async def _until_idle(worker: Worker) -> None:
    idle = asyncio.Event()
    worker.on_idle = idle.set
    while worker.attempts or worker.lost:
        await idle.wait()
        idle.clear()
