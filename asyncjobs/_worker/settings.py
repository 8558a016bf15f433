"""How a worker is to work."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class WorkerSettings:
    concurrency: int
    threads: int
    queues: tuple[str, ...] | Mapping[str, int] | None
    cancel_timeout: float
    keep: float | None
    max_jobs: int | None
    checks_replay: bool

    @property
    def per_queue(self) -> Mapping[str, int]:
        return self.queues if isinstance(self.queues, Mapping) else {}

    @property
    def queue_ranks(self) -> Mapping[str, int] | None:
        """Queues with their own concurrency are all of one rank."""
        if self.queues is None:
            return None
        return {queue: 0 if self.per_queue else rank for rank, queue in enumerate(self.queues)}
