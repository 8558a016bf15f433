"""The worker: asks for jobs, starts them in their groups, and hands in what became of them."""

from __future__ import annotations

import asyncio
import math
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from logging import DEBUG, INFO, WARNING
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from .._base import log
from .._operations.claim import PROCESSES, SUSPECTS, Abilities, Demand, Taker, Verdict
from .._operations.shift import Order, Shift
from .._plans.job import needs_process
from .._rules.attempts import Report
from .._rules.node import HARD
from .._rules.spec import PLAIN
from .._rules.waiting import SUSPECT_AFTER
from . import events
from .attempt import Attempt
from .groups import Groups
from .host import Host
from .injection import Injector
from .progress import Progress
from .slots import MOST_CLAIMS, MOST_PLAIN_CLAIMS, Slots

if TYPE_CHECKING:
    from .processes import Processes

_STALL_CHECK = 0.025
_TURN = 32
_NOTHING = Demand(0, {})


class Worker:
    def __init__(
        self,
        host: Host,
        tasks: TaskGroup,
        concurrency: int,
        queues: Sequence[str] | Mapping[str, int] | None,
        cancel_timeout: float,
    ) -> None:
        self.id = secrets.randbits(62) + 1
        self.host, self.cancel_timeout = host, cancel_timeout
        self._per_queue = per_queue = queues if isinstance(queues, Mapping) else {}
        ranks = None if queues is None else {q: i * (not per_queue) for i, q in enumerate(queues)}
        self.abilities = Abilities(needs_process, ranks)
        self._groups = Groups(tasks)
        self.slots = Slots(concurrency, per_queue, self._groups.start)
        self.progress = Progress(self)
        self.injector = Injector(host.runtime.overrides, tasks)
        # Slots bound the threads. The default limiter is the application's, and has only 40.
        self.threads = anyio.CapacityLimiter(math.inf)
        self._processes: Processes | None = None
        # In no scope, so it is cancelled only when all tasks are, as at the end of `asyncio.run`.
        self._canary = asyncio.create_task(asyncio.Event().wait(), name="asyncjobs-canary")

        self.attempts: dict[int, Attempt] = {}
        """By node id: the claimed jobs, started or not."""
        self.lost: set[Attempt] = set()
        """Attempts that still run although their claim is gone."""
        self.reports: list[Report] = []
        self.allowance: float = math.inf
        """How many more jobs it may claim."""
        self.is_taking_work = True
        self.completed = self.failed = 0
        self.on_idle: Callable[[], None] = lambda: None

        self._wants_shift, self._wants_review, self._is_tidy_planned = True, False, False
        self._timer: asyncio.TimerHandle | None = None
        self._stall_timer: asyncio.TimerHandle | None = None
        self._logs_info = self.logs_starts = False

    # What the writer calls, before and after each transaction.

    def order(self, *, anyway: bool, may_claim: bool) -> Order | None:
        if not (anyway or self.reports or self._wants_shift or self._wants_review):
            return None
        self.slots.adapt()
        self._groups.note_reported()
        most = 2 * self.slots.most_claims
        reports, self.reports = self.reports[:most], self.reports[most:]
        demand = self.demand() if may_claim else _NOTHING
        order = Order(Taker(self.id, self.abilities, demand), reports, self._wants_review)
        self._wants_shift = self._wants_review = False
        return order

    def least_order(self) -> Order:
        """For a transaction that must be quick: only to hear what it does to this worker's jobs."""
        self._wants_shift = True
        return Order(Taker(self.id, self.abilities, _NOTHING), [], False, serves_timers=False)

    def take_back(self, order: Order) -> None:
        """The transaction did not commit."""
        self.reports[:0] = order.reports
        self._wants_shift = True
        self._wants_review |= order.review_all

    def receive(self, order: Order, shift: Shift) -> None:
        if shift.verdicts is not None:
            self._obey(shift, shift.verdicts)
        if jobs := shift.claims.jobs:
            self._logs_info = log.enabled(INFO)
            self.logs_starts = self._logs_info and log.enabled(DEBUG)
            self.allowance -= len(jobs)
            are_plain = all(node.parent is None and node.spec is PLAIN for node in jobs)
            self.slots.most_claims = MOST_PLAIN_CLAIMS if are_plain else MOST_CLAIMS
            for node in jobs:
                self._accept(Attempt(self, node, shift.claims))
        if shift.paused or not self.is_taking_work:
            self.give_back(lambda a: a.node.queue in shift.paused or not self.is_taking_work)
        self.slots.fill()
        if self.slots.waiting and self._stall_timer is None:
            self._watch_backlog()
        self._groups.close_unneeded(jobs)
        self._wants_shift |= 0 < order.taker.demand.total == len(jobs) and self.demand().total > 0
        self._wake_in(shift.wake_in)

    # What the runtime's other loops call.

    def demand(self) -> Demand:
        if not self.is_taking_work:
            return _NOTHING
        demand = self.slots.demand()
        demand.total = int(min(demand.total, self.allowance))
        return demand

    def look_for_work(self) -> None:
        self._wants_shift = True
        self.host.wake_writer()

    def check_claims(self) -> None:
        if self.attempts:
            self._wants_review = True
            self.host.wake_writer()

    def _wake_in(self, seconds: float | None) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if seconds == 0:
            self.look_for_work()
        elif seconds is not None:
            # Some loops count whole milliseconds, and would wake too early.
            self._timer = self.host.loop.call_later(seconds + 0.001, self.look_for_work)

    def give_back(self, unwanted: Callable[[Attempt], bool]) -> None:
        for attempt in self.slots.withdraw(unwanted):
            self._forget(attempt)
            self.allowance += 1
            self.submit(attempt.report("unstarted"))

    def stop_taking_work(self) -> None:
        self.is_taking_work = False
        self.give_back(lambda _: True)

    def close(self) -> list[Attempt]:
        """Let go of everything. Returns the attempts that would not end."""
        stragglers = [*self.attempts.values(), *self.lost]
        for attempt in stragglers:
            attempt.abandon()
            if attempt.group is not None:
                self._groups.leave(attempt)
            if attempt.is_alive:
                events.job_event(WARNING, "job_outlives_shutdown", attempt.node)
        self._groups.close()
        self._canary.cancel()
        self.injector.close()
        if self._processes is not None:
            self._processes.close()
        self.is_taking_work = False
        for timer in (self._timer, self._stall_timer):
            if timer is not None:
                timer.cancel()
        return stragglers

    # What attempts call.

    @property
    def is_torn_down(self) -> bool:
        """Whether every task on the loop has been cancelled, which is no fault of any job."""
        return self._canary.cancelling() > 0

    def processes(self) -> Processes:
        from .processes import Processes  # multiprocessing is slow to import

        self._processes = self._processes or Processes(self.threads)
        return self._processes

    def submit(self, report: Report) -> None:
        self.reports.append(report)
        self.host.wake_writer()

    def finished(self, attempt: Attempt, report: Report, duration: float) -> None:
        if attempt.is_abandoned:
            return
        self._forget(attempt)
        self._groups.leave(attempt)
        self.slots.release(attempt, duration)
        self.reports.append(report)
        if report.what == "completed":
            self.completed += 1
        elif report.what == "failed":
            self.failed += 1
            if report.after is None and self.slots.waiting:
                self._spare_siblings(attempt)
        if not self.completed % _TURN and self.slots.waiting:
            # The store's thread needs the GIL between statements, and would wait 5 ms for it each
            # time. Letting it go first has the database work while the next jobs run.
            time.sleep(1e-6)
        if not self._is_tidy_planned:
            self._is_tidy_planned = True
            self.host.loop.call_soon(self._tidy)
        if self._logs_info or report.error is not None:
            events.job_ended(attempt.node, report, attempt.reason, duration)

    # Its own.

    def _tidy(self) -> None:
        """Once for all the jobs that have finished in one turn of the loop."""
        self._is_tidy_planned = False
        self.slots.fill()
        self.host.wake_writer()

    def _accept(self, attempt: Attempt) -> None:
        node = attempt.node
        if node.id in self.attempts:
            self._lose(self.attempts[node.id])
        if node.queue in self._per_queue:
            attempt.pools = (node.queue,)
        if attempt.job.process:
            attempt.pools += (PROCESSES,)
        if node.state.crashes >= SUSPECT_AFTER:
            attempt.pools += (SUSPECTS,)
        self.attempts[node.id] = attempt
        self.slots.enqueue(attempt)

    def _obey(self, shift: Shift, verdicts: Mapping[int, Verdict]) -> None:
        for attempt in list(self.attempts.values()):
            node = attempt.node
            if shift.reviewed is not None and (node.root or node.id) not in shift.reviewed:
                continue
            verdict = verdicts.get(node.id)
            if verdict is None or verdict.claim != node.claim:
                self._lose(attempt)
            elif verdict.cancel or verdict.held:
                attempt.is_unwanted = True
                if verdict.cancel == HARD and attempt.group is not None:
                    self._groups.cancel(attempt, verdict.branch)
        self.give_back(lambda attempt: attempt.is_unwanted)

    def _lose(self, attempt: Attempt) -> None:
        attempt.interrupt("lost")
        if attempt.group is not None:
            del self.attempts[attempt.node.id]
            self.lost.add(attempt)
            events.job_event(WARNING, "job_claim_lost", attempt.node)
        else:
            self.give_back(lambda each: each is attempt)

    def _forget(self, attempt: Attempt) -> None:
        if self.attempts.get(attempt.node.id) is attempt:
            del self.attempts[attempt.node.id]
        else:
            self.lost.discard(attempt)
        if not self.attempts:
            self.on_idle()

    def _spare_siblings(self, failed: Attempt) -> None:
        """Jobs claimed ahead must not start while the failure that cancels them is being stored."""
        batches = (each for each in failed.node.path() if each.kind == "batch")
        if (batch := next(batches, None)) is not None and not batch.spec.allow_failures:
            self.give_back(lambda attempt: attempt.node.root == failed.node.root)

    def _watch_backlog(self) -> None:
        self._stall_timer = self.host.loop.call_later(
            _STALL_CHECK, self._check_backlog, self.slots.started
        )

    def _check_backlog(self, started_before: int) -> None:
        """Jobs have turned slow: other workers may have room for those that were claimed ahead."""
        self._stall_timer = None
        if self.slots.waiting > 16 * (self.slots.started - started_before):
            self.slots.stop_looking_ahead()
            self.give_back(lambda _: True)
        elif self.slots.waiting:
            self._watch_backlog()
