"""What an attempt's exception means (retry, snooze or fail for good), and how it is logged."""

import random
import threading
from collections.abc import Iterator
from logging import ERROR, INFO, WARNING
from typing import TYPE_CHECKING, Any

from .._base.errors import GiveUp, Retry, Snooze
from .._base.snapshot import Failure, failure_from
from .._base.time import SECOND, micros, seconds
from .._plans.job import Job
from .._rules.attempts import Report
from .._rules.kinds.job import job_state
from .._rules.node import Node

if TYPE_CHECKING:
    from .attempt import Attempt

_LONGEST_BACKOFF = 3600.0
_PLUMBING = ("asyncjobs._worker.", "anyio.")


class Hopeless(Exception):
    """Wraps an error that no retry would change, such as arguments that no longer fit."""


def is_ctrl_c(error: BaseException) -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and any(isinstance(each, KeyboardInterrupt) for each in _within(error))


def describe_failure(
    report: Report, error: BaseException, job: Job[..., Any], node: Node
) -> BaseException:
    """Fill in the report. Returns the exception to log."""
    is_hopeless = isinstance(error, Hopeless)
    error = error.args[0] if is_hopeless else error
    report.what = "failed"
    try:
        if not is_hopeless and _is_snooze(report, error):
            return error
        report.error = _failure(error, node)
        report.after = None if is_hopeless else _retry_after(error, job, node)
    except Exception as unruly:  # an exception's class may do anything when it is looked at
        message = f"it cannot be handled: {failure_from(unruly, node.name)}"
        report.error = report.error or Failure(type(error).__name__, message, job=node.name)
    return error


def log_outcome(attempt: Attempt, report: Report, duration: float) -> None:
    took, after = round(duration, 6), (report.after or 0) / SECOND
    if report.what == "completed":
        attempt.log(INFO, "job_completed", duration=took)
    elif report.what == "snoozed":
        attempt.log(INFO, "job_snoozed", duration=took, after=after)
    elif report.what == "interrupted":
        event = "job_cancelled" if attempt.reason == "cancel" else "job_interrupted"
        attempt.log(INFO, event, duration=took, reason=attempt.reason)
    elif report.error is not None:
        fields = {"duration": took, "error": str(report.error), "exc_info": attempt.error}
        if report.after is None:
            attempt.log(ERROR, "job_failed", **fields)
        else:
            attempt.log(WARNING, "job_retrying", **fields, after=after)


def backoff(delays: tuple[float, ...] | None, failures: int) -> float:
    if delays:
        return delays[min(failures, len(delays)) - 1]
    # Not the module's own generator, which a job may have seeded alike in every worker.
    jitter = random.SystemRandom().uniform(1, 1.25)
    return min(_LONGEST_BACKOFF, 2.0 ** min(failures - 1, 20) * jitter)


def _is_snooze(report: Report, error: BaseException) -> bool:
    errors = [each for each in _within(error) if not isinstance(each, BaseExceptionGroup)]
    if not all(isinstance(each, Snooze) for each in errors):
        return False
    after = getattr(errors[0], "after", None)  # a subclass may not have set it
    report.after = micros(backoff(None, 1) if after is None else seconds(after, "after"))
    report.what, report.is_shared = "snoozed", any(getattr(e, "shared", False) for e in errors)
    return True


def _retry_after(error: BaseException, job: Job[..., Any], node: Node) -> int | None:
    def first(kind: Any) -> Any:
        return next((each for each in _within(error) if isinstance(each, kind)), None)

    spec, failures = node.spec, job_state(node).failures + 1
    is_worth_it = first((Retry, *job.retry_on)) is not None and first(GiveUp) is None
    if not is_worth_it or failures > (job.retries if spec.retries is None else spec.retries):
        return None
    if (after := getattr(first(Retry), "after", None)) is not None:
        return micros(seconds(after, "after"))
    return micros(backoff(spec.backoff or job.backoff, failures))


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
