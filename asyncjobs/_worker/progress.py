"""News from running jobs, gathered so that a burst of it costs one write."""

import contextlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .attempt import Attempt
    from .worker import Worker

_INTERVAL = 0.05
_COST_PER_JOB = 0.0001  # with thousands reporting, they take turns less often


class Progress:
    def __init__(self, worker: Worker) -> None:
        self._worker, self._loop = worker, worker.client.loop
        self._unsent: set[Attempt] = set()
        self._is_planned = False
        self._interval = _INTERVAL

    def note(self, attempt: Attempt) -> None:
        """Safe from any thread."""
        self._unsent.add(attempt)
        if not self._is_planned:
            self._is_planned = True
            with contextlib.suppress(RuntimeError):  # the job has outlived the loop
                self._loop.call_soon_threadsafe(self._loop.call_later, self._interval, self._send)

    def note_start(self, attempt: Attempt) -> None:
        """A rate counts from a job's real start, which must not be later than this report."""
        self._unsent.add(attempt)
        if attempt.job.is_async:
            self._loop.call_soon(self._send)
        else:
            self._loop.call_later(_INTERVAL / 5, self._send)

    def _send(self) -> None:
        self._is_planned = False
        count = len(self._unsent)
        self._interval = max(_INTERVAL, count * _COST_PER_JOB)
        for _ in range(count):
            attempt = self._unsent.pop()
            if attempt.task is not None:
                for _, report in attempt.hand_in(attempt.report("running")):
                    self._worker.submit(report)
