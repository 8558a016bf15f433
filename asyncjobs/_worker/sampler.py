"""Counting a worker's attempts in memory, until they are recorded as trends."""

from collections import defaultdict
from math import log2

from .._base.time import SECOND
from .._queries.trends import BINS_PER_DOUBLING, Sample
from .._rules.node import Node


class Sampler:
    def __init__(self) -> None:
        self._counts = defaultdict[tuple[str, str, bool, int, int], int](int)

    def add(self, job: Node, has_failed: bool, duration: float) -> None:
        waited = (job.started_at or 0) - (job.state.run_at or job.created_at)
        self._counts[
            job.queue,
            job.name,
            has_failed,
            int(log2(waited) * BINS_PER_DOUBLING) if waited > 0 else 0,
            int(log2(duration * SECOND + 1) * BINS_PER_DOUBLING),
        ] += 1

    def take(self) -> Sample:
        sample = list(self._counts.items())
        self._counts.clear()
        return sample
