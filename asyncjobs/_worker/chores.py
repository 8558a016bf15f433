"""What a worker does besides jobs. A chore is one pass, and returns the seconds to the next."""

import os
import socket
import time
from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial
from logging import WARNING

from .._base import log
from .._base.time import SECOND, micros
from .._operations import counts, trends, workers
from .._operations.deadlocks import ask_to_check, awaited_gates
from .._operations.demand import Room
from .._operations.erase import prunable, prune
from .._plans.job import known_jobs
from .._queries.survey import Survey, survey
from .._queries.workers import Profile, profiles, roll_call
from .._rules.tree import CHUNK
from .._stores.base import Tx
from .._stores.presence import BEAT, Presence
from .worker import Worker

_REVIEW_INTERVAL, _IDLE_REVIEW_INTERVAL = 0.5, 2.0
_REVIEW_COST_PER_JOB = 0.0005
_PROFILES_INTERVAL = 10.0


class Chores:
    def __init__(self, worker: Worker, presence: Presence, schedules: Collection[str]) -> None:
        self._worker, self._presence, self._schedules = worker, presence, schedules
        self._client, self._store = worker.client, worker.client.store
        self._started_at = datetime.now(UTC)
        self._registered: Profile | None = None
        self._missed_since: dict[int, float] = {}
        self._peers: set[int] = set()
        self._reviewed_at = self._profiles_read_at = time.monotonic()

    async def poll(self) -> float:
        """Behind the hints, which can be lost."""

        async def look(tx: Tx) -> tuple[Survey, int]:
            return await survey(tx), tx.now

        worker = self._worker
        found, now = await self._store.read(look)
        room = Room(worker.claimant, worker.demand(), found)
        # A timer that is due before the next poll needs an exchange, which sets the worker's own.
        soon = now if self._store.clock else now + micros(2 * self._store.poll_interval)
        if (
            any(room.for_line(line) > 0 for line in found.heads)
            or worker.claimant.unserved(found)
            or found.has_post
            or (found.next_wake is not None and found.next_wake <= soon)
        ):
            worker.look_for_work()
        pause = _REVIEW_INTERVAL + _REVIEW_COST_PER_JOB * len(worker.attempts)
        if time.monotonic() >= self._reviewed_at + (
            pause if worker.attempts else _IDLE_REVIEW_INTERVAL
        ):
            self._reviewed_at = time.monotonic()
            worker.check_claims(even_if_idle=True)
        return self._store.poll_interval

    async def register(self, *, again: bool = False) -> None:
        """Tell others what this worker can run, which changes as modules are imported."""
        settings, known, schedules = self._worker.settings, self._registered, tuple(self._schedules)
        if again or not known or (len(known.jobs), known.schedules) != (len(known_jobs), schedules):
            profile = Profile(
                socket.gethostname(),
                os.getpid(),
                self._started_at,
                settings.concurrency,
                None if settings.queues is None else tuple(settings.queues),
                frozenset(known_jobs),
                schedules,
            )
            holds_lock = self._presence.holds_lock
            await self._client.write(
                partial(workers.register, self._worker.id, profile, holds_lock)
            )
            self._registered = profile

    async def meet_peers(self) -> dict[int, float]:
        """Learn what the living workers can run. Returns those that look dead."""
        me = self._worker.id
        listed, absent = await self._store.read(partial(roll_call, self._store, me))
        await self.register(again=me not in listed)
        peers = listed - {me, *absent}
        is_stale = peers and time.monotonic() > self._profiles_read_at + _PROFILES_INTERVAL
        if peers != self._peers or is_stale:
            found = await self._store.read(partial(profiles, peers))
            self._worker.claimant.peers = list(found.values())
            self._peers, self._profiles_read_at = peers, time.monotonic()
        return absent

    async def rescue(self) -> float:
        began = time.monotonic()
        before, self._missed_since = self._missed_since, {}  # a pass that fails starts them anew
        absent = await self.meet_peers()
        now = time.monotonic()
        self._missed_since = since = {other: before.get(other, now) for other in absent}
        if dead := [id for id, wait in absent.items() if not wait or began - since[id] >= wait]:
            await self._rescue_from(dead)
        if self._presence.error is not None:
            raise self._presence.error
        return BEAT / 2 if absent else BEAT

    async def find_deadlocks(self) -> float:
        """Among jobs that await other work. Nested limits are checked as they form."""
        roots = self._worker.lending.report_long_waits()
        if roots and (gates := await self._client.browse(partial(awaited_gates, roots))):
            await self._client.write(partial(ask_to_check, gates))
        return 0.5

    async def record_activity(self) -> float:
        if sample := self._worker.sampler.take():
            await self._client.write(partial(trends.record, self._worker.id, sample))
        return 1.0

    async def prune(self) -> float:
        keep = self._worker.settings.keep
        if keep is not None:
            for status in ("completed", "cancelled"):
                await self._prune(status, micros(keep))
        await self._client.write(trends.prune)
        while await self._client.write(counts.fold) > CHUNK:
            pass
        return 60.0 if keep is None else min(60.0, max(0.25, keep / 4))

    async def _prune(self, status: str, keep: int) -> None:
        after: int | None = 0
        while after is not None:
            # A second's grace lets whoever awaits a result read it, however short `keep` is.
            look = partial(prunable, status, max(keep, SECOND), after)
            ids, cutoff, after = await self._store.read(look)
            if ids:
                await self._client.write(partial(prune, ids, status, cutoff))

    async def _rescue_from(self, dead: list[int]) -> None:
        """From all at once, as each write waits its turn and a machine takes many down with it."""
        absent, held = await self._store.read(partial(workers.stalled, self._store, dead))
        count = 0
        for start in range(0, len(held), CHUNK):
            reports = [report for _, report in held[start : start + CHUNK]]
            roots = {report.root for report in reports}
            count += await self._client.write(partial(workers.rescue, reports), roots)
        if count:
            log.event(
                WARNING, "jobs_rescued", worker=",".join(f"{id:x}" for id in absent), jobs=count
            )
        if absent:  # the others have come back to life
            # Last, so that a rescue that fails halfway is finished by the next pass.
            await self._client.write(partial(workers.deregister, list(absent)))
            for worker in absent:
                self._store.forget(worker)
