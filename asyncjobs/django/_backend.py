"""The backend for `django.tasks`. Each task is a job of the same name."""

import asyncio
import builtins
import dataclasses
import inspect
import json
import os
import socket
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.conf import settings
from django.tasks import TaskContext, TaskResult, TaskResultStatus, signals
from django.tasks.backends.base import BaseTaskBackend
from django.tasks.base import TaskError
from django.tasks.exceptions import TaskResultDoesNotExist
from django.utils import timezone
from django.utils.json import normalize_json

from .._base.errors import NotFound, Snooze
from .._base.snapshot import Snapshot, traceback_of
from .._plans.job import job, known_jobs
from .._worker.context import current
from ._runtime import site_runtime

_STATUSES = {
    "pending": TaskResultStatus.READY,
    "stopped": TaskResultStatus.READY,
    "completed": TaskResultStatus.SUCCESSFUL,
    "failed": TaskResultStatus.FAILED,
    "cancelled": TaskResultStatus.FAILED,
}
_NOT_AN_OUTCOME = asyncio.CancelledError, Snooze

_tasks: dict[str, Any] = {}
"""By name. Nothing is ever imported because a stored row names it."""


class Backend(BaseTaskBackend):
    """`TASKS = {"default": {"BACKEND": "asyncjobs.django.Backend"}}`"""

    supports_defer = supports_async_task = supports_get_result = supports_priority = True

    def validate_task(self, task: Any) -> None:
        """Django calls this as each task is defined, which is how a worker comes to know it."""
        super().validate_task(task)
        if task.module_path not in _tasks:
            _define_job(task.module_path, inspect.iscoroutinefunction(task.func))
        _tasks[task.module_path] = task

    def enqueue(self, task: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        self.validate_task(task)
        at = task.run_after
        details = {
            "backend": self.alias,
            "queue_name": task.queue_name,
            "priority": int(task.priority),
            "run_after": at and at.isoformat(),
            "enqueued_at": timezone.now().isoformat(),
        }
        stored = {"args": _as_json(args), "kwargs": _as_json(kwargs), "details": details}
        call = known_jobs[task.module_path](**stored).options(
            queue=task.queue_name,
            priority=int(task.priority),
            at=timezone.make_aware(at) if at and timezone.is_naive(at) else at,
        )
        result = _result(task.module_path, site_runtime().dispatch_sync(call), **stored)
        signals.task_enqueued.send(type(self), task_result=result)
        return result

    def get_result(self, result_id: str) -> Any:
        try:
            snapshot, workers, value = site_runtime().call(
                lambda: _read(result_id), "task.aget_result(id)"
            )
        except NotFound:
            raise TaskResultDoesNotExist(result_id) from None
        result = _result(snapshot.name, snapshot.id, **snapshot.args or {})
        status = _STATUSES.get(snapshot.status, TaskResultStatus.RUNNING)
        _set(
            result,
            status=status,
            started_at=_local(snapshot.started_at),
            last_attempted_at=_local(workers[-1][1]) if workers else None,
            finished_at=_local(snapshot.finished_at),
            errors=[_error_of(snapshot)] if status == TaskResultStatus.FAILED else [],
            worker_ids=[name for name, _ in workers],
            _return_value=value,
        )
        return result


async def _read(id: str) -> tuple[Snapshot, list[tuple[str, datetime]], Any]:
    """The snapshot, each attempt's worker and start, and the result if there is one."""
    handle = await site_runtime().get(id)
    if (snapshot := await handle.snapshot()).name not in _tasks:
        raise NotFound(id)
    history = await handle.history() if snapshot.attempt else []
    attempts = [
        (each.worker or "", each.started_at)
        for each in history
        if each.kind == "attempt" and each.started_at
    ]
    return snapshot, attempts, await handle if snapshot.status == "completed" else None


def _define_job(name: str, is_async: bool) -> None:
    def run(args: list[Any], kwargs: dict[str, Any], details: dict[str, Any]) -> Any:
        attempt = _Attempt(_result(name, current().id, args, kwargs, details))
        signals.task_started.send(**attempt.signal)
        try:
            return attempt.succeed(attempt.call())
        except BaseException as error:
            attempt.fail(error)
            raise
        finally:
            if attempt.result.is_finished:
                signals.task_finished.send_robust(**attempt.signal)

    async def arun(args: list[Any], kwargs: dict[str, Any], details: dict[str, Any]) -> Any:
        attempt = _Attempt(_result(name, current().id, args, kwargs, details))
        await signals.task_started.asend(**attempt.signal)
        try:
            return attempt.succeed(await attempt.call())
        except BaseException as error:
            attempt.fail(error)
            raise
        finally:
            if attempt.result.is_finished:
                await signals.task_finished.asend_robust(**attempt.signal)

    job(name=name)(arun if is_async else run)


class _Attempt:
    """Keeps the `TaskResult` that a running task and the signals' receivers see."""

    def __init__(self, result: Any) -> None:
        self.result, now = result, timezone.now()
        self.signal = {"sender": type(result.task.get_backend()), "task_result": result}
        workers = [""] * (current().attempt - 1) + [f"{socket.gethostname()}:{os.getpid()}"]
        _set(result, status=TaskResultStatus.RUNNING, worker_ids=workers)
        _set(result, started_at=now, last_attempted_at=now)

    def call(self) -> Any:
        result = self.result
        context = [TaskContext(task_result=result)] * result.task.takes_context
        return result.task.func(*context, *result.args, **result.kwargs)

    def succeed(self, value: Any) -> Any:
        _set(self.result, _return_value=(value := _as_json(value)))
        _set(self.result, status=TaskResultStatus.SUCCESSFUL, finished_at=timezone.now())
        return value

    def fail(self, error: BaseException) -> None:
        if isinstance(error, _NOT_AN_OUTCOME):
            return
        path = f"{type(error).__module__}.{type(error).__qualname__}"
        current().progress(0, message=path)  # a stored failure has only the class's bare name
        trace = traceback_of(error, error.__traceback__)
        self.result.errors.append(TaskError(exception_class_path=path, traceback=trace))
        _set(self.result, status=TaskResultStatus.FAILED, finished_at=timezone.now())


def _result(
    name: str, id: str, args: list[Any], kwargs: dict[str, Any], details: dict[str, Any]
) -> Any:
    """As it is when the task has just been enqueued."""
    options = dict(details)
    enqueued_at = datetime.fromisoformat(options.pop("enqueued_at"))
    options["run_after"] = options["run_after"] and datetime.fromisoformat(options["run_after"])
    return TaskResult(
        task=dataclasses.replace(_tasks[name], **options),
        id=id,
        status=TaskResultStatus.READY,
        enqueued_at=enqueued_at,
        started_at=None,
        last_attempted_at=None,
        finished_at=None,
        args=args,
        kwargs=kwargs,
        backend=details["backend"],
        errors=[],
        worker_ids=[],
    )


def _error_of(snapshot: Snapshot) -> Any:
    if snapshot.status == "cancelled" or (error := snapshot.error) is None:
        return TaskError(exception_class_path="asyncjobs.JobCancelled", traceback="")
    if not (path := snapshot.message or "").endswith(f".{error.type}"):  # the task did not raise it
        path = f"builtins.{error.type}" if hasattr(builtins, error.type) else "asyncjobs.JobFailed"
    return TaskError(exception_class_path=path, traceback=error.traceback or str(error))


def _set(result: Any, **fields: Any) -> None:
    """It is frozen, and Django's own backends do the same."""
    for name, value in fields.items():
        object.__setattr__(result, name, value)


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(normalize_json(value)))


def _local(moment: datetime | None) -> datetime | None:
    return moment if moment is None or settings.USE_TZ else timezone.make_naive(moment)
