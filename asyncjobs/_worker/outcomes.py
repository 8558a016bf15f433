"""What an attempt's exception means: retry, snooze or fail for good."""

import random
from typing import Any

from .._base.errors import GiveUp, Retry, Snooze
from .._base.snapshot import failure_from
from .._base.time import micros
from .._plans.job import Job
from .._rules.attempts import Report
from .._rules.node import Node

_LONGEST_BACKOFF = 3600.0


class Hopeless(Exception):
    """Wraps an error that no retry would change, such as arguments that no longer fit."""


def describe_failure(report: Report, error: BaseException, job: Job[..., Any], node: Node) -> None:
    if isinstance(error, Snooze):
        report.what, report.after = "snoozed", micros(error.after)
        return
    report.what = "failed"
    if isinstance(error, Hopeless):
        report.error = failure_from(error.args[0], node.name)
        return
    report.error = failure_from(error, node.name)
    spec, failures = node.spec, node.state.failures + 1
    worth_it = isinstance(error, (Retry, *job.retry_on)) and not isinstance(error, GiveUp)
    if worth_it and failures <= (job.retries if spec.retries is None else spec.retries):
        after = error.after if isinstance(error, Retry) else None
        report.after = micros(
            backoff(spec.backoff or job.backoff, failures) if after is None else after
        )


def backoff(delays: tuple[float, ...] | None, failures: int) -> float:
    if delays:
        return delays[min(failures, len(delays)) - 1]
    # Not the module's own generator, which a job may have seeded alike in every worker.
    jitter = random.SystemRandom().uniform(1, 1.25)
    return min(_LONGEST_BACKOFF, 2.0 ** min(failures - 1, 20) * jitter)
