"""How nodes look from outside. A node's row may lag behind marks and restarts above it."""

from collections.abc import Mapping
from typing import Any

from .._base.snapshot import Failure, Snapshot, Status
from .._base.time import optional_datetime, to_datetime
from .ids import public_id
from .node import CLOSING, ENDED, WITH_ALLOWED_FAILURES, Node, given_key
from .runs import is_cancel_coming, is_forgotten, is_unreached
from .spec import FAILED_EXIT
from .stop import is_stopped


def status_of(node: Node) -> Status:
    if is_unreached(node):
        highest = node
        while highest.up is not None and is_unreached(highest.up):
            highest = highest.up
        passed = CLOSING if highest.position >= 0 else ENDED
        if highest.up is not None and highest.up.stage >= passed:
            return Status.cancelled
        stored = "pending"
    elif node.stage == ENDED:
        return Status("completed" if node.status == WITH_ALLOWED_FAILURES else node.status)
    else:
        stored = node.status
    if node.up is not None:
        if node.top.state.dispatched.broken:
            return Status.cancelled
        if node.stage != CLOSING and is_cancel_coming(node):
            return Status.cancelling
        if is_stopped(node):
            return Status(node.top.status)
    return Status(stored)


def cancellation(name: str) -> Failure:
    """What stands in a batch's result for a member that was cancelled."""
    return Failure("JobCancelled", "it was cancelled", job=name)


def exit_status_of(node: Node, status: str, given: str | None) -> str | None:
    if status == "failed":
        return (given if node.state.names_its_failures else None) or FAILED_EXIT
    return (given or "COMPLETED") if status == "completed" else None


def snapshot_of(
    node: Node,
    args: Mapping[str, Any] | None = None,
    running: int = 0,
    reported: float = 0.0,
    status: Status | None = None,
) -> Snapshot:
    """`running` counts the claimed jobs at and below the node; `reported` sums their progress."""
    state, up = node.state, node.up
    status = status or status_of(node)
    completed, failed, cancelled = state.completed, state.failed, state.cancelled
    finished_at, progress = node.finished_at, state.cancel.progress
    error = state.error if status in ("failed", "pending", "running", "cancelling") else None
    if state.dispatched.divergence is not None or state.has_steps:
        error = state.dispatched.divergence if state.error is None else state.error
        error = None if status in ("completed", "cancelled") else error
    if is_unreached(node):
        completed = 0 if is_forgotten(node) else completed
        failed, error, finished_at, progress = 0, None, None, None
        cancelled = state.total - completed if status == "cancelled" else 0
    if status == "completed":
        progress = 1.0
    elif progress is None:
        progress = min(1.0, (completed + failed + reported) / (state.total or 1))
    return Snapshot(
        id=public_id(node.id, node.token),
        parent_id=None if up is None else public_id(up.id, up.token),
        name=node.name,
        kind=node.kind,
        key=given_key(node),
        tags=node.spec.tags,
        queue=node.queue,
        tenant=node.tenant or None,
        args=args,
        step=state.current_step(),
        status=status,
        attempt=state.attempt(node),
        exit_status=exit_status_of(node, status, state.exit_status),
        error=error,
        message=state.waits_for(node) or state.reported()[1],
        created_at=to_datetime(node.created_at),
        run_at=optional_datetime(state.run_at or (node.created_at if up is None else None)),
        started_at=optional_datetime(node.started_at),
        finished_at=optional_datetime(finished_at),
        total=state.total,
        pending=state.total - completed - failed - cancelled - running,
        running=running,
        completed=completed,
        failed=failed,
        cancelled=cancelled,
        progress=progress,
    )
