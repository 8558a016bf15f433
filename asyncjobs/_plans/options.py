"""The options of `@job(...)` and `plan.options(...)`, each checked where it is written."""

import inspect
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypedDict, cast

from .._base.text import MAX_KEY, label, labels, refuse_unknown, whole_number
from .._base.time import Duration, instant, seconds
from .._values.digest import hashed
from .controls import Debounce, Key, Limit, Ordered, Rate

type Middleware = Callable[[Any, Callable[[], Awaitable[Any]]], Awaitable[Any]]


class _SharedOptions(TypedDict, total=False):
    queue: str
    priority: int
    limit: Limit | None
    rate: Rate | None
    retries: int
    backoff: Duration | Sequence[Duration] | None
    timeout: Duration | None


class JobOptions(_SharedOptions, total=False):
    name: str
    aliases: Iterable[str]
    retry_on: type[BaseException] | Iterable[type[BaseException]]
    process: bool
    unique: bool | Key
    ordered: Key | Ordered | None
    debounce: Debounce | None
    middleware: Iterable[Middleware]


class PlanOptions(_SharedOptions, total=False):
    delay: Duration | None
    at: datetime | None
    expires: Duration | datetime | None
    tags: Iterable[str]
    rerun: bool
    tenant: str | None
    key: str | None


CALL_ONLY = ("retries", "backoff", "timeout")


def checked(given: Mapping[str, Any], allowed: type, where: str) -> dict[str, Any]:
    """The options in their normal form. None stays None, and means "not set"."""
    for name in given.keys() & _CHECKS.keys() - allowed.__annotations__.keys():
        owner, right = ("a plan", "plan.options") if allowed is JobOptions else ("a job", "@job")
        raise TypeError(
            f"{name} is an option of {owner}, not of {where}: write {right}({name}=...)"
        )
    refuse_unknown(given, allowed.__annotations__, where)
    return {
        name: None if value is None else _CHECKS[name](value, name) for name, value in given.items()
    }


def queue_name(queue: str, option: str = "queue") -> str:
    queue = label(queue, option)
    if not queue.isprintable():
        raise ValueError(f"{option} must be printable, not {queue!r}")
    return queue


def priority_level(priority: int, option: str = "priority") -> int:
    return whole_number(priority, option, least=-(2**31) + 1)


def middleware_list(given: Iterable[Middleware], option: str) -> tuple[Middleware, ...]:
    each = tuple(given) if isinstance(given, Iterable) and not callable(given) else (given,)
    for entry in each:
        if not callable(entry) or inspect.isclass(entry):
            raise TypeError(f"{option} takes `async def m(context, call_next)`, not {entry!r}")
    return cast(tuple[Middleware, ...], each)


def _backoff(given: Duration | Sequence[Duration], option: str) -> tuple[float, ...]:
    delays = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not delays:
        raise ValueError(f"{option} needs at least one duration; use 0 to retry at once")
    return tuple(seconds(delay, option) for delay in delays)


def _exception_types(given: Any, option: str) -> tuple[type[BaseException], ...]:
    each = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(entry, type) and issubclass(entry, BaseException) for entry in each):
        raise TypeError(f"{option} takes exception classes, not {given!r}")
    return each


def _of_type(expected: type, example: str) -> Callable[[Any, str], Any]:
    def check(value: Any, option: str) -> Any:
        if not isinstance(value, expected):
            raise TypeError(f"{option} cannot be {value!r}: write {option}={example}")
        return value

    return check


flag = _of_type(bool, "True")


def _member_key(key: str, option: str) -> str:
    """Of any length, as it may be a URL that a crawl has found."""
    if isinstance(key, str) and len(key) > MAX_KEY:
        key = f"{key[: MAX_KEY - 40]}...{hashed(key)}"
    return label(key, option, MAX_KEY)


def _aware(moment: datetime, option: str) -> datetime:
    instant(moment, option)
    return moment


def _expires(given: Duration | datetime, option: str) -> float | datetime:
    if isinstance(given, datetime):
        return _aware(given, option)
    return seconds(given, option, positive=True)


_CHECKS: dict[str, Callable[[Any, str], Any]] = {
    "name": label,
    "aliases": labels,
    "queue": queue_name,
    "priority": priority_level,
    "retries": partial(whole_number, least=0),
    "backoff": _backoff,
    "retry_on": _exception_types,
    "timeout": partial(seconds, positive=True),
    "process": flag,
    "unique": lambda given, option: given if isinstance(given, bool) else labels(given, option),
    "limit": _of_type(Limit, "Limit(5)"),
    "rate": _of_type(Rate, "Rate(10, per=60)"),
    "middleware": middleware_list,
    "delay": seconds,
    "at": _aware,
    "expires": _expires,
    "tags": labels,
    "rerun": flag,
    "tenant": label,
    "key": _member_key,
    "ordered": lambda given, _: given if isinstance(given, Ordered) else Ordered(given),
    "debounce": _of_type(Debounce, 'Debounce(5, key="doc")'),
}
