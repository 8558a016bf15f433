"""One stay in `async with runtime:`: the open store and every loop, under one task.

That task is the session's own because a task group cannot be entered in one task and left in
another, as some servers do with their lifespans, and would wrap the body's exception.
"""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import math
import time
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any

import anyio

from .._base.errors import InvalidState, StoreError, StoreUnavailable
from .._operations.stats import has_work
from .._operations.survey import survey
from .._operations.timers import wake_due
from .._plans.compile import Setting
from .._plans.plan import Plan
from .._rules.node import Ref
from .._rules.spec import Blueprint
from .._stores.base import CHANGES, MARKS, WORK, News, Operation, T
from .._stores.location import make_store
from .._worker.attempt import Attempt, running_attempt
from .._worker.worker import Worker
from .chores import Chores
from .handle import Handle
from .health import Health, wait_at_most
from .scheduler import Scheduler
from .settings import Settings
from .shutdown import Shutdown
from .staging import Stager
from .telemetry import find_telemetry
from .watcher import Watcher
from .working import work
from .writer import Writer

if TYPE_CHECKING:
    from .otel import Telemetry
    from .runtime import Runtime

_CHANGES_INTERVAL = 0.01


class Session:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self.runtime, self.settings = runtime, settings
        self.loop = asyncio.get_running_loop()
        self.store = make_store(settings.db, settings.durability)
        self.store.clock = None if settings.clock is None else settings.clock._micros
        self.health = Health()
        self.writer = Writer(self.store, self.health, self._committed)
        self.wake_writer = self.writer.wake
        self.watcher = Watcher(self.store, self.health)
        self.scheduler = Scheduler(self)
        self.shutdown = Shutdown(self)
        self.middleware = settings.middleware
        self._telemetry: Telemetry | None = None
        self.telemetry  # noqa: B018 - found before the first job starts
        self.worker: Worker | None = None
        self.chores: Chores | None = None
        self.is_open = False
        self._announcement: asyncio.TimerHandle | None = None
        self._owes_sweep, self._sweep_owed = False, asyncio.Event()

    async def open(self) -> None:
        opened = self.loop.create_future()
        self._task = self.loop.create_task(
            self._live(opened), name="asyncjobs", context=contextvars.Context()
        )
        try:
            await asyncio.wait([opened, self._task], return_when=asyncio.FIRST_COMPLETED)
        except BaseException:
            self.shutdown.hurry()
            with contextlib.suppress(Exception):
                await self.close(drain=False)
            raise
        if not opened.done():
            self._task.result()

    async def close(self, *, drain: bool) -> None:
        """Always returns with everything closed. A cancel meanwhile only hurries it."""
        cancelled = None
        if draining := self.shutdown.ask(drain=drain):
            # Draining has no bound, so a cancel ends it. What remains still gets its `finally_`.
            try:
                await asyncio.wait([self._task, draining], return_when=asyncio.FIRST_COMPLETED)
            except asyncio.CancelledError as error:
                cancelled = error
                self.shutdown.skip_drain()
        with anyio.CancelScope(shield=True):
            while not self._task.done():
                try:
                    await asyncio.wait([self._task])
                except asyncio.CancelledError as error:
                    cancelled = error
                    self.shutdown.hurry()
        if not self._task.cancelled():
            self._task.result()
        if cancelled is not None:
            raise cancelled

    # For the runtime, its handles and its worker.

    @property
    def telemetry(self) -> Telemetry | None:
        """Looked for until it is found, as an application may set it up after the start."""
        if self._telemetry is None and (found := find_telemetry()) is not None:
            self._telemetry, self.middleware = found, (found.middleware, *self.middleware)
        return self._telemetry

    def handle(self, ref: Ref) -> Handle[Any]:
        return Handle(self.runtime, ref)

    def write(
        self, operation: Operation[T], roots: Collection[int] = (), *, patient: bool = False
    ) -> asyncio.Future[T]:
        return self.writer.submit(operation, roots, patient=patient)

    async def read(self, operation: Operation[T], *, patient: bool = False) -> T:
        deadline = math.inf if patient else self.health.deadline()
        while True:
            if not self.is_open:
                raise InvalidState("the runtime has closed")
            try:
                return await self.store.read(operation)
            except StoreError as error:
                passing = patient or isinstance(error, StoreUnavailable)
                if not passing or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def continuation(self, plan: Plan[Any], setting: Setting) -> Blueprint | None:
        if (recorder := self.runtime._recorder) is not None and not recorder.takes_all:
            if (real := await recorder.offer(plan, setting)) is None:
                return None
            plan = real
        # The function has returned, so a cancel is too late to undo the job.
        with anyio.CancelScope(shield=True) as shield:
            with Stager(partial(self.write, patient=True), shield).discarding_on_error() as stager:
                return await stager.prepare(plan, setting)
        raise AssertionError("nothing cancels the shield itself")

    def own_attempt(self) -> Attempt | None:
        """The job that is calling, if this session runs it."""
        attempt = running_attempt()
        is_ours = attempt is not None and attempt.worker is self.worker and attempt.task is not None
        return attempt if is_ours else None

    def lending_slot(self) -> contextlib.AbstractAsyncContextManager[None]:
        """Around a wait for other work: if a job is calling, that work may use its slot."""
        if (attempt := self.own_attempt()) is None:
            return contextlib.nullcontext()
        attempt.worker.look_for_work()
        return attempt.worker.slots.lent(attempt)

    def is_quiet(self, *, passing_over_waiters: bool = False) -> bool:
        """Whether no job is at work here, and every outcome has been handed to the writer."""
        assert self.worker is not None
        waiting = (a.waits and passing_over_waiters for a in self.worker.attempts.values())
        return not self.worker.reports and all(waiting)

    async def drain(self, *, passing_over_waiters: bool = False) -> None:
        if (worker := self.worker) is None:
            return
        is_quiet = partial(self.is_quiet, passing_over_waiters=passing_over_waiters)
        # Under a test's clock, time does not pass by waiting.
        look = partial(has_work, worker.abilities, self.store.clock is None)
        while True:
            change = self.watcher.next_change()
            # Through the writer, so that it comes after every outcome that was handed in.
            if is_quiet() and not await self.write(look, patient=True) and is_quiet():
                return
            await self.watcher.wait_for(change, 0.002 * (self.store.clock is None))

    # Its own life.

    async def _live(self, opened: asyncio.Future[None]) -> None:
        try:
            await self.store.open(self._hear, create=self.settings.create)
            self.is_open = True
            try:
                await self._serve(opened)
            except BaseExceptionGroup as group:
                error: BaseException = group
                while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
                    error = error.exceptions[0]
                raise error from error.__cause__
        finally:
            if self._announcement is not None:
                self._announcement.cancel()
                self._announce_changes()
            self.is_open = False
            await self.store.close()

    async def _serve(self, opened: asyncio.Future[None]) -> None:
        async with anyio.create_task_group() as loops:
            loops.start_soon(self.writer.run)
            loops.start_soon(self.watcher.run)
            if self.settings.work:
                await work(self, partial(opened.set_result, None))
            else:
                loops.start_soon(self.health.repeat, "sweeps", self._finish_own_sweeps)
                opened.set_result(None)
                await self.shutdown.asked.wait()
                await self.shutdown.run()
            loops.cancel_scope.cancel()

    async def _finish_own_sweeps(self) -> float:
        """Without a worker here, a large cancel or delete would otherwise wait for one."""
        if not self._owes_sweep:
            await wait_at_most(self._sweep_owed, 1.0)
        if self._owes_sweep:
            self._owes_sweep = False
            await self.write(wake_due)
        else:
            await self.store.read(survey)  # only so that `healthy` knows of an outage
        return 0

    def _hear(self, hints: int) -> None:
        self.watcher.hear(hints)
        if (worker := self.worker) is not None:
            if hints & MARKS:
                worker.check_claims()
            if hints & WORK and worker.demand().total:
                worker.look_for_work()

    def _announce_changes(self) -> None:
        self._announcement = None
        if self.is_open:
            self.store.announce(CHANGES)

    def _committed(self, news: News) -> None:
        self.watcher.learn(news)
        if news.changed and self._announcement is None:
            self._announcement = self.loop.call_later(_CHANGES_INTERVAL, self._announce_changes)
        if news.postponed and self.worker is None:
            self._owes_sweep = True
            self._sweep_owed.set()
