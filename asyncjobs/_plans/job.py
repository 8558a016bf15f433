"""Jobs, the calls that they make, and the names that workers know them by."""

import functools
import inspect
import math
from collections.abc import Callable, Coroutine, Hashable, Iterable
from typing import (
    Any,
    ClassVar,
    Final,
    NamedTuple,
    Protocol,
    Unpack,
    get_origin,
    overload,
)

import msgspec

from .._base.errors import InvalidArguments, InvalidPlan
from .._base.text import nearest
from .._rules.spec import Kind
from .._values.codec import Codec, Unfit, to_json
from .._values.digest import Detail
from .._values.origins import module_name_of as module_name_of
from .._values.origins import origin_of
from .._values.signature import NOTED_IN_FULL, Signature
from .controls import Debounce, Limit, Ordered, Rate
from .names import current_import, is_redefinition, require_own_name
from .options import JobOptions, Middleware, checked
from .plan import Plan

known_jobs: dict[str, Job[..., Any]] = {}
"""Every job defined in this process, by name and by alias."""


BYTES_PER_ROW = 2048


class Collecting(NamedTuple):
    """How the calls of a job that `@collect` made are gathered."""

    size: int
    within: float
    key: Callable[[Any], object] | None


class Job[**P, R]:
    """A function that the runtime can run. Calling it returns a `Call`; `fn` is the function."""

    fn: Callable[P, Any]
    collecting: Collecting | None = None

    def __init__(self, fn: Callable[P, Any], options: dict[str, Any]) -> None:
        if not inspect.isroutine(fn):
            raise TypeError(f"@job goes on a function, not on {fn!r}: write @job(name=...)")
        if "name" not in options:
            require_own_name(fn)
        functools.update_wrapper(self, fn, updated=())
        self.fn = fn
        self.name: str = options.get("name") or origin_of(fn)
        self.aliases: tuple[str, ...] = options.get("aliases", ())
        self.queue: str | None = options.get("queue")
        self.priority: int | None = options.get("priority")
        self.retries: int = options.get("retries", 0)
        self.backoff: tuple[float, ...] | None = options.get("backoff")
        self.retry_on: tuple[type[BaseException], ...] = options.get("retry_on", (Exception,))
        self.timeout: float | None = options.get("timeout")
        self.process: bool = options.get("process", False)
        self.unique: bool | tuple[str, ...] = options.get("unique", False)
        self.limit: Limit | None = options.get("limit")
        self.rate: Rate | None = options.get("rate")
        self.ordered: Ordered | None = options.get("ordered")
        self.debounce: Debounce | None = options.get("debounce")
        self.middleware: tuple[Middleware, ...] = options.get("middleware", ())
        self.is_async = inspect.iscoroutinefunction(fn)
        self.signature = Signature(fn, self.name)
        self._result_codec: Codec | None = None
        self.is_gated = any((self.unique, self.limit, self.rate, self.ordered, self.debounce))
        self._import = current_import()
        self._check()
        self._register()

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Call[R]:
        return Call(self, args, kwargs)

    def __repr__(self) -> str:
        return f"<job {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _job_named, (self.name,)  # for plans that a child process returns

    @property
    def result_codec(self) -> Codec:
        if self._result_codec is None or self._result_codec.doubt:
            self._result_codec = self.signature.result_codec(_is_plan_type)
        return self._result_codec

    def _dump_result(self, value: Any) -> str:
        try:
            return to_json(self.result_codec.checked(value))
        except Unfit as error:
            raise TypeError(f"{self.name}: the result: {error}") from None

    def _check(self) -> None:
        if inspect.isgeneratorfunction(self.fn) or inspect.isasyncgenfunction(self.fn):
            raise TypeError(f"{self.name} yields; to fan out, return batch(a_generator()) instead")
        if self.process and (self.is_async or "<locals>" in self.fn.__qualname__):
            raise TypeError(f"{self.name}: process=True needs a plain `def` at module level")
        if self.process and self.signature.injected:
            raise TypeError(f"{self.name}: Inject cannot cross into a child process; open it there")
        self._parameters_of_gates(self.limit, self.rate)
        if len(both := [o for o in ("unique", "debounce", "ordered") if getattr(self, o)]) > 1:
            raise InvalidPlan(
                f"{self.name} cannot have both {both[0]} and {both[1]}, as each says what becomes "
                "of calls with an equal key: keep one. Under any of them, such calls never overlap"
            )

    def _parameters_of_gates(self, limit: Limit | None, rate: Rate | None) -> set[str]:
        """Those whose arguments are needed at dispatch."""
        controls = {
            "limit": limit,
            "rate": rate,
            "ordered": self.ordered,
            "debounce": self.debounce,
        }
        named = {f"the key of {option}": each.key for option, each in controls.items() if each}
        named["the key of unique"] = () if isinstance(self.unique, bool) else self.unique
        named["the cost of rate"] = (rate.cost,) if rate and rate.cost is not None else ()
        for what, names in named.items():
            for name in names:
                if name not in self.signature.names:
                    raise InvalidPlan(
                        f"{self.name}: {what} names no parameter: {name!r}; "
                        f"{nearest(name, self.signature.names)}"
                    )
        return {name for names in named.values() for name in names}

    def _register(self) -> None:
        for name in (self.name, *self.aliases):
            other = known_jobs.get(name)
            if other and not is_redefinition(self.fn, self._import, other.fn, other._import):
                first, second = origin_of(other.fn), origin_of(self.fn)
                both = (
                    f"two functions called {first}" if first == second else f"{first} and {second}"
                )
                raise InvalidPlan(
                    f"{both} both claim the job name {name!r}: "
                    "give one of them another with @job(name=...)"
                )
        for name in (self.name, *self.aliases):
            known_jobs[name] = self


