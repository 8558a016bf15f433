"""The worker: asks for jobs, starts them in their groups, and hands in what became of them."""

import asyncio
import math
import os
import secrets
import socket
import time
from collections.abc import Callable, Mapping
from functools import partial
from logging import DEBUG, INFO, WARNING
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from .._base import log
from .._base.errors import InvalidState
from .._operations.claim import ClaimStatus
from .._operations.demand import LAST_CHANCE, LENDERS, Claimant, Demand
from .._operations.exchange import Offer, Reply
from .._operations.saving import MOST_BYTES
from .._rules.attempts import Report, ends_its_siblings
from .._rules.snoozes import closed_by, shared_gate
from .attempt import Attempt, ids_of
from .collected import CollectedAttempt
from .groups import Group
from .host import Host
from .injection import Factory, Injector
from .lending import Lending
from .outcomes import log_outcome
from .own_tasks import OwnTasks
from .progress import Progress
from .sampler import Sampler
from .settings import WorkerSettings
from .slots import MOST_CLAIMS, Slots
from .thread_pool import ThreadPool
from .timeouts import Timeouts
from .workflows.memory import Executions
from .workflows.turn import attempt_class

if TYPE_CHECKING:
    from .processes import Processes

_STALL_CHECK = 0.025
_TURN = 32
_PEERS_TURN = 0.03  # for other workers to take their share
_LAST_CHANCE_ALONE = 1.0


