"""What users see of stored work."""

import copy
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from .text import nearest, storable


class Status(StrEnum):
    """How a plan stands. `abandoned` appears only in the history of a flow or a workflow."""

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


@dataclass(frozen=True)
class Failure:
    """Why a plan did not complete.

    In place of a result it is false, so `if result:` passes over it. As an `error` it is true.
    """

    type: str
    message: str
    traceback: str = ""
    job: str = ""
    """The name of the job, or other plan, where it began."""

    def __bool__(self) -> Literal[False]:
        return vars(self).get("_is_error", False)  # type: ignore[no-any-return]

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message else self.type


if TYPE_CHECKING:  # or type checkers would take the body of `if snapshot.error:` for dead code

    class _Error(Failure):
        def __bool__(self) -> Literal[True]: ...  # type: ignore[override]

else:
    _Error = Failure


def _make_error_true(holder: Snapshot | HistoryEntry) -> None:
    if holder.error is not None:
        object.__setattr__(holder, "error", error := copy.copy(holder.error))
        vars(error)["_is_error"] = True


def failure_from(error: BaseException, job: str) -> Failure:
    """Describe an exception in text, which keeps none of its frames alive."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__name__", "").startswith("asyncjobs._worker"):
        frames = frames.tb_next  # the traceback starts in the user's code
    message, trace = text_of(error), traceback_of(error, frames)
    if isinstance(error, BaseExceptionGroup):
        inside = dict.fromkeys(map(str, _leaves(error)))
        message = f"{'; '.join(inside)} ({error.message})"
    return Failure(type(error).__name__, storable(message, 8_000), storable(trace, 32_000), job)


def traceback_of(error: BaseException, frames: TracebackType | None) -> str:
    try:
        return "".join(traceback.format_exception(type(error), error, frames))
    except Exception:  # its class has a `__getattr__` or a `__bool__` that raises
        lines = "".join(traceback.format_tb(frames))
        return f"Traceback (most recent call last):\n{lines}{next(_leaves(error))}\n"


def text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<exception str() failed>"


def _leaves(error: BaseException) -> Iterator[Failure]:
    if isinstance(error, BaseExceptionGroup):
        for each in error.exceptions:
            yield from _leaves(each)
    else:
        yield Failure(type(error).__name__, text_of(error))


@dataclass(frozen=True, slots=True, kw_only=True)
class Snapshot:
    """A plan's state at one moment. The five counts add up to `total`."""

    id: str
    parent_id: str | None
    name: str
    kind: Literal["job", "chain", "batch", "flow", "race", "sleep", "wait", "workflow"]
    key: str | None
    tags: tuple[str, ...]
    queue: str
    tenant: str | None = None
    args: Mapping[str, Any] | None
    step: str | None

    status: Status
    attempt: int
    exit_status: str | None
    error: Failure | _Error | None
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

    def __post_init__(self) -> None:
        _make_error_true(self)

    def to_dict(self) -> dict[str, Any]:
        """The same fields as plain JSON values."""
        plain: dict[str, Any] = msgspec.to_builtins(self)
        return {**plain, "tags": list(self.tags)}


@dataclass(frozen=True, slots=True, kw_only=True)
class HistoryEntry:
    """One attempt of a job, one run of a step or callback, or one restart.

    A restart's `status` is the one that the plan was restarted from. Only the dashboard and
    `asyncjobs show` list stops.
    """

    kind: Literal["attempt", "step", "callback", "restart", "stop"]
    name: str
    status: Status
    run: int
    attempt: int
    exit_status: str | None
    error: Failure | _Error | None
    note: str | None
    """Why an attempt that did not fail was not the last: `"snoozed"` or `"interrupted"`."""
    started_at: datetime | None
    finished_at: datetime | None
    ready_at: datetime | None = None
    """From when it waited for a worker, or at its gates."""
    worker: str | None = None
    """The host and the pid where an attempt that has ended ran."""

    def __post_init__(self) -> None:
        _make_error_true(self)


@dataclass(frozen=True, slots=True)
class OutputEntry:
    """One value that a job emitted. Positions count from 1, across the dispatched plan."""

    position: int
    id: str
    """The job's."""
    attempt: int
    value: Any
