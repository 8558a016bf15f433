"""One stay in `async with runtime:`: the client, the worker and every loop, under one task.

That task is the session's own because a task group cannot be entered in one task and left in
another, as some servers do with their lifespans, and would wrap the body's exception.
"""

import asyncio
import contextlib
import contextvars
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import anyio

from .._base.errors import StoreError
from .._client.client import Client
from .._operations import workers
from .._operations.dispatch import Dispatch
from .._queries.backlog import has_work
from .._stores.base import MARKS, WORK
from .._stores.location import make_store
from .._worker.chores import Chores
from .._worker.scheduler import Scheduler
from .._worker.watchdog import Watchdog
from .._worker.worker import Worker
from .settings import Settings
from .shutdown import Shutdown
from .telemetry import find_telemetry, sample_metrics

if TYPE_CHECKING:
    from .otel import Telemetry
    from .runtime import Runtime

_NO_SPAN = contextlib.nullcontext()


class Session:
    def __init__(self, runtime: Runtime, settings: Settings) -> None:
        self.runtime, self.access, self.settings = runtime, runtime._access, settings
        store = make_store(settings.db, settings.durability)
        store.clock = None if settings.clock is None else settings.clock._micros
        self.client = Client(store)
        self.client.on_hints, self.client.around_dispatch = self._hear, self._span
        self.scheduler = Scheduler(runtime.schedules, self.client)
        self.shutdown = Shutdown(self)
        self.middleware, self.thread_middleware = settings.middleware, settings.thread_middleware
        self._telemetry: Telemetry | None = None
        self.telemetry  # noqa: B018 - found before the first job starts
        self.worker: Worker | None = None
        self.chores: Chores | None = None

    async def open(self) -> None:
        opened = self.client.loop.create_future()
        self.task = self.client.loop.create_task(
            self._live(partial(opened.set_result, None)),
            name="asyncjobs",
            context=contextvars.Context(),
        )
        try:
            await asyncio.wait([opened, self.task], return_when=asyncio.FIRST_COMPLETED)
        except BaseException:
            self.shutdown.hurry()
            with contextlib.suppress(Exception):
                await self.close(drain=False)
            raise
        if not opened.done():
            self.task.result()

    async def close(self, *, drain: bool) -> None:
        """Always returns with everything closed. A cancel meanwhile only hurries it."""
        cancelled = None
        if draining := self.shutdown.ask(drain=drain):
            # Draining has no bound, so a cancel ends it. What remains still gets its `finally_`.
            try:
                await asyncio.wait([self.task, draining], return_when=asyncio.FIRST_COMPLETED)
            except asyncio.CancelledError as error:
                cancelled = error
                self.shutdown.skip_drain()
        with anyio.CancelScope(shield=True):
            while not self.task.done():
                try:
                    await asyncio.wait([self.task])
                except asyncio.CancelledError as error:
                    cancelled = error
                    self.shutdown.hurry()
        if not self.task.cancelled():
            self.task.result()
        if cancelled is not None:
            raise cancelled

    @property
    def telemetry(self) -> Telemetry | None:
        """Looked for until it is found, as an application may set it up after the start."""
        if self._telemetry is None and (found := find_telemetry()) is not None:
            self._telemetry, self.middleware = found, (found.middleware, *self.middleware)
        return self._telemetry

    async def drain(self, *, but_for_waiters: bool = False) -> None:
        if (worker := self.worker) is None:
            return
        client, is_quiet = self.client, partial(worker.is_quiet, but_for_waiters=but_for_waiters)
        time_passes = client.store.clock is None  # under a test's clock, not by waiting
        look = partial(has_work, worker.claimant.can_run, time_passes)
        while True:
            change = client.watcher.next_change()
            # Through the writer, so that it comes after every outcome that was handed in.
            may_be_done = is_quiet() and not worker.is_reporting
            if may_be_done and not await client.write(look, patient=True) and is_quiet():
                return
            await client.watcher.wait_for(change, 0.002 * time_passes)

    async def _live(self, on_started: Callable[[], None]) -> None:
        try:
            async with self.client.opened(create=self.settings.create):
                if self.settings.work:
                    await self._work(on_started)
                else:
                    await self._until_left(on_started, postponed=self.client.go_on_with_postponed)
        except BaseExceptionGroup as group:
            error: BaseException = group
            while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
                error = error.exceptions[0]
            raise error from error.__cause__

    async def _work(self, on_started: Callable[[], None]) -> None:
        client, writer, runtime = self.client, self.client.writer, self.runtime
        async with anyio.create_task_group() as shared:
            worker = Worker(self, self.settings.for_worker(), runtime.overrides, shared)
            presence = client.store.presence(worker.id)
            self.chores = chores = Chores(worker, presence, runtime.schedules._declared)
            try:
                await presence.arrive(Watchdog(client.loop).pulse)
                await chores.meet_peers()
                self.scheduler.begin()
                self.worker = writer.worker = worker
                worker.look_for_work()
                await self._until_left(
                    on_started,
                    jobs=partial(_watch_jobs, worker),
                    poll=chores.poll,
                    rescue=chores.rescue,
                    deadlocks=chores.find_deadlocks,
                    activity=chores.record_activity,
                    prune=chores.prune,
                    metrics=partial(sample_metrics, self),
                )
                if not (worker.attempts or client.has_unwritten):
                    with anyio.move_on_after(1), contextlib.suppress(StoreError):
                        await chores.record_activity()
                        await client.write(partial(workers.deregister, [worker.id]))
            except BaseException:
                if writer.worker is not None:
                    writer.worker = None
                    await self.shutdown.abort(worker)
                raise
            finally:
                writer.worker = runtime.schedules._wake_worker = None
                stragglers = worker.close()
                shared.cancel_scope.deadline = anyio.current_time() + self.settings.cancel_timeout
                with anyio.CancelScope(shield=True):
                    await asyncio.wait([worker.task], timeout=0.05 if stragglers else 1)
                    await presence.leave(lambda: any(each.is_alive for each in stragglers))

    async def _until_left(
        self, on_started: Callable[[], None], **chores: Callable[[], Awaitable[float]]
    ) -> None:
        repeat = self.client.health.repeat
        async with anyio.create_task_group() as loops:
            for name, chore in chores.items():
                loops.start_soon(repeat, name, chore)
            async with anyio.create_task_group() as schedules:
                if self.worker is not None:
                    schedules.start_soon(repeat, "schedules", self.scheduler.serve)
                on_started()
                await self.shutdown.asked.wait()
                schedules.cancel_scope.cancel()
            await self.shutdown.run()
            loops.cancel_scope.cancel()

    def _hear(self, hints: int) -> None:
        if (worker := self.worker) is not None:
            if hints & MARKS:
                worker.check_claims()
            if hints & WORK and worker.demand().total:
                worker.look_for_work()

    def _span(self, items: Sequence[Dispatch]) -> contextlib.AbstractContextManager[None]:
        return _NO_SPAN if self.telemetry is None else self.telemetry.sending(items)


async def _watch_jobs(worker: Worker) -> float:
    """A fault of the runtime's own in a job's task ends the worker's group, and is raised here."""
    await asyncio.shield(worker.task)
    return 60
