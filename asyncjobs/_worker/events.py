"""The log events of a job's life. They never hold arguments or results."""

from collections.abc import Mapping
from logging import DEBUG, ERROR, INFO, WARNING

from .._base import log
from .._base.time import SECOND
from .._rules.attempts import Report
from .._rules.node import Node, public_id


def job_event(
    level: int,
    name: str,
    job: Mapping[str, object] | Node,
    *,
    exc_info: BaseException | None = None,
    **fields: object,
) -> None:
    """`job` holds the fields job, id, queue and attempt."""
    if isinstance(job, Node):
        id, attempt = public_id(job.id, job.token), job.state.attempts + 1
        job = {"job": job.name, "id": id, "queue": job.queue, "attempt": attempt}
    log.event(level, name, exc_info=exc_info, **job, **fields)


def job_started(node: Node) -> None:
    job_event(DEBUG, "job_started", node)


def job_ended(node: Node, report: Report, reason: str | None, duration: float) -> None:
    took = round(duration, 6)
    after = (report.after or 0) / SECOND
    if report.what == "completed":
        job_event(INFO, "job_completed", node, duration=took)
    elif report.what == "snoozed":
        job_event(INFO, "job_snoozed", node, duration=took, after=after)
    elif report.what == "interrupted":
        name = "job_cancelled" if reason == "cancel" else "job_interrupted"
        job_event(INFO, name, node, duration=took, reason=reason)
    elif report.error is not None and report.after is not None:
        job_event(
            WARNING, "job_retrying", node, duration=took, error=str(report.error), after=after
        )
    elif (error := report.error) is not None:
        job_event(
            ERROR, "job_failed", node, duration=took, error=str(error), exception=error.traceback
        )
