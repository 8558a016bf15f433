"""A runtime's options, checked."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from .._base.text import labels, nearest, whole_number
from .._plans.options import Middleware, queue_name
from .._stores.location import Durability
from .._worker.settings import WorkerSettings
from .._worker.threads import ThreadMiddleware


class Clock(Protocol):
    """What a runtime asks of `asyncjobs.testing.Clock`."""

    def _micros(self) -> int: ...

    def _govern(self, runtime: Any) -> None: ...


@dataclass(frozen=True, repr=False)  # `db` may hold a password
class Settings:
    db: str | os.PathLike[str]
    concurrency: int
    threads: int | None
    queues: tuple[str, ...] | Mapping[str, int] | None
    work: bool
    durability: Durability
    shutdown_timeout: float
    cancel_timeout: float
    keep: float | None
    middleware: tuple[Middleware, ...]
    clock: Clock | None
    thread_middleware: tuple[ThreadMiddleware, ...] = ()

    # For the command line.
    create: bool = True
    max_jobs: int | None = None

    # For tests.
    checks_replay: bool = False
    """Each workflow is replayed before it completes."""

    def for_worker(self) -> WorkerSettings:
        threads = self.threads or self.concurrency
        return WorkerSettings(
            self.concurrency,
            threads,
            self.queues,
            self.cancel_timeout,
            self.keep,
            self.max_jobs,
            self.checks_replay,
        )

    @property
    def patience(self) -> float:
        """How long a cancelled caller waits for its work to wind down."""
        return self.cancel_timeout + self.shutdown_timeout


def checked_queues(
    queues: Iterable[str] | Mapping[str, int] | None,
) -> tuple[str, ...] | Mapping[str, int] | None:
    if queues is None:
        return None
    if not (names := tuple(map(queue_name, labels(queues, "a queue's name")))):
        raise ValueError("queues is empty: give None for all queues, or work=False for none")
    if isinstance(queues, Mapping):
        return {q: whole_number(queues[q], f"the concurrency of {q!r}", least=1) for q in names}
    return names


def checked_durability(durability: Durability) -> Durability:
    if durability not in ("full", "process"):
        raise ValueError(
            f"there is no durability {durability!r}; {nearest(durability, ['full', 'process'])}"
        )
    return durability
