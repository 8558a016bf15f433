"""Workflows: async functions that await plans."""

import functools
import inspect
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, Protocol, TypedDict, Unpack, overload

from .._base.errors import InvalidPlan
from .._base.text import refuse_unknown
from .job import Call, Job
from .options import CALL_ONLY, JobOptions, checked
from .plan import Plan

_ON_THE_JOBS = "set it on the jobs that the workflow awaits"


class WorkflowOptions(TypedDict, total=False):
    name: str
    aliases: Iterable[str]
    queue: str
    priority: int


class Workflow[**P, R](Job[P, R]):
    """A function that `@workflow` is on. Calling it returns a plan."""

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Call[R]:
        return _WorkflowCall(self, args, kwargs)

    def __repr__(self) -> str:
        return f"<workflow {self.name}>"

    def _check(self) -> None:
        if not inspect.iscoroutinefunction(self.fn):
            raise TypeError(f"{self.name}: a workflow is an `async def` that does not yield")
        if self.signature.injected:
            raise TypeError(f"{self.name}: a workflow does no I/O itself; use Inject in its jobs")


class _WorkflowCall[R](Call[R]):
    kind = "workflow"

    def __init__(self, job: Job[..., R], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(job, args, kwargs)
        inherited = {"queue": job.queue, "priority": job.priority}  # by its steps
        self._options = {name: value for name, value in inherited.items() if value is not None}

    def _check_options(self) -> None:
        for option in self._options.keys() & {*CALL_ONLY, "rate"}:
            raise InvalidPlan(f"a workflow has no option {option}: {_ON_THE_JOBS}")
        super()._check_options()


class _Decorator(Protocol):
    @overload
    def __call__[**P, T](
        self, fn: Callable[P, Coroutine[Any, Any, Plan[T]]], /
    ) -> Workflow[P, T]: ...
    @overload
    def __call__[**P, T](
        self, fn: Callable[P, Coroutine[Any, Any, Plan[T] | T]], /
    ) -> Workflow[P, T]: ...


@overload
def workflow[**P, T](fn: Callable[P, Coroutine[Any, Any, Plan[T]]], /) -> Workflow[P, T]: ...
@overload
def workflow[**P, T](fn: Callable[P, Coroutine[Any, Any, Plan[T] | T]], /) -> Workflow[P, T]: ...
@overload
def workflow(**options: Unpack[WorkflowOptions]) -> _Decorator: ...
def workflow(fn: Any = None, /, **options: Any) -> Any:
    """Make an `async def` a workflow: each plan that it awaits is stored as its next step.

    After a crash, or on another worker, it runs from the top and gets the stored outcomes back.
    The options are `name`, `aliases`, `queue` and `priority`.
    """
    for option in options.keys() & JobOptions.__annotations__.keys():
        if option not in WorkflowOptions.__annotations__:
            raise TypeError(f"@workflow has no option {option}: {_ON_THE_JOBS}")
    refuse_unknown(options, WorkflowOptions.__annotations__, "@workflow")
    given = {k: v for k, v in checked(options, JobOptions, "@workflow").items() if v is not None}
    return functools.partial(Workflow, options=given) if fn is None else Workflow(fn, given)
