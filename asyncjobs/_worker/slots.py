"""How many jobs run at once, and how many are worth claiming."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections import deque
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from .._operations.claim import PROCESSES, SUSPECTS, Demand
from .lookahead import Lookahead

if TYPE_CHECKING:
    from .attempt import Attempt

# Claims in one transaction. They bound how long the worker holds the write lock and the event loop,
# and so how long a cancel or another's dispatch waits. Plain jobs by themselves cost far less.
MOST_CLAIMS = 250
MOST_PLAIN_CLAIMS = 2000


class Slots:
    def __init__(
        self, concurrency: int, per_queue: Mapping[str, int], start: Callable[[Attempt], None]
    ) -> None:
        self._free, self._start = concurrency, start
        self._pools = {**per_queue, PROCESSES: max(4, os.cpu_count() or 1), SUSPECTS: 1}
        self._backlog: dict[tuple[str, ...], deque[Attempt]] = {}
        self._returning: deque[tuple[Attempt, asyncio.Future[None]]] = deque()
        self.waiting = 0
        """How many jobs are claimed and not started."""
        self.started = 0
        self.most_claims = MOST_CLAIMS

        # Each pool has its own, or quick jobs elsewhere would have the worker hoard its slow ones.
        self._ahead, self._ahead_in = Lookahead(), {pool: Lookahead() for pool in self._pools}
        self._lookaheads = self._ahead, *self._ahead_in.values()

    def demand(self) -> Demand:
        """While jobs are quick, it asks for more than there is room for."""
        pools = {pool: free + self._ahead_in[pool].count for pool, free in self._pools.items()}
        for needs, attempts in self._backlog.items():
            for pool in needs:
                pools[pool] -= len(attempts)
        total = self._free + self._ahead.count - self.waiting - len(self._returning)
        return Demand(max(0, min(self.most_claims, total)), pools)

    def adapt(self) -> None:
        for each in self._lookaheads:
            each.adapt(2 * self.most_claims)

    def enqueue(self, attempt: Attempt) -> None:
        if (attempts := self._backlog.get(attempt.pools)) is None:
            attempts = self._backlog[attempt.pools] = deque()
        attempts.append(attempt)
        self.waiting += 1

    def fill(self) -> None:
        if self._returning:
            self._readmit()
        for needs, attempts in self._backlog.items():
            while attempts and self._free > 0 and (not needs or self._fits(attempts[0])):
                attempt = attempts.popleft()
                self.waiting -= 1
                self.started += 1
                self._move(attempt, 1)
                self._start(attempt)

    def release(self, attempt: Attempt, duration: float) -> None:
        if attempt.holds_slot:
            self._move(attempt, -1)
        self._ahead.note_finished(duration)
        for pool in attempt.pools:
            if pool != SUSPECTS:
                self._ahead_in[pool].note_finished(duration)

    def withdraw(self, unwanted: Callable[[Attempt], bool]) -> Iterator[Attempt]:
        """Take claimed jobs that have not started out of the backlog."""
        for needs, attempts in self._backlog.items():
            kept = self._backlog[needs] = deque["Attempt"]()
            for attempt in attempts:
                if unwanted(attempt):
                    self.waiting -= 1
                    yield attempt
                else:
                    kept.append(attempt)

    def stop_looking_ahead(self) -> None:
        for each in self._lookaheads:
            each.stop()

    @contextlib.asynccontextmanager
    async def lent(self, attempt: Attempt) -> AsyncIterator[None]:
        """A job that waits for other work lets that work use its slot."""
        attempt.waits += 1
        if attempt.holds_slot:
            self._move(attempt, -1)
            self.fill()
        try:
            try:
                yield
            finally:
                attempt.waits -= 1
            if _needs_slot(attempt):  # it goes ahead of jobs that have not started
                turn = asyncio.get_running_loop().create_future()
                self._returning.append((attempt, turn))
                self.fill()
                await turn
        finally:
            # A wait that is cut short, as by a timeout, cannot wait for a slot. It overdraws.
            if _needs_slot(attempt):
                self._move(attempt, 1)

    def _readmit(self) -> None:
        for _ in range(len(self._returning)):
            if self._free <= 0:
                return
            attempt, turn = entry = self._returning.popleft()
            if turn.done():
                continue
            if not _needs_slot(attempt):
                turn.set_result(None)
            elif self._fits(attempt):
                self._move(attempt, 1)
                turn.set_result(None)
            else:
                self._returning.append(entry)

    def _fits(self, attempt: Attempt) -> bool:
        return all(self._pools[pool] > 0 for pool in attempt.pools)

    def _move(self, attempt: Attempt, change: int) -> None:
        attempt.holds_slot = change > 0
        self._free -= change
        for pool in attempt.pools:
            self._pools[pool] -= change


def _needs_slot(attempt: Attempt) -> bool:
    return not (attempt.holds_slot or attempt.waits or attempt.task is None)
