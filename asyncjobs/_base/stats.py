"""What `runtime.stats()` returns."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import msgspec


@dataclass(slots=True)
class QueueStats:
    """The jobs of one queue that have been reached and have not ended."""

    ready: int = 0
    """Waiting only for a worker."""
    delayed: int = 0
    """Waiting for their time: delayed, snoozed, or backing off before a retry."""
    blocked: int = 0
    """Waiting for a limit or a rate, or for their stopped plan to be restarted."""
    pending: int = 0
    """The three together."""
    running: int = 0
    oldest_wait: float = 0.0
    """For how many seconds the oldest ready job has been ready."""
    paused: bool = False


@dataclass(frozen=True, slots=True)
class WorkerStats:
    """A live worker. `queues` is None if it serves all."""

    id: str
    host: str
    pid: int
    started_at: datetime
    concurrency: int
    queues: tuple[str, ...] | None
    running: int


@dataclass(frozen=True, slots=True)
class Unserved:
    """Ready jobs that no live worker can run: none knows the name, or serves the queue."""

    name: str
    queue: str
    ready: int


@dataclass(frozen=True, slots=True)
class GateStats:
    """Something that work waits at.

    `kind` is "limit", "rate", "ordered", "unique", "debounced", "collect", or "snooze"
    for the shared snooze of a job without a rate. `name` is the control's, or else its job's.
    """

    kind: str
    name: str
    key: dict[str, Any]
    """The arguments that its key names."""
    size: int
    taken: int
    holders: list[str]
    """The ids of up to ten. At an ordered key, that of the job whose turn it is."""
    waiting: int
    closed_until: datetime | None
    """The end of a shared snooze, or when a rate next has a place free."""
    has_failed: bool = False
    """The job whose turn it is has failed, and must be restarted or deleted."""
    has_more_waiting: bool = False
    """A very long line is not counted to its end: more than `waiting` wait."""


@dataclass(frozen=True, slots=True)
class RunningJob:
    id: str
    name: str
    queue: str
    started_at: datetime
    stalled: bool
    """Its worker is gone. Another worker, or `asyncjobs reset`, puts it back."""


@dataclass(frozen=True, slots=True)
class ScheduleStats:
    """A schedule. It is `active` while a live worker can fire it."""

    name: str
    when: str
    active: bool
    next_run: datetime | None
    """None while it is paused."""
    last_run: datetime | None
    skipped: int
    """How many ticks were skipped because the run before had not finished."""
    last_skipped: datetime | None
    paused: bool
    declared: bool
    """Whether it comes from `runtime.schedule` in code, and not from `runtime.schedules.set`."""
    plan: str | None
    """The name of what it dispatches."""
    catch_up: str
    overlap: bool


@dataclass(frozen=True, slots=True)
class Activity:
    """How many attempts completed and failed in one minute, or in a trend's slot from then on."""

    minute: datetime
    completed: int
    failed: int


@dataclass(frozen=True, slots=True)
class Trend:
    """The attempts of one job name or queue over a period. Times are in seconds, to within 9%."""

    name: str
    completed: int
    failed: int
    median_wait: float
    p95_wait: float
    median_duration: float
    p95_duration: float
    activity: list[Activity]


@dataclass(frozen=True, slots=True)
class Stats:
    """The state of the whole store at `now`."""

    now: datetime
    queues: dict[str, QueueStats]
    gates: list[GateStats]
    """Those with waiters, the most first. Of each kind there are at most 100."""
    workers: list[WorkerStats]
    unserved: list[Unserved]
    longest_running: list[RunningJob]
    schedules: list[ScheduleStats]
    """At most 100: the declared ones, then those that are due soonest."""
    has_more_schedules: bool
    activity: list[Activity]
    """The last hour, oldest minute first."""
    failed: int
    """How many dispatched plans have failed, and wait to be restarted or purged."""
    completed_with_failures: int
    """How many more have completed, and are kept for the failures that they allowed."""
    awaiting_signals: int
    """How many waits for a signal are open."""

    def to_dict(self) -> dict[str, Any]:
        """The same fields as plain JSON values."""
        plain: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return plain
