"""What `fake` has recorded, and the assertions about it."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from .._plans.containers import Batch, Chain
from .._plans.job import Call, Job, known_jobs
from .._plans.plan import Plan

type Pattern = Job[..., Any] | Plan[Any] | Callable[[Any], object]

# What only some kinds of plan have. Any other missing attribute is a mistake in the predicate.
_OF_ONE_KIND = {
    "job",
    "args",
    "kwargs",
    "allow_failures",
    "max_failures",
    "concurrency",
    "is_lazy",
    "steps",
}


class Bus:
    """What `fake` has recorded. Assertions look into containers and callbacks too."""

    def __init__(self) -> None:
        self.dispatched: list[Plan[Any]] = []
        """The plans, in order. A lazy batch has been read, so its `members` can be seen."""

    def assert_dispatched(self, expected: Pattern, times: int | None = None) -> None:
        """A call of this job, a plan equal to this, or a plan that this predicate accepts."""
        __tracebackhide__ = True
        _check(expected)
        found = sum(_matches(expected, plan) for plan in self._all())
        if found != times and (times is not None or not found):
            how_often = "" if times is None else f" {times} times"
            self._fail(
                f"expected {expected!r} to be dispatched{how_often}, but found it {found} times"
            )

    def assert_not_dispatched(self, unexpected: Pattern) -> None:
        """The opposite of `assert_dispatched`."""
        __tracebackhide__ = True
        self.assert_dispatched(unexpected, times=0)

    def assert_nothing_dispatched(self) -> None:
        """Nothing at all was recorded."""
        __tracebackhide__ = True
        if self.dispatched:
            self._fail("expected nothing to be dispatched")

    def assert_batched(self, predicate: Callable[[Batch[Any]], object] | None = None) -> None:
        """A batch was dispatched: any, or one that the predicate accepts."""
        __tracebackhide__ = True
        if predicate is not None:
            _check(predicate)
        batches = (plan for plan in self._all() if isinstance(plan, Batch))
        if not any(predicate is None or _matches(predicate, plan) for plan in batches):
            self._fail("expected a batch" + (" that the predicate accepts" if predicate else ""))

    def assert_chained(self, *steps: Pattern) -> None:
        """A chain of exactly these steps, in this order, was dispatched."""
        __tracebackhide__ = True
        for step in steps:
            _check(step)
        chains = (plan.members for plan in self._all() if isinstance(plan, Chain))
        if not any(
            len(c) == len(steps) and all(map(_matches, steps, c, strict=True)) for c in chains
        ):
            self._fail(f"expected a chain of {', '.join(map(repr, steps))}")

    def _all(self) -> Iterator[Plan[Any]]:
        return (part for plan in self.dispatched for part in walk(plan))

    def _fail(self, expectation: str) -> NoReturn:
        __tracebackhide__ = True
        listing = "".join(f"\n  {plan!r}" for plan in self.dispatched) or " nothing"
        raise AssertionError(f"{expectation}.\nDispatched:{listing}")


def walk(plan: Plan[Any]) -> Iterator[Plan[Any]]:
    yield plan
    for part in (*plan.members, *(callback for _, callback in plan.callbacks)):
        yield from walk(part)


def is_call_of(job: Job[..., Any], plan: Plan[Any]) -> bool:
    return isinstance(plan, Call) and plan.name == job.name


def _check(pattern: Pattern) -> None:
    """Refuse what would make an assertion pass, or fail, whatever was dispatched."""
    if isinstance(pattern, Job | Plan):
        return
    is_job_function = any(job.fn is pattern for job in known_jobs.values())
    if is_job_function or not callable(pattern) or inspect.iscoroutinefunction(pattern):
        raise TypeError(f"give a job, a plan, or a plain function of a plan, not {pattern!r}")


def _matches(pattern: Pattern, plan: Plan[Any]) -> bool:
    if isinstance(pattern, Job):
        return is_call_of(pattern, plan)
    if isinstance(pattern, Plan):
        return pattern == plan
    try:
        return bool(pattern(plan))
    except AttributeError as error:
        if isinstance(error.obj, Plan) and error.name in _OF_ONE_KIND:
            return False  # a predicate about `.args` is not about containers
        raise