class Worker:
    def __init__(
        self,
        host: Host,
        settings: WorkerSettings,
        overrides: Mapping[Factory, Factory],
        tasks: TaskGroup,
    ) -> None:
        self.host, self.client, self.settings = host, host.client, settings
        self.read = partial(self.client.read, patient=True)
        self.cancel_timeout = settings.cancel_timeout
        self.claimant = Claimant(secrets.randbits(62) + 1, settings.queue_ranks)
        self.slots = Slots(settings.concurrency, settings.threads, settings.per_queue)
        self.lending, self.progress = Lending(self), Progress(self)
        self.injector = Injector(overrides, tasks)
        self.executions = Executions()
        self.paused: set[str] = set()
        self.threads = ThreadPool(settings.threads)
        self.timeouts = Timeouts[Attempt](lambda attempt: attempt.interrupt("timeout"))
        self._processes: Processes | None = None
        # Its task is in no other group, which would have to wait for a job that never ends.
        self._tasks = OwnTasks()
        self.group = Group(self._tasks)
        self.task = asyncio.create_task(self._tasks.run(), name="asyncjobs-jobs")

        self.attempts: dict[int, Attempt] = {}
        """By node id: the claimed jobs, started or not."""
        self.lost: set[Attempt] = set()
        """Attempts that still run although their claim is gone."""
        self.reports: list[Report] = []
        self.is_reporting = False
        """An exchange with reports is under way, and may bring the jobs that follow them."""
        self.allowance: float = settings.max_jobs or math.inf
        """How many more jobs it may claim."""
        self.is_taking_work = True
        self.sampler, self.completed = Sampler(), 0
        self._label = f"{socket.gethostname()}:{os.getpid()}"
        self.on_idle: Callable[[], None] = lambda: None
        self.logs_starts = self._logs_info = False
        self._wants_exchange, self._wants_review, self._is_refill_planned = True, False, False
        self._timer: asyncio.TimerHandle | None = None
        self._stall_timer: asyncio.TimerHandle | None = None
        self._claims_again_at, self._shares_taken = 0.0, 0
        self._offered_at = self._latency = 0.0
        self._hung_threads, self._last_snooze = 0, 0
        # A group stays open until what follows its last job is known, which may be its next job.
        self._left_groups: list[Group] = []
        self._reported_groups: list[Group] = []

    @property
    def id(self) -> int:
        return self.claimant.id

    # What the writer calls, before and after each transaction.

    def offer(self, *, anyway: bool, may_claim: bool) -> Offer | None:
        if not (anyway or self.reports or self._wants_exchange or self._wants_review):
            return None
        self.slots.adapt(self._latency)
        self._offered_at = time.monotonic()
        self._reported_groups += self._left_groups
        self._left_groups = []
        count = size = 0
        for report in self.reports[: 2 * MOST_CLAIMS]:
            count += 1
            if (size := size + report.size_in_bytes()) >= MOST_BYTES:
                may_claim = False  # or results would gather faster than they are stored
                break
        reports, self.reports = self.reports[:count], self.reports[count:]
        offer = Offer(self.claimant, self.demand() if may_claim else Demand(), reports)
        offer.review_all, self.is_reporting = self._wants_review, bool(reports)
        self._wants_exchange, self._wants_review = size >= MOST_BYTES, False
        return offer

    def least_offer(self) -> Offer:
        """For a transaction that must be quick: only to hear what it does to this worker's jobs."""
        self._wants_exchange = True
        return Offer(self.claimant, Demand(), serves_timers=False)

    def take_back(self, offer: Offer) -> None:
        """The transaction did not commit."""
        self.reports[:0], self.is_reporting = offer.reports, False
        self._wants_exchange = self.is_taking_work
        self._wants_review |= offer.review_all and self.is_taking_work

    def receive(self, offer: Offer, reply: Reply) -> None:
        self.is_reporting = False
        if offer.demand.total:
            self._latency += (min(time.monotonic() - self._offered_at, 0.1) - self._latency) / 8
        claims, self.paused = reply.claims, reply.paused
        if reply.statuses is not None:
            self._obey(reply, reply.statuses)
        if reply.last_snooze is not None and reply.last_snooze > self._last_snooze:
            self._last_snooze = reply.last_snooze
            self.give_back(lambda _: True)  # it may be about the jobs that were claimed ahead
        if claims.jobs:
            self._logs_info = log.enabled(INFO)
            self.logs_starts = self._logs_info and log.enabled(DEBUG)
            self.allowance -= len(claims.jobs)
            for node, pools in zip(claims.jobs, claims.pools, strict=True):
                if node.id in self.attempts:
                    self._lose(self.attempts[node.id])
                self.attempts[node.id] = attempt = attempt_class(node)(self, node, pools, claims)
                self.slots.enqueue(attempt)
            if began_to_lend := self.lending.names.keys() - offer.demand.lenders:
                self.lending.give_back_alike(began_to_lend)  # while this claim was on its way
            if LAST_CHANCE in claims.pools[0]:
                self._pause_claims(_LAST_CHANCE_ALONE)
        if offer.demand.total:
            self._shares_taken = self._shares_taken + 1 if claims.left_some else 0
            if claims.left_some:
                self._pause_claims(_PEERS_TURN)
        if reply.paused or not self.is_taking_work:
            self.give_back(lambda a: a.node.queue in reply.paused or not self.is_taking_work)
        self.slots.fill()
        if self.slots.waiting and self._stall_timer is None:
            self._watch_backlog()
        while self._reported_groups:
            self._reported_groups.pop().leave()
        if 0 < offer.demand.total == len(claims.jobs) and self.demand().total > 0:
            self._wants_exchange = True
        self._wake_in(reply.wake_in)

    def catch_up(self) -> None:
        self.look_for_work()
        self.check_claims()

    # What the runtime's other loops call.

    def demand(self) -> Demand:
        if not self.is_taking_work or time.monotonic() < self._claims_again_at:
            return Demand()
        demand = self.slots.demand()
        demand.total = int(min(demand.total, self.allowance))
        if lenders := self.lending.names:
            demand.lenders, demand.awaited = set(lenders), set(self.lending.roots)
            alike = sum([attempt.node.name in lenders for attempt in self.attempts.values()])
            demand.pools[LENDERS] = self.settings.concurrency - alike
        if not self.slots.are_jobs_quick:
            demand.shares_taken = self._shares_taken
        return demand

    def look_for_work(self) -> None:
        self._wants_exchange = True
        self.client.writer.wake()

    def check_claims(self, *, even_if_idle: bool = False) -> None:
        if self.attempts or even_if_idle:
            self._wants_review = True
            self.client.writer.wake()

    def is_quiet(self, *, but_for_waiters: bool = False) -> bool:
        """Whether no job is at work here, and every outcome has been handed to the writer."""
        waiting = self.lending.waits if but_for_waiters else ()
        return not self.reports and all(attempt in waiting for attempt in self.attempts.values())

    def give_back(self, unwanted: Callable[[Attempt], bool]) -> None:
        for attempt in self.slots.withdraw(unwanted):
            self._forget(attempt)
            self.allowance += 1
            for _, report in attempt.parts(attempt.report("unstarted")):
                self.submit(report)

    def stop_taking_work(self) -> None:
        self.is_taking_work = False
        self.give_back(lambda _: True)

    def close(self) -> list[Attempt]:
        """Let go of everything. Returns the attempts that would not end."""
        stragglers = [*self.attempts.values(), *self.lost]
        for attempt in stragglers:
            attempt.abandon()
            if attempt.is_alive:
                attempt.log(WARNING, "job_outlives_shutdown")
        self.group.close()
        self._tasks.close()
        self.injector.close()
        self.executions.close()
        self.threads.close()
        self.timeouts.close()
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
        return self.task.cancelling() > 0

    def processes(self) -> Processes:
        from .processes import Processes  # multiprocessing is slow to import

        # Slots bound its threads. The default limiter is the application's, and has only 40.
        self._processes = self._processes or Processes(anyio.CapacityLimiter(math.inf))
        return self._processes

    def submit(self, report: Report) -> None:
        self.reports.append(report)
        self.client.writer.wake()

    def overdue(self, attempt: Attempt) -> None:
        """Its time to clean up has run out. A job in a thread goes on regardless."""
        if attempt.is_overdue or attempt.thread is None or not attempt.thread.is_running:
            return
        attempt.is_overdue = True
        remedy = "a thread cannot be interrupted: have it check current().cancel_requested"
        attempt.log(WARNING, "job_overdue", reason=attempt.reason, remedy=remedy)
        attempt.context.progress(0, message=f"overdue: it goes on despite a {attempt.reason}")
        self.slots.leave_only_its_thread(attempt)
        self._count_hung_threads(1)
        self.look_for_work()

    def finished(self, attempt: Attempt, report: Report, duration: float) -> None:
        if attempt.is_abandoned:
            return
        self._forget(attempt)
        assert attempt.group is not None
        self._left_groups.append(attempt.group)
        self.slots.release(attempt, duration)
        for call, outcome in attempt.hand_in(report):
            self._note_outcome(call, outcome, duration)
        if attempt.is_overdue:
            self._count_hung_threads(-1)
        if LAST_CHANCE in attempt.pools:
            self._claims_again_at = 0.0
        if not self.completed % _TURN and self.slots.waiting:
            # The store's thread needs the GIL between statements, and would wait 5 ms for it each
            # time. Letting it go first has the database work while the next jobs run.
            time.sleep(1e-6)
        if not self._is_refill_planned:
            self._is_refill_planned = True
            self.client.loop.call_soon(self._refill)

    # Its own.

    def _note_outcome(self, attempt: Attempt, report: Report, duration: float) -> None:
        report.worker = self._label
        self.reports.append(report)
        if report.what == "completed":
            self.completed += 1
            self.sampler.add(attempt.node, False, duration)
        elif report.what == "failed":
            self.sampler.add(attempt.node, True, duration)
            # Jobs claimed ahead must not start while the failure that cancels them is being stored.
            if report.after is None and self.slots.waiting and ends_its_siblings(attempt.node):
                self.give_back(lambda each: each.node.root == attempt.node.root)
        elif report.is_shared:
            closed = shared_gate(attempt.node).name
            self.give_back(lambda each: closed in closed_by(each.node))
        if self._logs_info or report.error is not None:
            log_outcome(attempt, report, duration)

    def _refill(self) -> None:
        """Once for all the jobs that have finished in one turn of the loop."""
        self._is_refill_planned = False
        self.slots.fill()
        self.client.writer.wake()

    def _obey(self, reply: Reply, statuses: Mapping[int, ClaimStatus]) -> None:
        for attempt in list(self.attempts.values()):
            if isinstance(attempt, CollectedAttempt):
                if not attempt.obey(reply.reviewed, statuses):
                    self._lose(attempt)
                continue
            node = attempt.node
            if reply.reviewed is not None and (node.root or node.id) not in reply.reviewed:
                continue
            status = statuses.get(node.id)
            if status is None or status.claim_id != node.claim_id:
                self._lose(attempt)
                continue
            attempt.is_unwanted |= not status.may_start
            if status.interrupted and attempt.group is not None:
                attempt.cancel_scopes_of(status.interrupted)
        self.give_back(lambda attempt: attempt.is_unwanted)
        # After a failover, the store may hold claims whose reports it has lost.
        if forgotten := statuses.keys() - self.attempts.keys():
            unsettled = [self.reports, *self.client.writer.doubtful]
            forgotten -= {report.job for reports in unsettled for report in reports}
            for id in forgotten - ids_of([*self.attempts.values(), *self.lost]):
                self.submit(Report(id, statuses[id].root, statuses[id].claim_id, "interrupted"))

    def _lose(self, attempt: Attempt) -> None:
        attempt.interrupt("lost")
        if attempt.group is not None:
            del self.attempts[attempt.node.id]
            self.lost.add(attempt)
            attempt.log(WARNING, "job_claim_lost")
        else:
            self.give_back(lambda each: each is attempt)

    def _forget(self, attempt: Attempt) -> None:
        if self.attempts.get(attempt.node.id) is attempt:
            del self.attempts[attempt.node.id]
        else:
            self.lost.discard(attempt)
        if not self.attempts:
            self.on_idle()

    def _count_hung_threads(self, change: int) -> None:
        self._hung_threads += change
        if self._hung_threads < self.settings.threads:
            self.client.health.works("threads")
        else:
            cause = f"all {self._hung_threads} threads are taken by overdue jobs"
            self.client.health.fails("threads", InvalidState(f"{cause}: no `def` job can run"))

    def _pause_claims(self, seconds: float) -> None:
        self._claims_again_at = time.monotonic() + seconds
        self.client.loop.call_later(seconds + 0.002, self.look_for_work)

    def _wake_in(self, seconds: float | None) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if not (self.is_taking_work or self.attempts):
            return  # a backlog of timers or gates must not keep it from leaving
        if seconds == 0:
            self.look_for_work()
        elif seconds is not None:
            # Some loops count whole milliseconds, and would wake too early.
            self._timer = self.client.loop.call_later(seconds + 0.001, self.look_for_work)

    def _watch_backlog(self) -> None:
        self._stall_timer = self.client.loop.call_later(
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
