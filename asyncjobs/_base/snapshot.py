"""What users see of stored work."""

from __future__ import annotations

import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Literal

import msgspec

from .text import nearest, storable


class Status(StrEnum):
    """How a plan stands. `abandoned` appears only in a flow's history."""

    pending = "pending"
    running = "running"
    cancelling = "cancelling"
    stopping = "stopping"
    completed = "completed"
    failed = "failed"
    cancelled = "cancelled"
    stopped = "stopped"
    abandoned = "abandoned"

    PENDING = pending
    RUNNING = running
    CANCELLING = cancelling
    STOPPING = stopping
    COMPLETED = completed
    FAILED = failed
    CANCELLED = cancelled
    STOPPED = stopped
    ABANDONED = abandoned

    @property
    def is_final(self) -> bool:
        """Whether waiters return at this status: nothing more happens without a restart."""
        return self not in ("pending", "running", "cancelling", "stopping")


def statuses_of(given: Status | str | Iterable[Status | str] | None) -> list[Status]:
    """Check a filter of one status or several."""
    statuses = []
    for each in [given] if isinstance(given, str) else given or ():
        try:
            statuses.append(Status(str(each).strip().lower()))
        except ValueError:
            hint = nearest(each, [status.value for status in Status])
            raise ValueError(f"there is no status {each!r}; {hint}") from None
    return statuses


@dataclass(frozen=True, slots=True)
class Failure:
    """Why a plan did not complete. It is falsy, so `if result:` passes over it."""

    type: str
    message: str
    traceback: str = ""
    job: str = ""
    """The name of the job, or other plan, where it began."""

    def __bool__(self) -> Literal[False]:
        return False

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


def failure_from(error: BaseException, job: str) -> Failure:
    """Describe an exception in text, which keeps none of its frames alive."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("asyncjobs._worker"):
        frames = frames.tb_next  # the traceback starts in the user's code
    name = type(error).__name__
    try:
        described = traceback.TracebackException(type(error), error, frames, compact=True)
        message, trace = str(described), "".join(described.format())
    except Exception:  # its class has a `__getattr__` or a `__bool__` that raises
        message = _text_of(error)
        trace = "".join(["Traceback (most recent call last):\n", *traceback.format_tb(frames)])
        trace += f"{name}: {message}\n"
    return Failure(name, storable(message, 8_000), storable(trace, 32_000), job)


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<exception str() failed>"


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    """A plan's state at one moment. The five counts add up to `total`."""

    id: str
    parent_id: str | None
    name: str
    kind: Literal["job", "chain", "batch", "flow"]
    key: str | None
    tags: tuple[str, ...]
    queue: str
    args: Mapping[str, Any] | None
    step: str | None

    status: Status
    attempt: int
    exit_status: str | None
    error: Failure | None
    message: str | None
    created_at: datetime
    run_at: datetime | None
    started_at: datetime | None
    finished_at: datetime | None

    total: int
    pending: int
    running: int
    completed: int
    failed: int
    cancelled: int
    progress: float

    def to_dict(self) -> dict[str, Any]:
        """The same fields as plain JSON values."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return {**plain, "tags": list(self.tags)}


@dataclass(frozen=True, slots=True, kw_only=True)
class HistoryEntry:
    """One attempt of a job, one run of a step or callback, or one restart.

    A restart's `status` is the one that the plan was restarted from.
    """

    kind: Literal["attempt", "step", "callback", "restart"]
    name: str
    status: Status
    run: int
    attempt: int
    exit_status: str | None
    error: Failure | None
    note: str | None
    """Why an attempt that did not fail was not the last: `"snoozed"` or `"interrupted"`."""
    started_at: datetime | None
    finished_at: datetime | None
