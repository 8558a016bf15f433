"""Jobs that wait for other work, and lend it their slots meanwhile."""

import contextlib
import time
from collections import Counter
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING

from .._rules.ids import Ref

if TYPE_CHECKING:
    from .attempt import Attempt
    from .worker import Worker

_LONG_WAIT = 0.25


class Lending:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.waits: Counter[Attempt] = Counter()
        self.names: Counter[str] = Counter()
        """Of the jobs that wait."""
        self.roots: Counter[int] = Counter()
        """Of what they wait for."""
        self._to_end: dict[Attempt, dict[Ref, float]] = {}
        self._reported: dict[Attempt, tuple[int, ...]] = {}

    @contextlib.asynccontextmanager
    async def waiting(self, attempt: Attempt, ref: Ref, to_end: bool) -> AsyncIterator[None]:
        worker, slots, name = self._worker, self._worker.slots, attempt.node.name
        self._count(attempt, ref, 1)
        if to_end:
            self._to_end.setdefault(attempt, {})[ref] = time.monotonic()
        if self.names[name] == 1:
            self.give_back_alike({name})
        slots.lend(attempt)
        worker.look_for_work()
        try:
            try:
                yield
            finally:
                self._count(attempt, ref, -1)
                self._forget(attempt, ref)
            if self._needs_slot(attempt):
                await slots.turn_for(attempt, lambda: self._needs_slot(attempt))
        finally:
            # A wait that is cut short, as by a timeout, cannot wait for a slot. It overdraws.
            if self._needs_slot(attempt):
                slots.take(attempt)

    def give_back_alike(self, names: set[str]) -> None:
        """Claimed jobs of the same names as lenders would only take a slot and lend it on."""
        self._worker.give_back(lambda each: each.node.name in names and not self.is_awaited(each))

    def is_awaited(self, attempt: Attempt) -> bool:
        return (attempt.node.root or attempt.node.id) in self.roots

    def report_long_waits(self) -> set[int]:
        """Store what they wait for, to find deadlocks by. Returns the roots of that."""
        roots, cutoff = set(), time.monotonic() - _LONG_WAIT
        for attempt, waits in self._to_end.items():
            long = [ref for ref, since in waits.items() if since < cutoff][:100]
            self._report(attempt, tuple([ref.id for ref in long]))
            roots.update([ref.root for ref in long])
        return roots

    def _report(self, attempt: Attempt, awaits: tuple[int, ...]) -> None:
        if awaits != self._reported.pop(attempt, ()):
            report = attempt.report("running")
            report.awaits = awaits
            self._worker.submit(report)
        if awaits:
            self._reported[attempt] = awaits

    def _forget(self, attempt: Attempt, ref: Ref) -> None:
        waits = self._to_end.get(attempt, {})
        if waits.pop(ref, None) is not None and ref.id in self._reported.get(attempt, ()):
            self._report(attempt, ())
        if not waits:
            self._to_end.pop(attempt, None)

    def _count(self, attempt: Attempt, ref: Ref, change: int) -> None:
        _add(self.waits, attempt, change)
        _add(self.names, attempt.node.name, change)
        _add(self.roots, ref.root, change)

    def _needs_slot(self, attempt: Attempt) -> bool:
        return not (attempt.holds_slot or attempt in self.waits or attempt.task is None)


def _add[T](counts: Counter[T], key: T, change: int) -> None:
    counts[key] += change
    if not counts[key]:
        del counts[key]
