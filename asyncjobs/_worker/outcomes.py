"""What an attempt's exception means: retry, snooze or fail for good."""

import random
import threading
from collections.abc import Iterator
from typing import Any

from .._base.errors import GiveUp, Retry, Snooze
from .._base.snapshot import Failure, failure_from
from .._base.time import micros
from .._plans.job import Job
from .._rules.attempts import Report
from .._rules.node import Node

_LONGEST_BACKOFF = 3600.0
_PLUMBING = ("asyncjobs._worker.", "anyio.")


class Hopeless(Exception):
    """Wraps an error that no retry would change, such as arguments that no longer fit."""


def is_ctrl_c(error: BaseException) -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and any(isinstance(each, KeyboardInterrupt) for each in _within(error))


def describe_failure(report: Report, error: BaseException, job: Job[..., Any], node: Node) -> None:
    errors = list(_within(error))

    def first(kind: Any) -> Any:
        return next((each for each in errors if isinstance(each, kind)), None)

    if all(isinstance(each, Snooze | BaseExceptionGroup) for each in errors):
        report.what, report.after = "snoozed", micros(first(Snooze).after)
        return
    report.what = "failed"
    if isinstance(error, Hopeless):
        report.error = _failure(error.args[0], node)
        return
    report.error = _failure(error, node)
    spec, failures = node.spec, node.state.failures + 1
    worth_it = first((Retry, *job.retry_on)) is not None and first(GiveUp) is None
    if worth_it and failures <= (job.retries if spec.retries is None else spec.retries):
        after = None if (retry := first(Retry)) is None else retry.after
        report.after = micros(
            backoff(spec.backoff or job.backoff, failures) if after is None else after
        )


def backoff(delays: tuple[float, ...] | None, failures: int) -> float:
    if delays:
        return delays[min(failures, len(delays)) - 1]
    # Not the module's own generator, which a job may have seeded alike in every worker.
    jitter = random.SystemRandom().uniform(1, 1.25)
    return min(_LONGEST_BACKOFF, 2.0 ** min(failures - 1, 20) * jitter)


def _within(error: BaseException) -> Iterator[BaseException]:
    """The error, and those that it holds if it comes from a task group."""
    yield error
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _within(each)


def _failure(error: BaseException, node: Node) -> Failure:
    """With a traceback that starts in the job, also where a thread or a process lay between."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith(_PLUMBING):
        frames = frames.tb_next
    return failure_from(BaseException.with_traceback(error, frames), node.name)
