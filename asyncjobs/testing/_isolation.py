"""Running a job's function, or an application's runtime, apart from everything else."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from .._base.errors import InvalidState
from .._base.snapshot import Snapshot, Status, statuses_of
from .._base.text import whole_number
from .._base.time import wall_clock
from .._client.handle import Handle
from .._rules.ids import public_id
from .._runtime.runtime import Runtime
from .._stores.location import MEMORY
from .._values.codec import OPEN
from .._worker.context import Context, running
from ._clock import Clock
from ._samples import sample_snapshot


class _TestContext(Context):
    _runtime: Runtime | None = None
    _batch: Handle[Any] | None = None
    _cancel_requested = False

    @property
    def runtime(self) -> Runtime:
        if self._runtime is None:
            raise InvalidState("the job uses current().runtime: give job_context(runtime=...)")
        return self._runtime

    @property
    def batch(self) -> Handle[Any] | None:
        return self._batch

    @property
    def output(self) -> list[Any]:
        return [OPEN.load(value) for value in self._output]

    @property
    def cancel_requested(self) -> bool:
        return self._cancel_requested


@contextlib.contextmanager
def job_context(
    *,
    attempt: int = 1,
    outcome: Snapshot | Status | str | None = None,
    checkpoint: Any = None,
    cancel_requested: bool = False,
    scheduled_at: datetime | None = None,
    runtime: Runtime | None = None,
    batch: Handle[Any] | None = None,
) -> Iterator[_TestContext]:
    """Supply `current()` to a direct call of `some_job.fn`. `outcome` may be just a status.

    Afterwards, the context's `exit_status`, `checkpoint`, `fraction`, `message` and `output` show
    what the function did.
    """
    if isinstance(outcome, str):
        outcome = sample_snapshot("plan", "batch", statuses_of(outcome)[0])
    attempt = whole_number(attempt, "attempt", least=1)
    when = scheduled_at or datetime.now(UTC)
    context = _TestContext(public_id(0, wall_clock()), "job", attempt, when, outcome, checkpoint)
    context._runtime, context._batch, context._cancel_requested = runtime, batch, cancel_requested
    token = running.set(context)
    try:
        yield context
    finally:
        running.reset(token)


@contextlib.contextmanager
def isolate(runtime: Runtime, *, clock: Clock | None = None) -> Iterator[Runtime]:
    """Point an application's own runtime at a fresh store in memory, and have it work.

    Start the runtime, or the application, inside the block. Its `overrides` are put back after.
    """
    if runtime._session is not None:
        raise InvalidState("isolate() must come before the runtime or its application is started")
    settings, name, overrides = runtime._settings, runtime._name, dict(runtime.overrides)
    runtime._name = MEMORY
    runtime._settings = replace(
        settings,
        db=MEMORY,
        work=True,
        queues=None,
        clock=clock or settings.clock,
        checks_replay=True,
    )
    try:
        yield runtime
    finally:
        runtime._settings, runtime._name = settings, name
        runtime.overrides.clear()
        runtime.overrides.update(overrides)
