"""How many jobs run at once, and how many are worth claiming."""

import asyncio
import os
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING

from .._operations.demand import LAST_CHANCE, LENDERS, PROCESSES, SUSPECTS, THREADS, Demand
from .lookahead import Lookahead

if TYPE_CHECKING:
    from .attempt import Attempt

MOST_CLAIMS = 500
"""In one transaction. It bounds how long a cancel or another's dispatch waits for the worker."""

_WAVE = 24
"""How many start in one turn of the loop. The application gets its turns in between, and short jobs
end before the garbage collector has seen them."""

# Suspects run a few at a time, so that the next crash leaves few, and more with each that ends.
_FIRST_SUSPECTS, _MORE_SUSPECTS = 4, 2


class Slots:
    def __init__(self, concurrency: int, threads: int, per_queue: Mapping[str, int]) -> None:
        self._free = concurrency
        self._pools = {**per_queue, THREADS: threads, PROCESSES: max(4, os.cpu_count() or 1)}
        # Each pool has its own, or quick jobs elsewhere would have the worker hoard its slow ones.
        self._ahead, self._ahead_in = Lookahead(), {pool: Lookahead() for pool in self._pools}
        self._pools |= {SUSPECTS: _FIRST_SUSPECTS, LAST_CHANCE: 1, LENDERS: 2**62}
        self._most_suspects = _FIRST_SUSPECTS
        self._backlog: dict[tuple[str, ...], deque[Attempt]] = {}
        self._returning: deque[tuple[Attempt, Callable[[], bool], asyncio.Future[None]]] = deque()
        self.waiting = 0
        """How many jobs are claimed and not started."""
        self.started = 0
        self._is_wave_due = False

    @property
    def are_jobs_quick(self) -> bool:
        return self._ahead.are_jobs_quick and self._ahead.count > 0

    def demand(self) -> Demand:
        """While jobs are quick, it asks for more than there is room for."""
        pools = dict(self._pools)
        for pool, ahead in self._ahead_in.items():
            pools[pool] += ahead.count
        for needs, attempts in self._backlog.items():
            for pool in needs:
                pools[pool] -= len(attempts)
        at_once = self._free - self.waiting - len(self._returning)
        # A crash must be known to be the fault of a job at its last chance, and not a suspect's.
        if pools[LAST_CHANCE] < 1:
            pools[SUSPECTS] = 0
        elif pools[SUSPECTS] < self._most_suspects or at_once <= 0:
            pools[LAST_CHANCE] = 0
        return Demand(max(0, min(MOST_CLAIMS, at_once + self._ahead.count)), at_once, pools)

    def adapt(self, latency: float) -> None:
        for each in (self._ahead, *self._ahead_in.values()):
            each.adapt(2 * MOST_CLAIMS, latency)

    def stop_looking_ahead(self) -> None:
        for each in (self._ahead, *self._ahead_in.values()):
            each.stop()

    def enqueue(self, attempt: Attempt) -> None:
        if (attempts := self._backlog.get(attempt.pools)) is None:
            attempts = self._backlog[attempt.pools] = deque()
        attempts.append(attempt)
        self.waiting += 1

    def fill(self) -> None:
        if self._returning:
            self._readmit()
        if self._is_wave_due:
            return
        last = self.started + _WAVE
        for needs, attempts in self._backlog.items():
            while attempts and self._free > 0 and (not needs or self._fits(attempts[0])):
                if self.started == last:
                    self._is_wave_due = True
                    asyncio.get_running_loop().call_soon(self._next_wave)
                    return
                attempt = attempts.popleft()
                self.waiting -= 1
                self.started += 1
                self.take(attempt)
                attempt.start()

    def take(self, attempt: Attempt) -> None:
        attempt.holds_slot = True
        self._free -= 1
        for pool in attempt.pools:
            self._pools[pool] -= 1

    def release(self, attempt: Attempt, duration: float) -> None:
        if attempt.holds_slot:
            self._give_up(attempt)
        elif attempt.is_overdue:
            self._pools[THREADS] += 1
        self._ahead.note_finished(duration)
        for pool in attempt.pools:
            if pool in self._ahead_in:
                self._ahead_in[pool].note_finished(duration)
            elif pool == SUSPECTS:
                self._pools[pool] += _MORE_SUSPECTS
                self._most_suspects += _MORE_SUSPECTS

    def lend(self, attempt: Attempt) -> None:
        if attempt.holds_slot:
            self._give_up(attempt)
            self.fill()

    def leave_only_its_thread(self, attempt: Attempt) -> None:
        """It will not end, and other jobs must not wait for it."""
        self._pools[THREADS] -= 1
        self.lend(attempt)

    def turn_for(self, attempt: Attempt, is_needed: Callable[[], bool]) -> asyncio.Future[None]:
        """A slot for a job that has lent its own, ahead of those that have not started."""
        turn = asyncio.get_running_loop().create_future()
        self._returning.append((attempt, is_needed, turn))
        self.fill()
        return turn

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

    def _next_wave(self) -> None:
        self._is_wave_due = False
        self.fill()

    def _readmit(self) -> None:
        for _ in range(len(self._returning)):
            if self._free <= 0:
                return
            attempt, is_needed, turn = entry = self._returning.popleft()
            if turn.done():
                continue
            if not is_needed():
                turn.set_result(None)
            elif self._fits(attempt):
                self.take(attempt)
                turn.set_result(None)
            else:
                self._returning.append(entry)

    def _fits(self, attempt: Attempt) -> bool:
        return min(map(self._pools.__getitem__, attempt.pools), default=1) > 0

    def _give_up(self, attempt: Attempt) -> None:
        attempt.holds_slot = False
        self._free += 1
        for pool in attempt.pools:
            self._pools[pool] += 1
