"""Running an application's runtime as the worker of the `work` command."""

import asyncio
from collections.abc import Mapping, Sequence

from .._base.text import whole_number
from .._runtime.runtime import Runtime
from .._runtime.settings import checked_queues
from .internals import reconfigure

_TICK = 0.05


class WorkerControl:
    """Makes an application's runtime a worker, and follows it once it has started."""

    def __init__(
        self,
        runtime: Runtime,
        queues: Sequence[str] | None,
        concurrency: int | None,
        max_jobs: int | None,
    ) -> None:
        own = runtime._settings
        concurrency = whole_number(concurrency or own.concurrency, "concurrency", least=1)
        served = checked_queues(queues) or own.queues
        if queues and isinstance(own.queues, Mapping) and own.queues.keys() & queues:
            served = {name: own.queues.get(name, concurrency) for name in queues}
        reconfigure(runtime, work=True, concurrency=concurrency, queues=served, max_jobs=max_jobs)
        self.runtime, self.settings = runtime, runtime._settings

    def take_over(self) -> None:
        """Once it has started. Leaving its block then waits only for the jobs that are running."""
        self._session = self.runtime._open_session()
        assert self._session.worker is not None
        self._worker = self._session.worker
        self._session.shutdown.skip_drain()

    def hurry(self) -> None:
        """Have its shutdown put running jobs back at once."""
        if self.runtime._session is not None:
            self.runtime._session.shutdown.hurry()

    @property
    def running(self) -> int:
        return len(self._worker.attempts)

    @property
    def has_stragglers(self) -> bool:
        """Whether a job has outlived the runtime."""
        worker = self._worker
        return any(attempt.is_alive for attempt in (*worker.attempts.values(), *worker.lost))

    async def breakdown(self) -> None:
        """Returns if the runtime itself fails. Leaving its block then raises the cause."""
        await asyncio.wait([self._session.task])

    async def max_jobs_reached(self) -> None:
        worker, extra = self._worker, 0
        while worker.attempts or worker.allowance > extra:
            if worker.allowance <= 0 and worker.is_quiet(but_for_waiters=True):
                # Its last jobs await other work, which there may be no other worker to run.
                worker.allowance = extra = 1
                worker.look_for_work()
            await asyncio.sleep(_TICK)
