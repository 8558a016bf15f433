"""One attempt at one claimed job, from its arguments to its report."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Awaitable
from contextlib import AsyncExitStack
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

from anyio import CancelScope

from .._base.errors import InvalidArguments, InvalidPlan
from .._operations.claim import Claims
from .._plans.compile import setting_below
from .._plans.job import known_jobs
from .._plans.plan import Plan
from .._rules.attempts import Report, What
from .._rules.node import Node
from .._rules.spec import PLAIN, Blueprint
from .._values.codec import Unfit, to_json
from . import events
from .arguments import fetch_arguments
from .context import running
from .interruption import Interruption
from .layers import layered_call
from .live_context import LiveContext
from .outcomes import Hopeless, describe_failure, is_ctrl_c
from .threads import ThreadCall

if TYPE_CHECKING:
    from .groups import Group
    from .worker import Worker

Reason = Literal["cancel", "timeout", "shutdown", "lost"]


class Attempt:
    # Defaults on the class, as most attempts never change them and there are very many attempts.
    reason: Reason | None = None
    """Why it was first interrupted. The exception cannot tell: a job may raise any of its own."""
    is_unwanted = False
    """It is to be given back, if it has not begun."""
    is_abandoned = False
    was_told_to_leave = False
    """It has seen `cancel_requested` in a shutdown, so what it returns may be unfinished."""
    pools: tuple[str, ...] = ()
    holds_slot = False
    waits = 0
    added: tuple[tuple[int, Blueprint], ...] = ()
    """Members for its batches, which are stored with its next checkpoint or its completion."""
    task: asyncio.Task[None] | None = None
    group: Group | None = None
    """Set when it gets a slot."""
    thread: ThreadCall | None = None
    interruption: Interruption | None = None
    _context: LiveContext | None = None
    _scopes: tuple[CancelScope, CancelScope] | None = None
    _timer: asyncio.TimerHandle | None = None

    def __init__(self, worker: Worker, node: Node, claims: Claims) -> None:
        self.worker, self.node, self.claims = worker, node, claims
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
        # A task and a context of its own, so that nothing carries over from a job or a request.
        self.task = asyncio.Task(
            self._run(),
            loop=self.worker.host.loop,
            name=self.node.name,
            context=contextvars.Context(),
        )

    def interrupt(self, reason: Reason, grace: float | None = None) -> None:
        is_torn_down = self.worker.is_torn_down
        self.reason, self.is_unwanted = (
            self.reason or ("shutdown" if is_torn_down else reason),
            True,
        )
        if self._scopes is None or self.task is None:
            return
        if self.interruption is None:
            self.interruption = Interruption(self.task, *self._scopes)
            if not is_torn_down:  # else the job has had its one cancellation
                self.interruption.deliver()
        self.interruption.insist_after(self.worker.cancel_timeout if grace is None else grace)

    def abandon(self) -> None:
        """The worker has closed, and will not hear how the attempt ends."""
        self.is_abandoned = True
        if self.thread is not None:
            self.thread.abandon()

    def note_start(self) -> None:
        """Its function is about to be called, which is when a rate counts it."""
        if self.node.state.places and self.node.spec.gates[-1].per:
            self.worker.progress.note_start(self)

    def batch_around(self, id: int) -> Node | None:
        """The plan with this id, if the job is below it and not by way of its callbacks."""
        children = (node for node in self.node.path() if node.parent == id and node.position >= 0)
        return next((node.up for node in children), None)

    def report(self, what: What) -> Report:
        node = self.node
        report = Report(node.id, node.root or node.id, node.claim, what, node.spec is PLAIN)
        if (context := self._context) is not None:
            report.exit_status = context.exit_status
            if context.fraction or context.message is not None or what == "running":
                report.progress, report.message = context.fraction, context.message
        return report

    async def _run(self) -> None:
        began = perf_counter()
        running.set(self)
        try:
            if self.is_unwanted:
                report = self.report("unstarted")
            elif self.job.can_wait or self.worker.host.middleware:
                report = await self._interruptibly(self._perform())
            else:  # nothing can interrupt it, and scopes would cost more than all the rest
                report = await self._perform()
        except KeyboardInterrupt:
            # It is meant for the program, and stops the loop as it would from any other task.
            assert self.task is not None
            self.task.add_done_callback(asyncio.Task.exception)
            self.reason = self.reason or "shutdown"
            self.worker.finished(self, self.report("interrupted"), perf_counter() - began)
            raise
        self.worker.finished(self, report, perf_counter() - began)
        # The task's context refers to this attempt: without the cycle, both are freed at once.
        self.task = None

    async def _interruptibly(self, work: Awaitable[Report]) -> Report:
        if self._scopes is not None:
            return await work
        with CancelScope() as outer, CancelScope(shield=True) as shield:
            self._scopes = outer, shield
            try:
                return await work
            except BaseException as error:  # the outer scope would swallow a cancellation
                return self._report_of(error)
            finally:
                self._scopes = None
                if self.interruption is not None:
                    self.interruption.end()
        raise AssertionError("no exception reaches the scopes")

    def _report_of(self, error: BaseException) -> Report:
        if self._timer is not None:
            self._timer.cancel()
        if is_ctrl_c(error):
            raise error if isinstance(error, KeyboardInterrupt) else KeyboardInterrupt
        if self.reason is None and self.worker.is_torn_down:
            self.reason = "shutdown"
        report = self.report("interrupted")
        if self.reason == "timeout" and not isinstance(error, TimeoutError):
            # The cancellation's frames show where the job was when its time ran out.
            error = self._timeout_error().with_traceback(error.__traceback__)
        if self.reason in (None, "timeout"):
            describe_failure(report, error, self.job, self.node)
        return report

    async def _perform(self) -> Report:
        job, node, worker = self.job, self.node, self.worker
        try:
            if node.args is None or node.spec.previous or node.state.checkpointed or worker.lost:
                named = await fetch_arguments(self)
                if self.reason is not None:
                    return self.report("unstarted")
            else:
                named = job.signature.load(node.args)
            args, kwargs = job.signature.spread(named)
        except InvalidArguments as error:
            return self._report_of(Hopeless(error))
        except BaseException as error:
            return self._report_of(error)

        try:
            if not job.is_bare or worker.host.middleware:
                return await self._call_in_layers(args, kwargs)
            self._begin()
            if node.state.places:
                self.note_start()
            value = await job.fn(*args, **kwargs)
            if isinstance(value, Plan):
                return await self._interruptibly(self._continue(value))
            return self._result(value)
        except BaseException as error:  # also SystemExit, which would end the loop
            return self._report_of(error)

    async def _call_in_layers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Report:
        async with AsyncExitStack() as stack:
            call = await layered_call(self, args, kwargs, stack)
            self._begin()
            value = await call()
            # Still inside, since a lazy batch that the job returns may read what was injected.
            return await self._continue(value) if isinstance(value, Plan) else self._result(value)
        raise AssertionError("nothing on the stack swallows an exception")

    def _begin(self) -> None:
        node, worker = self.node, self.worker
        if worker.logs_starts:
            events.job_started(node)
        if timeout := node.spec.timeout or self.job.timeout:
            self._timer = worker.host.loop.call_later(timeout, self.interrupt, "timeout")

    def _result(self, value: Any) -> Report:
        if self._timer is not None or self.reason is not None:
            self._check_return()
        report = self.report("completed")
        try:
            report.result, report.added = to_json(self.job.result_codec.checked(value)), self.added
        except Unfit as error:
            raise Hopeless(TypeError(f"{self.node.name}: the result: {error}")) from None
        return report

    async def _continue(self, plan: Plan[Any]) -> Report:
        self._check_return()
        try:
            continuation = await self.worker.host.continuation(plan, setting_below(self.node))
        except InvalidPlan as error:
            raise Hopeless(error) from None
        report = self.report("completed")
        report.result, report.continuation, report.added = "null", continuation, self.added
        return report

    def _check_return(self) -> None:
        """The function has returned, which does not count if it was late or was cut short."""
        if self._timer is not None:
            self._timer.cancel()
        if self.reason == "timeout":
            raise self._timeout_error()
        if self.was_told_to_leave:
            raise asyncio.CancelledError

    def _timeout_error(self) -> TimeoutError:
        limit = self.node.spec.timeout or self.job.timeout
        return TimeoutError(f"the attempt took longer than its timeout of {limit:g} s")


def running_attempt() -> Attempt | None:
    attempt = running.get()
    return attempt if isinstance(attempt, Attempt) else None