class Call[R](Plan[R]):
    """One job with its arguments: the smallest plan."""

    kind: ClassVar[Kind] = "job"
    _group: str | None = ""
    """Tells apart the calls of a collected job that must not run together. None for PREVIOUS."""

    def __init__(self, job: Job[..., R], args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.job: Final = job
        self.name = job.name
        self.args = args
        self.kwargs = kwargs
        # Serialised now, so that changing an argument later does not change the plan.
        self._stored, self._previous = job.signature.dump(job.signature.bind(args, kwargs))
        if len(self._stored) > BYTES_PER_ROW:
            self._weight = len(self._stored) / BYTES_PER_ROW
        if job.is_gated and (self._previous or (job.rate and job.rate.cost)):
            self._check_options()

    def _check_options(self) -> None:
        job = self.job
        rate = self._options.get("rate", job.rate)
        needed = job._parameters_of_gates(self._options.get("limit", job.limit), rate)
        if job.unique is True or (job.debounce and not job.debounce.key):
            needed.update(self._previous)
        for name in self._previous:
            if name in needed:
                raise InvalidArguments(
                    f"{job.name}: {name!r} is a key or a cost, and is needed at dispatch, "
                    "so it cannot be PREVIOUS; have the step before return this call"
                )
        if rate:
            self._cost(rate)

    def _cost(self, rate: Rate) -> int:
        if rate.cost is None:
            return 1
        signature = self.job.signature
        cost = (signature.defaults | signature.bind(self.args, self.kwargs))[rate.cost]
        if isinstance(cost, bool) or not isinstance(cost, int | float) or not 0 <= cost <= rate.n:
            raise InvalidArguments(
                f"{self.name}: {rate.cost!r} is its cost, and must be a number from 0 to the "
                f"rate's {rate.n}, not {cost!r:.60}: split the work, or raise the rate"
            )
        return math.ceil(cost)

    def _digest(self, names: Iterable[str] | None = None) -> str:
        """A short text that is the same for equal arguments: those in `names`, or all."""
        if names is None:
            return self.job.signature.identity(self._stored, self._previous, Detail.STORED)
        return self.job.signature.key(self._stored, names)

    def is_same_as(self, name: str, stored_args: str, previous: tuple[str, ...]) -> bool:
        """Whether a stored job is the same work as this call, whichever deploy stored it.

        Aliases count. Options do not, nor parameters and fields that are left at their defaults.
        """
        if (name != self.name and name not in self.job.aliases) or {*previous} != {*self._previous}:
            return False
        if stored_args == self._stored:
            return True
        detail = Detail.ALL if stored_args.endswith(NOTED_IN_FULL) else Detail.EQUALITY
        identity = functools.partial(self.job.signature.identity, previous=previous, detail=detail)
        try:
            return identity(stored_args) == identity(self._stored)
        except InvalidArguments, msgspec.DecodeError:
            return False

    def _contents(self) -> Hashable:
        return self.job.signature.identity(self._stored, self._previous, Detail.ALL)

    def _describe(self) -> str:
        given = [*map(repr, self.args), *(f"{k}={v!r}" for k, v in self.kwargs.items())]
        shown = [text if len(text) <= 80 else f"{text[:77]}..." for text in given]
        return f"{self.job.fn.__name__}({', '.join(shown)})"


class _Decorator(Protocol):
    @overload
    def __call__[**P, T](self, fn: Callable[P, Coroutine[Any, Any, Plan[T]]], /) -> Job[P, T]: ...
    @overload
    def __call__[**P, T](
        self, fn: Callable[P, Coroutine[Any, Any, Plan[T] | T]], /
    ) -> Job[P, T]: ...
    @overload
    def __call__[**P, T](
        self, fn: Callable[P, Coroutine[Any, Any, Plan[T] | None]], /
    ) -> Job[P, T | None]: ...
    @overload
    def __call__[**P, T](self, fn: Callable[P, Plan[T]], /) -> Job[P, T]: ...
    @overload
    def __call__[**P, T](self, fn: Callable[P, Plan[T] | T], /) -> Job[P, T]: ...
    @overload
    def __call__[**P, T](self, fn: Callable[P, Plan[T] | None], /) -> Job[P, T | None]: ...


@overload
def job[**P, T](fn: Callable[P, Coroutine[Any, Any, Plan[T]]], /) -> Job[P, T]: ...
@overload
def job[**P, T](fn: Callable[P, Coroutine[Any, Any, Plan[T] | T]], /) -> Job[P, T]: ...
@overload
def job[**P, T](fn: Callable[P, Coroutine[Any, Any, Plan[T] | None]], /) -> Job[P, T | None]: ...
@overload
def job[**P, T](fn: Callable[P, Plan[T]], /) -> Job[P, T]: ...
@overload
def job[**P, T](fn: Callable[P, Plan[T] | T], /) -> Job[P, T]: ...
@overload
def job[**P, T](fn: Callable[P, Plan[T] | None], /) -> Job[P, T | None]: ...
@overload
def job(**options: Unpack[JobOptions]) -> _Decorator: ...
def job(fn: Any = None, /, **options: Any) -> Any:
    """Make a function a job. An `async def` runs on the event loop, a plain `def` in a thread.

    The options are `name`, `aliases`, `queue`, `priority`, `retries`, `backoff`, `retry_on`,
    `timeout`, `process`, `unique`, `ordered`, `debounce`, `limit`, `rate` and `middleware`.
    """
    given = {k: v for k, v in checked(options, JobOptions, "@job").items() if v is not None}
    return functools.partial(Job, options=given) if fn is None else Job(fn, given)


def _is_plan_type(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    return isinstance(kind, type) and issubclass(kind, Plan)


def _job_named(name: str) -> Job[..., Any]:
    return known_jobs[name]
