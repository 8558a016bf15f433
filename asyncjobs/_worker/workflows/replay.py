"""Bringing a workflow's code up to its last stored step, and checking that the two still fit."""

import asyncio
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import msgspec

from ..._base.errors import JobCancelled, JobFailed, NotFound
from ..._base.masking import masked, masked_text
from ..._base.snapshot import Failure, Snapshot, failure_from
from ..._client.client import Client
from ..._client.identity import is_same
from ..._client.results import rebuild
from ..._plans.compile import compile_plan, setting_below
from ..._plans.plan import Awaited
from ..._plans.waiting import Wait
from ..._queries.results import Members, Value
from ..._queries.steps import Step, stored_steps
from ..._rules.kinds.workflow import workflow_state
from ..._rules.node import Node
from ..._rules.spec import Blueprint
from ..._values.codec import OPEN, Unfit
from .coroutine import Raised
from .execution import Execution

_PAGE = 200
_LARGE = 1024 * 1024


class Diverged(Exception):
    def __init__(self, workflow: Node, problem: str, traceback: str = "") -> None:
        message = (
            f"{problem}. Put the code back as it was, or guard the new part with "
            "`if await changed(...)`, and restart(); or restart() one of its members(), to go on "
            "anew from that step. If the code has not changed, it takes "
            "something from outside: use current().now, .random and .uuid(), or a job"
        )
        self.error = Failure("Diverged", message, traceback, workflow.name)


class Replay:
    def __init__(self, client: Client, workflow: Node) -> None:
        self._client, self._workflow, self._state = client, workflow, workflow_state(workflow)
        self._read = partial(client.read, patient=True)

    async def from_the_top(self, execution: Execution) -> None:
        steps = self._steps(0, known=-1)
        first = await anext(steps, None)
        execution.start(first.node.state.turn if first else None, self._client.now())
        await self._go_through(execution, first, steps)

    async def catch_up(self, execution: Execution) -> bool:
        """For one that is in memory. False if what is stored is not what it has seen."""
        after = -1 if execution.after is None else execution.after
        awaited = next((live.start for live in self._state.live_ranges(after + 1)), None)
        if execution.is_handed_in:
            if awaited is None:
                return False
            steps = self._steps(awaited, known=awaited)
            step = await anext(steps)
            if (turn := step.node.state.turn) is None or turn.id != execution.context.turn.id:
                return False
            await self._go_through(execution, step, steps)
            return True
        if awaited is not None or after != self._state.last_member():
            return False
        last = (await anext(self._steps(after, known=after))).node
        return execution.given == (last.token, last.claim_id, after == self._state.cancelled_at)

    async def _steps(self, start: int, known: int) -> AsyncIterator[Step]:
        for live in self._state.live_ranges(start):
            for offset in range(0, len(live), _PAGE):
                some = live[offset : offset + _PAGE]
                look = partial(stored_steps, self._workflow, some[0], some[-1], known)
                page = await self._read(look)
                if len(page) < len(some) or any(step.node.finished_at is None for step in page):
                    raise NotFound("the workflow was deleted, or has gone on elsewhere")
                for step in page:
                    yield step

    async def _go_through(
        self, execution: Execution, step: Step | None, later: AsyncIterator[Step]
    ) -> None:
        while step is not None:
            await self._check(execution, step)
            following = await anext(later, None)
            stored = following.node.state.turn if following else None
            outcome = await self._outcome(execution, step)
            execution.give(step.node, outcome, _size_of(step), stored, self._client.now())
            step = following

    async def _check(self, execution: Execution, step: Step) -> None:
        at, turn, trace = execution.at, step.node.state.turn, ""
        if step.plan is None or (turn and turn.is_faked and isinstance(at, Awaited)):
            return
        if isinstance(at, Awaited):
            try:
                if await is_same(at.plan, step.plan, self._read):
                    return
                ours = _describe(compile_plan(at.plan, setting_below(self._workflow)))
            except ValueError, TypeError:  # it is lazy, or is no valid plan
                ours = masked_text(repr(at.plan))
            instead = f"awaits {ours}"
        elif isinstance(at, Raised):
            error = failure_from(at.error, self._workflow.name)
            instead, trace = f"raises {error}", error.traceback
        else:
            instead = "returns"
        stored = f"step {execution.steps + 1} is stored as {_describe(step.plan)}"
        raise Diverged(self._workflow, f"{stored}, but there the code now {instead}", trace)

    async def _outcome(self, execution: Execution, step: Step) -> Any:
        at, stored = execution.at, step.outcome
        if step.node.position == self._state.cancelled_at:
            return Raised(asyncio.CancelledError())
        if isinstance(stored, Snapshot):
            snapshot = await self._client.with_large_args(stored)
            return Raised((JobFailed if snapshot.status == "failed" else JobCancelled)(snapshot))
        plan = at.plan if isinstance(at, Awaited) else None
        has_value = isinstance(stored, Value) and stored.data != "null"
        codec = plan.signal._codec if isinstance(plan, Wait) and has_value else OPEN
        try:
            return await rebuild(stored, self._read, codec)
        except Unfit as error:
            problem = f"the result of step {execution.steps + 1}, {step.node.name}, no longer fits"
            raise Diverged(self._workflow, f"{problem}: {error}") from None


def _size_of(step: Step) -> int:
    if isinstance(step.outcome, Value):
        return len(step.outcome.data) if step.outcome.data else _LARGE
    return 100 * step.outcome.size if isinstance(step.outcome, Members) else 0


def _describe(plan: Blueprint) -> str:
    if plan.kind in ("job", "workflow"):
        named = masked(msgspec.json.decode(plan.args or "{}"))
        inside = [f"{name}={value!r:.200}" for name, value in named.items()]
        inside += [f"{name}=PREVIOUS" for name in plan.spec.previous]
    else:
        more = len(plan.members) > 5 or bool(plan.staged and plan.staged.size)
        inside = [*map(_describe, plan.members[:5]), *["..."] * more]
    name = f"{plan.name}.wait" if plan.kind == "wait" else plan.name
    callbacks = zip(plan.spec.callbacks, map(_describe, plan.callbacks), strict=False)
    return f"{name}({', '.join(inside)})" + "".join(f".{role}({to})" for role, to in callbacks)
