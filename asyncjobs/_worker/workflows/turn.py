"""Taking a workflow's turn: under a claim of its own, or right after the step that it awaited."""

import asyncio
from functools import partial
from logging import ERROR

from msgspec.structs import replace

from ..._base.errors import InvalidArguments, InvalidPlan, NotFound, StoreError
from ..._base.snapshot import Failure, failure_from
from ..._client.staging import CHUNK_WEIGHT
from ..._plans.compile import compile_plan, setting_below
from ..._plans.containers import chain
from ..._plans.job import known_jobs
from ..._plans.plan import Awaited, Plan
from ..._rules.attempts import Report
from ..._rules.kinds.workflow import workflow_state
from ..._rules.node import Node
from ..._rules.turns import Decision, Turn, Verdict
from ..._values.codec import Unfit
from ..attempt import Attempt
from ..collected import CollectedAttempt
from ..outcomes import is_ctrl_c
from .coroutine import Raised
from .execution import Execution, step_failure
from .replay import Diverged, Replay


class TurnAttempt(Attempt):
    """A claimed workflow."""

    def cancel_scopes_of(self, plans: list[int]) -> None:
        """A cancel reaches the code by the rules, at an `await`, and the same way on replay."""

    async def _perform(self) -> Report:
        node, memory = self.node, self.worker.executions
        execution = memory.take(node)
        try:
            replay = Replay(self.worker.client, node)
            if execution is None or not await replay.catch_up(execution):
                if execution is not None:
                    execution.drop()
                await replay.from_the_top(execution := await self._execution())
            if self.worker.settings.checks_replay and not isinstance(execution.at, Awaited):
                await self._replay_once_more(replay)
            decision = await self._decide(execution)
            if decision.what == "awaited":
                memory.keep(node, execution)
                execution = None
        except Diverged as diverged:
            self.log(ERROR, "workflow_diverged", error=diverged.error.message)
            decision = _without_code("diverged", node, diverged.error)
        except InvalidArguments as error:
            self.log(ERROR, "job_failed", error=str(error), exc_info=error)
            decision = _without_code("raised", node, failure_from(error, node.name))
        finally:
            if execution is not None:
                execution.drop()
        report = self.report("decided")
        report.decision = decision
        return report

    async def _execution(self) -> Execution:
        job, node = self.job, self.node
        try:
            args, kwargs = await self._arguments()
        except InvalidArguments as error:
            if workflow_state(node).last_member() is not None:
                raise Diverged(node, f"its arguments no longer fit: {error}") from None
            raise
        size = 5000 + len(node.args) if node.args else 1024 * 1024
        return Execution(node, partial(job.fn, *args, **kwargs), self.context, size)

    async def _replay_once_more(self, replay: Replay) -> None:
        again = await self._execution()
        again.context.is_muted = True
        try:
            await replay.from_the_top(again)
        finally:
            again.drop()

    async def _decide(self, execution: Execution) -> Decision:
        if not isinstance(execution.at, Raised):
            try:
                return await _go_on(self, self.node, execution)
            except StoreError:
                raise
            except Exception as error:  # also from a lazy batch's generator
                execution.at = Raised(error)
        decision, raised = _decision("raised", execution), execution.at.error
        if is_ctrl_c(raised):
            raise raised
        decision.went_on_after = execution.went_on_after
        if (of_step := step_failure(raised)) is not None:
            decision.error, decision.is_steps_error = of_step.snapshot.error, True
        elif not (execution.saw_cancel and isinstance(raised, asyncio.CancelledError)):
            decision.error = failure_from(raised, self.node.name)
            self.log(ERROR, "job_failed", error=str(decision.error), exc_info=raised)
        return decision

    def _report_of(self, error: BaseException) -> Report:
        report = super()._report_of(error)
        if report.error is not None and not isinstance(error, StoreError | NotFound):
            report.decision = _without_code("raised", self.node, report.error)
        return report


class StepAttempt(Attempt):
    """A job that a workflow awaits. If its code is here, one transaction serves them both."""

    async def _perform(self) -> Report:
        report = await super()._perform()
        worker, step, workflow = self.worker, self.node, self.node.up
        assert workflow is not None and step.state.turn is not None
        is_last = report.returned_plan is None and step.spec.callbacks in ((), ("undo",))
        if report.what != "completed" or not is_last or self.is_unwanted:
            return report
        if worker.settings.checks_replay or workflow.queue in worker.paused:
            return report
        if (execution := worker.executions.take(workflow)) is None:
            return report
        try:
            if execution.context.turn.id == step.state.turn.id:
                value = self.job.result_codec.load(report.result)
                execution.give(step, value, len(report.result or ""), None, worker.client.now())
                if _is_quick(execution):
                    report.decision = await _go_on(self, workflow, execution)
        except InvalidPlan, Unfit, TypeError:
            pass  # a turn of its own meets the same, and reports it
        if report.decision is None or report.decision.what == "awaited":
            worker.executions.keep(workflow, execution)
        return report


def attempt_class(node: Node) -> type[Attempt]:
    if node.state.has_steps:
        return TurnAttempt
    if known_jobs[node.name].collecting:
        return CollectedAttempt
    return Attempt if node.state.turn is None else StepAttempt


def _is_quick(execution: Execution) -> bool:
    """Storing a large plan, or logging a failure, must not hold up the step's own outcome."""
    if isinstance(at := execution.at, Raised):
        return False
    plan = at.plan if isinstance(at, Awaited) else at.value
    return not isinstance(plan, Plan) or plan._weight <= CHUNK_WEIGHT


async def _go_on(attempt: Attempt, workflow: Node, execution: Execution) -> Decision:
    """The decision of code that has awaited a plan, or returned."""
    at, dispatcher = execution.at, attempt.worker.host.access.dispatcher
    assert not isinstance(at, Raised)
    decision = _decision("awaited" if isinstance(at, Awaited) else "returned", execution)
    value = at.plan if isinstance(at, Awaited) else at.value
    if isinstance(value, Plan):
        decision.result, setting = "null", setting_below(workflow)
        decision.plan = await dispatcher.returned_plan(value, setting)
        if decision.plan is None and decision.what == "awaited":
            decision.plan = compile_plan(chain(name=value.name), setting)
            decision.turn = replace(decision.turn, is_faked=True)
    else:
        decision.result = known_jobs[workflow.name]._dump_result(value)
    execution.is_handed_in = True
    return decision


def _decision(what: Verdict, execution: Execution) -> Decision:
    context = execution.context
    turn = replace(context.turn, changed=(*context.changes,)) if context.changes else context.turn
    decision = Decision(what, turn, execution.after, execution.saw_cancel)
    decision.exit_status, decision.output = context.exit_status, tuple(context._output)
    decision.progress, decision.message = context.fraction, context.message
    return decision


def _without_code(what: Verdict, workflow: Node, error: Failure) -> Decision:
    state = workflow_state(workflow)
    return Decision(what, Turn(0, 0), state.last_member(), state.is_winding_down(), error=error)
