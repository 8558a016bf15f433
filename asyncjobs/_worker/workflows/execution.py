"""One workflow's code in this worker's memory, and how far through its steps it has got."""

import asyncio
import itertools
import secrets
from collections.abc import Callable, Coroutine, Iterator
from typing import Any

from ..._base.errors import JobFailed
from ..._client.client import calling_job
from ..._plans.plan import Awaited
from ..._rules.node import Node
from ..._rules.turns import Turn
from ..context import Context, running
from .context import WorkflowContext
from .coroutine import Code, Raised, Returned

# Set on exceptions, to tell later which step one came from, and whether steps followed it.
_OF_STEP, _WENT_ON = "_asyncjobs_step", "_asyncjobs_went_on"


class Execution:
    at: Awaited | Returned | Raised
    """Where the code stands."""
    kept_at = 0.0

    def __init__(
        self, workflow: Node, call: Callable[[], Coroutine[Any, Any, Any]], like: Context, size: int
    ) -> None:
        self.run = workflow.token, workflow.state.run.number
        self.context = WorkflowContext(like)
        self._code = Code(call)
        self._code.variables.run(running.set, self.context)
        self._code.variables.run(calling_job.set, None)
        self.after: int | None = None
        """The position of the last step whose outcome it has been given."""
        self.given: tuple[int, int, bool] | None = None
        """That outcome: the step's token and claim, and whether it was a cancel instead."""
        self.saw_cancel = False
        self.is_handed_in = False
        """Where it stands has been reported, or was found stored."""
        self.steps = 0
        self._turn_ids = itertools.count(secrets.randbits(62))
        self.size = self._own_size = size
        """A guess at the bytes that it holds on to."""

    def start(self, stored: Turn | None, now: int) -> None:
        self._take_turn(stored, now, None, None)

    def give(self, step: Node, outcome: Any, size: int, stored: Turn | None, now: int) -> None:
        """Resume it with a step's value, or a `Raised`. `stored` is the turn to replay, if any."""
        is_error = isinstance(outcome, Raised)
        is_cancel = is_error and isinstance(outcome.error, asyncio.CancelledError)
        self.after, self.given = step.position, (step.token, step.claim_id, is_cancel)
        self.saw_cancel |= is_cancel
        self.steps, self.size = self.steps + 1, max(self.size, self._own_size + size)
        if is_error:
            setattr(outcome.error, _OF_STEP, (step.position, step.name))
        self._take_turn(stored, now, *((None, outcome.error) if is_error else (outcome, None)))

    def drop(self) -> None:
        self.context.is_muted = True
        self._code.drop()

    @property
    def went_on_after(self) -> str | None:
        """For code that has raised: what it was handling when it awaited further steps."""
        for error in _causes(self.at.error if isinstance(self.at, Raised) else None):
            step = vars(error).get(_OF_STEP)
            if step is not None:
                return None if step[0] == self.after else f"{step[1]} did not complete"
            if vars(error).get(_WENT_ON):
                return f"it raised {type(error).__name__}"
        return None

    def _take_turn(
        self, stored: Turn | None, now: int, value: Any, error: BaseException | None
    ) -> None:
        context = self.context
        turn = stored or Turn(next(self._turn_ids), max(now, context.turn.now))
        context.begin(turn, is_replay=stored is not None)
        self.at, self.is_handed_in = self._code.resume(value, error), stored is not None
        if isinstance(self.at, Awaited) and self.at.handling is not None:
            vars(self.at.handling)[_WENT_ON] = True


def step_failure(error: BaseException) -> JobFailed | None:
    """The exception itself, if it is the one that a failed step was raised as."""
    return error if isinstance(error, JobFailed) and _OF_STEP in vars(error) else None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__
