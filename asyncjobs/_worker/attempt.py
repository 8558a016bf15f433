"""One attempt at one claimed job, from its arguments to its report."""

import asyncio
import contextlib
import math
from collections.abc import Iterable, Sequence
from logging import DEBUG
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

from anyio import CancelScope

from .._base import log
from .._base.errors import InvalidArguments, InvalidPlan
from .._client.client import Client, calling_job, job_fields
from .._client.sources import run_reading_here
from .._operations.claim import Claims
from .._plans.compile import setting_below
from .._plans.job import known_jobs
from .._plans.plan import Plan
from .._rules.attempts import Report, What
from .._rules.ids import Ref
from .._rules.node import Node
from .._rules.spec import Blueprint, RateGate
from .._values import carried
from .arguments import fetch_arguments
from .context import running
from .groups import Group, Scopes, batch_around, is_cancelled, new_scope, scopes_up_to
from .interruption import REASON, Interruption
from .live_context import LiveContext
from .middleware import wrapped_call
from .outcomes import Hopeless, describe_failure, is_ctrl_c
from .threads import ThreadCall

if TYPE_CHECKING:
    from .worker import Worker

Reason = Literal["cancel", "timeout", "shutdown", "lost"]


class Attempt:
    # Defaults on the class, as most attempts never change them and there are very many attempts.
    reason: Reason | None = None
    """Why it was first interrupted. The exception cannot tell: a job may raise any of its own."""
    is_unwanted = False
    """It is to be given back, if it has not begun."""
    is_abandoned = is_overdue = False
    was_told_to_leave = False
    """It has seen `cancel_requested` in a shutdown, so what it returns may be unfinished."""
    holds_slot = False
    added: tuple[tuple[int, Blueprint], ...] = ()
    """Members for its batches, which are stored with its next checkpoint or its completion."""
    error: BaseException | None = None
    """What it failed with, until that has been logged."""

    calls: Sequence[Attempt] = ()
    """Of a collected job."""

    task: asyncio.Task[Any] | None = None
    group: Group | None = None
    """Set when it gets a slot."""
    thread: ThreadCall | None = None
    interruption: Interruption | None = None
    _own_scopes: Scopes
    _context: LiveContext | None = None
    _shield: CancelScope | None = None
    _timeout: float | None = None
    _staged: tuple[Plan[Any], Blueprint | None] | None = None

    def __init__(self, worker: Worker, node: Node, pools: tuple[str, ...], claims: Claims) -> None:
        self.worker, self.node, self.pools, self.claims = worker, node, pools, claims
        self.job = known_jobs[node.name]

    @property
    def context(self) -> LiveContext:
        if self._context is None:
            self._context = LiveContext(self)
        return self._context

    @property
    def is_alive(self) -> bool:
        """Safe to ask from any thread, also after the loop has closed."""
        task, thread = self.task, self.thread
        if thread is not None and thread.is_running:
            return True
        return not (task is None or task.done() or task.get_loop().is_closed())

    def start(self) -> None:
        batch = batch_around(self.node)
        self.group, self._own_scopes = self.worker.group.join(batch), scopes_up_to(batch, self.node)
        self.group.start(self._run, self.node.name)

    # Being interrupted.

    def cancel_scopes_of(self, plans: list[int]) -> None:
        """Cancel the job, or plans around it. Whether that reaches the job is up to the scopes."""
        assert self.group is not None
        scopes = self.group.scopes | self._own_scopes
        for id in plans:
            scopes[id].cancel(REASON)
        if is_cancelled(scopes):
            self._let_cancellation_in("cancel", None)

    def interrupt(self, reason: Reason, grace: float | None = None) -> None:
        """Cancel the job's own scope."""
        if self.group is not None:
            self._own_scopes[self.node.id].cancel(REASON)
        self._let_cancellation_in(reason, grace)

    def abandon(self) -> None:
        """The worker has closed, and will not hear how the attempt ends."""
        self.is_abandoned = True
        if self.thread is not None:
            self.thread.abandon()

    def _let_cancellation_in(self, reason: Reason, grace: float | None) -> None:
        worker, self.is_unwanted = self.worker, True
        self.reason = self.reason or ("shutdown" if worker.is_torn_down else reason)
        if self._shield is None or self.task is None:
            return
        if self.interruption is None:
            self.interruption = Interruption(self.task, self._shield, lambda: worker.overdue(self))
            if not worker.is_torn_down:  # else the job has had its one cancellation
                self.interruption.deliver()
        self.interruption.insist_after(worker.cancel_timeout if grace is None else grace)

    # As the caller of the runtime.

    def runs_under(self, client: Client) -> bool:
        return self.task is not None and client is self.worker.client

    def waiting_for(
        self, ref: Ref, *, to_end: bool
    ) -> contextlib.AbstractAsyncContextManager[None]:
        return self.worker.lending.waiting(self, ref, to_end)

    # Running.

    def report(self, what: What) -> Report:
        node = self.node
        report = Report(node.id, node.root or node.id, node.claim_id, what, node)
        if (context := self._context) is not None:
            report.exit_status = context.exit_status
            if context.fraction or context.message is not None or what == "running":
                report.progress, report.message = context.fraction, context.message
        return report

    def parts(self, report: Report) -> Sequence[tuple[Attempt, Report]]:
        """What one of its reports comes to for each of its calls."""
        return ((self, report),)

    def hand_in(self, report: Report) -> Sequence[tuple[Attempt, Report]]:
        """The parts of a report that is sure to be stored, with what the job has emitted."""
        parts = self.parts(report)
        for call, part in parts:
            if call._context is not None:
                part.output = call._context._output.take()
        return parts

    def log(self, level: int, event: str, **fields: Any) -> None:
        log.event(
            level, event, **job_fields(self.node, self.node.state.attempt(self.node)) | fields
        )

    def note_start(self) -> None:
        """Its function is about to be called, which is when a rate counts it."""
        if self.node.state.permits and isinstance(self.node.spec.gates[-1], RateGate):
            self.worker.progress.note_start(self)

    def stage_in_thread(self, value: Any) -> None:
        """A lazy batch is read where it was made, while what was injected is still open."""
        if isinstance(value, Plan) and value._weight == math.inf:
            reason = self.reason
            blueprint = run_reading_here(
                self._prepare(value),
                self.worker.client.loop,
                lambda: self.reason != reason or self.is_overdue,
            )
            self._staged = value, blueprint

    async def _run(self) -> None:
        """Whatever goes wrong, this ends in a report."""
        began = perf_counter()
        self.task = task = asyncio.current_task(self.worker.client.loop)
        running.set(self)
        calling_job.set(self)
        if variables := self.worker.host.access.carry:
            carried.restore(variables, self.node.top.state.dispatched.carried)
        # The innermost is the shield by which a cancellation is let in only once.
        scopes = [*dict.fromkeys(self._own_scopes.values()), shield := new_scope(shield=True)]
        for scope in scopes:
            scope.__enter__()  # as an ExitStack would, at a fraction of its cost
        self._shield = shield
        try:
            report = self.report("unstarted") if self.is_unwanted else await self._perform()
        except BaseException as error:  # also SystemExit, which would end the loop
            report = self._report_of(error)
        self._shield = None
        if self.interruption is not None:
            self.interruption.end()
        if task is not None and task.cancelling():
            # One that the job left pending would end the task, and the group would pass that on.
            with contextlib.suppress(asyncio.CancelledError):
                await asyncio.sleep(0)
        for scope in reversed(scopes):
            try:  # noqa: SIM105 - `suppress` costs two calls
                scope.__exit__(None, None, None)
            except RuntimeError:  # the job abandoned a generator inside a scope of its own
                pass
        self.worker.finished(self, report, perf_counter() - began)
        # The task's context refers to this attempt: without the cycle, both are freed at once.
        self.task = self.error = None

    async def _perform(self) -> Report:
        job, node, worker = self.job, self.node, self.worker
        try:
            args, kwargs = await self._arguments()
        except InvalidArguments as error:
            raise Hopeless(error) from None
        if self.reason is not None:
            return self.report("unstarted")
        if not job.is_async or job.middleware or job.signature.injected or worker.host.middleware:
            async with contextlib.AsyncExitStack() as stack:
                call = await wrapped_call(self, args, kwargs, stack)
                self._begin()
                value = await call()
                # Still inside, since a lazy batch that it returns may read what was injected.
                return await self._returned(value)
        self._begin()
        if node.state.permits:
            self.note_start()
        value = await job.fn(*args, **kwargs)
        return await self._returned(value)

    async def _arguments(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return self.job.signature.spread(await fetch_arguments(self))

    async def _returned(self, value: Any) -> Report:
        return await self._continue(value) if isinstance(value, Plan) else self._end(value)

    def _begin(self) -> None:
        if self.worker.logs_starts:
            self.log(DEBUG, "job_started")
        if timeout := self.node.spec.timeout or self.job.timeout:
            self._timeout = timeout
            self.worker.timeouts.begin(self, timeout)

    def _end(self, value: Any) -> Report:
        self._check_return()
        report = self.report("completed")
        try:
            report.result, report.added = self.job._dump_result(value), self.added
        except TypeError as error:
            raise Hopeless(error) from None
        return report

    async def _continue(self, plan: Plan[Any]) -> Report:
        is_staged = self._staged is not None and self._staged[0] is plan
        blueprint = self._staged[1] if self._staged and is_staged else await self._prepare(plan)
        report = self.report("completed")
        report.result, report.returned_plan, report.added = "null", blueprint, self.added
        return report

    async def _prepare(self, plan: Plan[Any]) -> Blueprint | None:
        self._check_return()
        try:
            dispatcher = self.worker.host.access.dispatcher
            return await dispatcher.returned_plan(plan, setting_below(self.node))
        except InvalidPlan as error:
            raise Hopeless(error) from None

    def _check_return(self) -> None:
        """The function has returned, which does not count if it was late or was cut short."""
        if self._timeout:
            self.worker.timeouts.end(self, self._timeout)
        if self.reason == "timeout":
            raise self._timeout_error()
        if self.was_told_to_leave:
            raise InterruptedError

    def _report_of(self, error: BaseException) -> Report:
        if self._timeout:
            self.worker.timeouts.end(self, self._timeout)
        if is_ctrl_c(error):  # it is meant for the program, and stops the loop as from any task
            self.reason = self.reason or "shutdown"
            self.worker.client.loop.call_soon(_raise, KeyboardInterrupt)
        if self.reason is None and self.worker.is_torn_down:
            self.reason = "shutdown"
        report = self.report("interrupted")
        if self.reason == "timeout" and not isinstance(error, TimeoutError):
            # The cancellation's frames show where the job was when its time ran out.
            error = self._timeout_error().with_traceback(error.__traceback__)
        if self.reason in (None, "timeout"):
            self.error = describe_failure(report, error, self.job, self.node)
        return report

    def _timeout_error(self) -> TimeoutError:
        return TimeoutError(f"the attempt took longer than its timeout of {self._timeout:g} s")


def ids_of(attempts: Iterable[Attempt]) -> set[int]:
    """Of the jobs that they have claimed."""
    return {call.node.id for attempt in attempts for call in attempt.calls or (attempt,)}


def _raise(error: type[BaseException]) -> None:
    raise error
