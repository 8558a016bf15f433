"""Stand-ins for arguments that are supplied when the job runs."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, overload

from .._base.text import nearest

Scope = Literal["job", "runtime"]


class _Previous:
    """As a whole argument, the result of the step before, in the nearest chain or flow."""

    def __repr__(self) -> str:
        return "PREVIOUS"

    def __reduce__(self) -> str:
        return "PREVIOUS"


PREVIOUS: Any = _Previous()


@dataclass(frozen=True)
class Injection:
    factory: Callable[..., Any]
    scope: Scope


@overload
def Inject[T](factory: Callable[[], AsyncIterator[T]], scope: Scope = "job") -> T: ...
@overload
def Inject[T](factory: Callable[[], Iterator[T]], scope: Scope = "job") -> T: ...
@overload
def Inject[T](factory: Callable[[], Awaitable[T]], scope: Scope = "job") -> T: ...
@overload
def Inject[T](factory: Callable[[], T], scope: Scope = "job") -> T: ...
def Inject(factory: Callable[[], Any], scope: Scope = "job") -> Any:
    """The default of a keyword-only parameter that the worker supplies and never stores.

    `factory` is a function or a generator, sync or async. With `scope="runtime"`, all jobs share
    one value until the runtime closes.
    """
    if not callable(factory):
        raise TypeError(f"Inject takes a function, not {factory!r}: write Inject(make), no call")
    if scope not in ("job", "runtime"):
        raise ValueError(f"Inject has no scope {scope!r}; {nearest(scope, ['job', 'runtime'])}")
    return Injection(factory, scope)
