"""A session's worker and its chores, from arriving to leaving."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING

import anyio

from .._base.errors import StoreError
from .._operations import workers
from .._worker.watchdog import Watchdog
from .._worker.worker import Worker
from .chores import Chores
from .telemetry import sample_metrics

if TYPE_CHECKING:
    from .session import Session


async def work(session: Session, on_started: Callable[[], None]) -> None:
    settings, writer = session.settings, session.writer
    async with anyio.create_task_group() as jobs:
        worker = Worker(
            session, jobs, settings.concurrency, settings.queues, settings.cancel_timeout
        )
        worker.allowance = settings.max_jobs or math.inf
        presence = session.store.presence(worker.id)
        session.chores = chores = Chores(session, worker, presence)
        try:
            await presence.arrive(Watchdog(session.loop).pulse)
            await chores.register()
            session.worker = writer.worker = worker
            worker.look_for_work()
            await _until_left(session, chores, on_started)
            if not (worker.attempts or writer.has_unwritten):
                with anyio.move_on_after(1), contextlib.suppress(StoreError):
                    await chores.record_activity()
                    await session.write(partial(workers.deregister, worker.id))
        except BaseException:
            if writer.worker is not None:
                writer.worker = None
                await session.shutdown.abort(worker)
            raise
        finally:
            writer.worker = None
            stragglers = worker.close()
            jobs.cancel_scope.deadline = anyio.current_time() + settings.cancel_timeout
            with anyio.CancelScope(shield=True):
                await presence.leave(lambda: any(attempt.is_alive for attempt in stragglers))


async def _until_left(session: Session, chores: Chores, on_started: Callable[[], None]) -> None:
    async with anyio.create_task_group() as loops:

        def repeat(name: str, chore: Callable[[], Awaitable[float]]) -> None:
            loops.start_soon(session.health.repeat, name, chore)

        repeat("poll", chores.poll)
        repeat("rescue", chores.rescue)
        repeat("activity", chores.record_activity)
        repeat("prune", chores.prune)
        repeat("metrics", partial(sample_metrics, session))
        async with anyio.create_task_group() as schedules:
            schedules.start_soon(session.health.repeat, "schedules", session.scheduler.serve)
            on_started()
            await session.shutdown.asked.wait()
            schedules.cancel_scope.cancel()
        await session.shutdown.run()
        loops.cancel_scope.cancel()
