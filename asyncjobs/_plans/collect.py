"""`@collect`: a function of a list, which is called with one item at a time."""

import functools
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Protocol, Unpack, cast, get_args, get_origin, overload

from .._base.errors import InvalidPlan
from .._base.text import whole_number
from .._base.time import Duration, seconds
from .._values.annotations import bare_options
from .._values.codec import Codec
from .._values.digest import digest
from .._values.scope import signature_of
from .._values.signature import Signature
from .controls import Limit, Rate
from .job import Call, Collecting, Job
from .options import JobOptions, checked

_MOST_CALLS = 10_000  # one transaction claims them all


class _ItemSignature(Signature):
    """The function's signature, with one item in place of each list."""

    def result_codec(self, is_plan: Callable[[Any], bool]) -> Codec:
        return super().result_codec(lambda option: is_plan(option) or _is_exception(option))

    def _evaluate(self, annotation: Any) -> tuple[Any, str]:
        whole, doubt = super()._evaluate(annotation)
        lists = [each for each in bare_options(whole) if _is_list(each)]
        return (*(get_args(lists[0]) if lists else ()), Any)[0], doubt


class CollectedJob[T, R](Job[[T], R]):
    collecting: Collecting

    def __init__(
        self, fn: Callable[..., Any], options: dict[str, Any], collecting: Collecting
    ) -> None:
        self.collecting = collecting
        super().__init__(fn, options)
        self.signature, self.is_gated = _ItemSignature(fn, self.name), True
        self.has_results = signature_of(fn).return_annotation not in (None, "None")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Call[R]:
        call = Call(self, args, kwargs)
        call._group = None if call._previous else self.group_of(*args, *kwargs.values())
        return call

    def group_of(self, item: object) -> str:
        """Only items for which this is the same run together."""
        key = self.collecting.key
        return "" if key is None else digest(key(item))

    def _check(self) -> None:
        super()._check()
        signature = self.signature
        given = [
            each
            for each in signature_of(self.fn).parameters.values()
            if each.name not in signature.injected
        ]
        annotation = signature._evaluate(given[0].annotation)[0] if given else None
        is_one_list = len(given) == len(signature.names) == 1 and not signature.defaults
        if not is_one_list or not (
            annotation is Any or any(map(_is_list, bare_options(annotation)))
        ):
            raise TypeError(
                f"{self.name}: a collected function takes one list, and otherwise only what is "
                "injected: write `def embed(texts: list[str]) -> list[float]`"
            )
        for option in ("unique", "ordered", "debounce"):
            if getattr(self, option):
                raise InvalidPlan(
                    f"{self.name} cannot have {option}, which keeps calls apart, as its calls run "
                    f"together: put {option} on a job that returns this call"
                )

    def _parameters_of_gates(self, limit: Limit | None, rate: Rate | None) -> set[str]:
        if (limit and limit.key) or (rate and (rate.key or rate.cost)):
            raise InvalidPlan(
                f"{self.name} is collected, so its limit and its rate count attempts, and take no "
                "key or cost: to tell calls apart, give them options(rate=Rate(..., name=...))"
            )
        return set()


type _Async[U] = Coroutine[Any, Any, U]


class _Decorator(Protocol):
    @overload
    def __call__[T, U](
        self, fn: Callable[[list[T]], _Async[list[U | Exception]]], /
    ) -> Job[[T], U]: ...
    @overload
    def __call__[T, U](self, fn: Callable[[list[T]], _Async[Sequence[U]]], /) -> Job[[T], U]: ...
    @overload
    def __call__[T](self, fn: Callable[[list[T]], _Async[None]], /) -> Job[[T], None]: ...
    @overload
    def __call__[T, U](self, fn: Callable[[list[T]], list[U | Exception]], /) -> Job[[T], U]: ...
    @overload
    def __call__[T, U](self, fn: Callable[[list[T]], Sequence[U]], /) -> Job[[T], U]: ...
    @overload
    def __call__[T](self, fn: Callable[[list[T]], None], /) -> Job[[T], None]: ...


def collect(
    size: int = 100,
    within: Duration = 2,
    key: Callable[[Any], object] | None = None,
    **options: Unpack[JobOptions],
) -> _Decorator:
    """Make a function of a list a job that is called with one item, and gives that item's result.

    Up to `size` calls run as one attempt, at most `within` after the first was ready. Only items
    for which `key` returns equal values run together. The function returns a result or an
    exception for each item, in order. The other options are those of `@job`.
    """
    if callable(size):
        raise TypeError("@collect needs its parentheses: write @collect(size=100, within=2)")
    if whole_number(size, "size", least=1) > _MOST_CALLS:
        raise ValueError(f"size must be from 1 to {_MOST_CALLS}, not {size}")
    if key is not None and not callable(key):
        raise TypeError(f"key is a function of the item, not {key!r}: write key=lambda item: ...")
    given = {k: v for k, v in checked(options, JobOptions, "@collect").items() if v is not None}
    collecting = Collecting(size, seconds(within, "within"), key)
    return cast(_Decorator, functools.partial(CollectedJob, options=given, collecting=collecting))


def _is_list(annotation: Any) -> bool:
    kind = get_origin(annotation) or annotation
    return isinstance(kind, type) and kind is not object and issubclass(list, kind)


def _is_exception(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseException)
