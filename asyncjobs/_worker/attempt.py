"""One attempt at one claimed job, from its arguments to its report."""

from __future__ import annotations

import asyncio
import contextvars
import inspect
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING, Any, Literal

from anyio import CancelScope
from anyio.to_thread import run_sync

from .._base.errors import InvalidArguments, InvalidPlan
from .._operations.claim import Claims
from .._operations.nodes import read_large
from .._plans.compile import setting_below
from .._plans.job import known_jobs
from .._plans.plan import Plan
from .._rules.attempts import Report, What
from .._rules.node import Node
from .._rules.spec import Blueprint
from .._values.codec import OPEN, Unfit, to_json
from . import events
from .context import running
from .injection import Factory, enter_sync
from .interruption import Interruption
from .live_context import LiveContext
from .outcomes import Hopeless, describe_failure
from .values import rebuild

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
    is_in_thread = False
    pools: tuple[str, ...] = ()
    holds_slot = False
    waits = 0
    added: tuple[tuple[int, Blueprint], ...] = ()
    """Members for its batches, which are stored with its next checkpoint or its completion."""
    task: asyncio.Task[None] | None = None
    group: Group | None = None
    """Set when it gets a slot."""
    _context: LiveContext | None = None
    _scopes: tuple[CancelScope, CancelScope] | None = None
    _interruption: Interruption | None = None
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
        task = self.task
        return self.is_in_thread or not (task is None or task.done() or task.get_loop().is_closed())

    def start(self) -> None:
        # A task and a context of its own, so that nothing carries over from a job or a request.
        self.task = asyncio.Task(
            self._run(),
            loop=self.worker.host.loop,
            name=self.node.name,
            context=contextvars.Context(),
        )

    def interrupt(self, reason: Reason, grace: float | None = None) -> None:
        self.reason, self.is_unwanted = self.reason or reason, True
        grace = self.worker.cancel_timeout if grace is None else grace
        if self._interruption is not None:
            self._interruption.hurry(grace)
        elif self._scopes is not None and self.task is not None:
            self._interruption = Interruption(self.task, *self._scopes, grace)

    def batch_around(self, id: int) -> Node | None:
        """The plan with this id, if the job is below it and not by way of its callbacks."""
        children = (node for node in self.node.path() if node.parent == id and node.position >= 0)
        return next((node.up for node in children), None)

    def report(self, what: What) -> Report:
        node = self.node
        report = Report(node.id, node.root or node.id, node.claim, what)
        if (context := self._context) is not None:
            report.exit_status = context.exit_status
            if context.fraction or context.message is not None:
                report.progress, report.message = context.fraction, context.message
        return report

    async def _run(self) -> None:
        began = perf_counter()
        running.set(self)
        if self.is_unwanted:
            report = self.report("unstarted")
        elif self.job.can_wait or self.worker.host.middleware:
            report = await self._interruptibly(self._perform())
        else:  # nothing can interrupt it, and scopes would cost more than all the rest
            report = await self._perform()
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
                if self._interruption is not None:
                    self._interruption.end()
        raise AssertionError("no exception reaches the scopes")

    def _report_of(self, error: BaseException) -> Report:
        if self._timer is not None:
            self._timer.cancel()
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
                named = await self._fetch_arguments()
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
            value = await job.fn(*args, **kwargs)
            if isinstance(value, Plan):
                return await self._interruptibly(self._continue(value))
            return self._result(value)
        except BaseException as error:  # also SystemExit, which would end the loop
            return self._report_of(error)

    async def _call_in_layers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Report:
        """With what is injected, inside middleware, and in a thread or a process."""
        async with AsyncExitStack() as stack:
            call = await self._prepare_call(args, kwargs, stack)
            for middleware in reversed(self.worker.host.middleware + self.job.middleware):
                call = partial(middleware, self.context, call)
            self._begin()
            value = await call()
            # Still inside, since a lazy batch that the job returns may read what was injected.
            return await self._continue(value) if isinstance(value, Plan) else self._result(value)
        raise RuntimeError("an injected generator swallowed the job's exception: re-raise it")

    async def _fetch_arguments(self) -> dict[str, Any]:
        node, signature = self.node, self.job.signature
        # An earlier attempt at the same job that lost its claim must end first.
        if earlier := [
            a.task
            for a in self.worker.lost
            if a.task and a.node.id == node.id and a.node.claim < node.claim
        ]:
            await asyncio.wait(earlier)
        read = partial(self.worker.host.read, patient=True)
        stored = node.args or await read(lambda tx: read_large(tx, "args", node.id))
        named = signature.load(stored or "{}")
        for name in node.spec.previous:
            previous = self.claims.inputs.get(node.state.input or 0)
            try:
                named[name] = await rebuild(previous, read, signature.codec(name))
            except Unfit as error:
                problem = f"PREVIOUS does not fit the parameter {name!r}: {error}"
                raise InvalidArguments(f"{node.name}: {problem}") from None
        if node.state.checkpointed:
            saved = await read(lambda tx: read_large(tx, "checkpoint", node.id))
            self.context.checkpoint = OPEN.load(saved or "null")
        return named

    async def _prepare_call(
        self, args: tuple[Any, ...], kwargs: dict[str, Any], stack: AsyncExitStack
    ) -> Callable[[], Awaitable[Any]]:
        job, worker = self.job, self.worker
        if job.process:
            child = await stack.enter_async_context(worker.processes().borrow())
            remote = partial(child.call, job, args, kwargs, self.context)
            return partial(run_sync, remote, abandon_on_cancel=True, limiter=worker.threads)
        injected, left = await worker.injector.supply(
            job.signature.injected, stack, in_thread=not job.is_async
        )
        call = partial(job.fn, *args, **kwargs, **injected)
        return call if job.is_async else partial(self._call_in_thread, call, left)

    async def _call_in_thread(self, call: Callable[..., Any], factories: dict[str, Factory]) -> Any:
        def in_thread() -> Any:
            self.is_in_thread = True
            try:
                with ExitStack() as stack:
                    return call(
                        **{name: enter_sync(each, stack) for name, each in factories.items()}
                    )
            finally:
                self.is_in_thread = False

        value = await run_sync(in_thread, limiter=self.worker.threads)
        # A decorator written as a plain function can hide an `async def`.
        return await value if inspect.iscoroutine(value) else value

    def _begin(self) -> None:
        node, worker = self.node, self.worker
        if worker.logs_starts:
            events.job_started(node)
        if timeout := node.spec.timeout or self.job.timeout:
            self._timer = worker.host.loop.call_later(timeout, self.interrupt, "timeout")
        if node.state.places and node.spec.gates[-1].per:
            worker.progress.note_start(self)

    def _result(self, value: Any) -> Report:
        if self._timer is not None:
            self._stop_timer()
        report = self.report("completed")
        try:
            report.result, report.added = to_json(self.job.result_codec.checked(value)), self.added
        except Unfit as error:
            raise Hopeless(TypeError(f"{self.node.name}: the result: {error}")) from None
        return report

    async def _continue(self, plan: Plan[Any]) -> Report:
        self._stop_timer()
        try:
            continuation = await self.worker.host.continuation(plan, setting_below(self.node))
        except InvalidPlan as error:
            raise Hopeless(error) from None
        report = self.report("completed")
        report.result, report.continuation, report.added = "null", continuation, self.added
        return report

    def _stop_timer(self) -> None:
        """The function has returned. If that was too late, the attempt fails all the same."""
        if self._timer is not None:
            self._timer.cancel()
        if self.reason == "timeout":
            raise self._timeout_error()

    def _timeout_error(self) -> TimeoutError:
        limit = self.node.spec.timeout or self.job.timeout
        return TimeoutError(f"the attempt took longer than its timeout of {limit:g} s")


def running_attempt() -> Attempt | None:
    attempt = running.get()
    return attempt if isinstance(attempt, Attempt) else None
