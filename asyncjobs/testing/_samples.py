"""Snapshots for work that is never stored."""

from datetime import UTC, datetime
from typing import Any

from .._base.snapshot import Failure, Snapshot, Status
from .._rules.ids import public_id
from .._rules.spec import Kind


def sample_snapshot(name: str, kind: Kind, status: Status, id: str = public_id(0, 0)) -> Snapshot:
    """A snapshot of one job's worth of work that exists nowhere."""
    now = datetime.now(UTC)
    counts: dict[str, Any] = dict.fromkeys(
        ("pending", "running", "completed", "failed", "cancelled"), 0
    )
    counts[status if status in counts else "pending"] = 1
    unset: dict[str, Any] = dict.fromkeys(
        ("parent_id", "key", "args", "step", "exit_status", "message", "started_at", "finished_at")
    )
    error = Failure("Exception", "a failure for a test", job=name) if status == "failed" else None
    return Snapshot(
        id=id,
        name=name,
        kind=kind,
        tags=(),
        queue="default",
        status=status,
        attempt=0,
        error=error,
        created_at=now,
        run_at=now,
        total=1,
        progress=float(status == "completed"),
        **counts,
        **unset,
    )
