"""What a worker does besides jobs. A chore is one pass, and returns the seconds to the next."""

from __future__ import annotations

import os
import socket
import time
from datetime import UTC, datetime
from functools import partial
from logging import WARNING
from typing import TYPE_CHECKING

from .._base import log
from .._base.time import SECOND, micros
from .._operations import workers
from .._operations.claim import wanted_lines
from .._operations.erase import prunable, prune
from .._operations.survey import Survey, next_wake, survey
from .._stores.base import Tx
from .._stores.presence import BEAT, Presence
from .._worker.worker import Worker

if TYPE_CHECKING:
    from .session import Session

_REVIEW_INTERVAL = 0.5
_REVIEW_COST_PER_JOB = 0.0005


class Chores:
    def __init__(self, session: Session, worker: Worker, presence: Presence) -> None:
        self._session, self._worker, self._presence = session, worker, presence
        self._store = session.store
        self._started_at = datetime.now(UTC)
        self._registered: workers.Profile | None = None
        self._missed_since: dict[int, float] = {}
        self._next_review = 0.0

    async def poll(self) -> float:
        """Behind the hints, which can be lost."""

        async def look(tx: Tx) -> tuple[Survey, int]:
            return await survey(tx), tx.now

        worker = self._worker
        found, now = await self._store.read(look)
        wake_at = next_wake(found)
        # A timer that is due before the next poll needs a shift, which sets the worker's own.
        soon = now if self._store.clock else now + micros(2 * self._store.poll_interval)
        if wanted_lines(worker.abilities, worker.demand(), found.ready) or (
            wake_at is not None and wake_at <= soon
        ):
            worker.look_for_work()
        if time.monotonic() >= self._next_review:
            pause = _REVIEW_INTERVAL + _REVIEW_COST_PER_JOB * len(worker.attempts)
            self._next_review = time.monotonic() + pause
            worker.check_claims()
        return self._store.poll_interval

    async def register(self, *, again: bool = False) -> None:
        """Tell others what this worker can run, which changes as modules are imported."""
        worker, known = self._worker, self._registered
        schedules = tuple(self._session.runtime._schedules)
        if (
            again
            or not known
            or (len(known.jobs), known.schedules) != (len(worker.abilities.jobs), schedules)
        ):
            queues = worker.abilities.queues
            profile = workers.Profile(
                socket.gethostname(),
                os.getpid(),
                self._started_at,
                self._session.settings.concurrency,
                None if queues is None else tuple(queues),
                tuple(worker.abilities.jobs),
                schedules,
            )
            holds_lock = self._presence.holds_lock
            await self._session.write(partial(workers.register, worker.id, profile, holds_lock))
            self._registered = profile

    async def rescue(self) -> float:
        began = time.monotonic()
        before, self._missed_since = self._missed_since, {}  # a pass that fails starts them anew
        roll_call = partial(workers.roll_call, self._store, self._worker.id)
        is_listed, absent = await self._store.read(roll_call)
        await self.register(again=not is_listed)
        self._missed_since = {other: before.get(other, time.monotonic()) for other in absent}
        for other, confirmation in absent.items():
            if not confirmation or began - self._missed_since[other] >= confirmation:
                await self._rescue_from(other)
        if self._presence.error is not None:
            raise self._presence.error
        return BEAT / 2 if absent else BEAT

    async def record_activity(self) -> float:
        worker = self._worker
        completed, failed = worker.completed, worker.failed
        if completed or failed:
            worker.completed = worker.failed = 0
            await self._session.write(
                partial(workers.record_activity, worker.id, completed, failed)
            )
        return 1.0

    async def prune(self) -> float:
        keep = self._session.settings.keep
        if keep is not None:
            for status in ("completed", "cancelled"):
                await self._prune(status, micros(keep))
        await self._session.write(workers.prune_activity)
        return 60.0 if keep is None else min(60.0, max(0.25, keep / 4))

    async def _prune(self, status: str, keep: int) -> None:
        after: int | None = 0
        while after is not None:
            # A second's grace lets whoever awaits a result read it, however short `keep` is.
            look = partial(prunable, status, max(keep, SECOND), after)
            ids, cutoff, after = await self._store.read(look)
            if ids:
                await self._session.write(partial(prune, ids, status, cutoff))

    async def _rescue_from(self, other: int) -> None:
        while reports := await self._store.read(partial(workers.claims_of, self._store, other)):
            roots = {report.root for report in reports}
            if count := await self._session.write(partial(workers.rescue, reports), roots):
                log.event(WARNING, "jobs_rescued", worker=f"{other:x}", jobs=count)
        if reports is not None:
            # Last, so that a rescue that fails halfway is finished by the next pass.
            await self._session.write(partial(workers.deregister, other))
            self._store.forget(other)
