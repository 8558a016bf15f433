"""Chains and batches."""

# A tuple is also an iterable, and the overloads that take one come first on purpose.
# mypy: disable-error-code="overload-overlap"
# ruff: noqa: E501

import math
from collections.abc import AsyncIterable, Callable, Hashable, Iterable, Mapping, Sized
from typing import Any, Literal, NoReturn, overload

from .._base.errors import InvalidPlan
from .._base.snapshot import Failure
from .._base.text import label, whole_number
from .plan import Plan, require_plan


class Container[R](Plan[R]):
    """A plan made of other plans."""

    def __init__(self, members: Iterable[Plan[Any]], name: str | None) -> None:
        self.name = self.kind if name is None else label(name, "name")
        where = f"{self.kind}()"
        self._members = tuple(
            [plan if isinstance(plan, Plan) else require_plan(plan, where) for plan in members]
        )
        self._enclose(self._members)

    @property
    def members(self) -> tuple[Plan[Any], ...]:
        return self._members

    def _contents(self) -> Hashable:
        return self._members

    def _call_text(self, *arguments: str) -> str:
        named = () if self.name == self.kind else (f"name={self.name!r}",)
        return f"{self.kind}({', '.join(filter(None, arguments + named))})"

    def _members_text(self) -> str:
        more = [f"... {len(self._members) - 20:,} more"] * (len(self._members) > 20)
        return ", ".join([*map(repr, self._members[:20]), *more])


class Chain[R](Container[R]):
    """Plans that run in order. Made by `chain`."""

    kind = "chain"

    def _describe(self) -> str:
        return self._call_text(self._members_text())


class LazySource:
    """The members of a lazy batch. Copies of the batch share it, so it is read only once."""

    def __init__(self, plans: Iterable[Plan[Any]] | AsyncIterable[Plan[Any]]) -> None:
        self._plans: Iterable[Plan[Any]] | AsyncIterable[Plan[Any]] | None = plans

    def take(self) -> Iterable[Plan[Any]] | AsyncIterable[Plan[Any]]:
        plans, self._plans = self._plans, None
        if plans is None:
            raise InvalidPlan("a lazy batch can be read only once: build it again, or give a list")
        return plans

    def __reduce__(self) -> NoReturn:
        raise TypeError("a lazy batch cannot leave its process: give batch() a list")


def new_keys_only() -> Callable[[Plan[Any]], bool]:
    """A filter for a batch's members, which lets only the first with each key pass."""
    seen: set[str] = set()

    def is_new(member: Plan[Any]) -> bool:
        if (key := member._options.get("key")) is None:
            return True
        count = len(seen)
        seen.add(key)
        return len(seen) > count

    return is_new


class Batch[R](Container[R]):
    """Plans that run side by side. Made by `batch`."""

    kind = "batch"

    def __init__(
        self,
        plans: Iterable[Plan[Any]] | AsyncIterable[Plan[Any]],
        name: str | None,
        allow_failures: bool,
        concurrency: int | None,
        max_failures: int | None = None,
    ) -> None:
        if not isinstance(plans, Iterable | AsyncIterable) or isinstance(plans, str | Mapping):
            right = "list(plans.values())" if isinstance(plans, Mapping) else "[a, b]"
            given = type(plans).__name__
            raise TypeError(f"batch() takes a list of plans, not a {given}: write batch({right})")
        self.allow_failures = bool(allow_failures)
        if max_failures is not None and not allow_failures:
            raise InvalidPlan(
                "max_failures bounds the failures that are allowed: add allow_failures=True"
            )
        self.max_failures = (
            None if max_failures is None else whole_number(max_failures, "max_failures", least=0)
        )
        self.concurrency = (
            None if concurrency is None else whole_number(concurrency, "concurrency", least=1)
        )
        self._as_tuple = isinstance(plans, tuple)
        self._source = None
        if isinstance(plans, Sized) and isinstance(plans, Iterable):
            super().__init__(plans, name)
            if any(member._options for member in self._members):
                self._drop_repeated_keys()
        else:
            super().__init__((), name)
            self._source = LazySource(plans)
            self._weight = math.inf

    def _drop_repeated_keys(self) -> None:
        kept = tuple(filter(new_keys_only(), self._members))
        if self._as_tuple and len(kept) < len(self._members):
            raise InvalidPlan("two members of a tuple have one key, and so one result: give a list")
        self._members = kept

    @property
    def is_lazy(self) -> bool:
        """Whether its members come from a generator or an async iterable, read at dispatch."""
        return self._source is not None

    @property
    def members(self) -> tuple[Plan[Any], ...]:
        if self.is_lazy:
            raise InvalidPlan("a lazy batch's members are read only at dispatch: give a list")
        return self._members

    def _contents(self) -> Hashable:
        options = self.allow_failures, self.max_failures, self.concurrency, self._as_tuple
        return self._source or self._members, options

    def _describe(self) -> str:
        members = f"({self._members_text()},)" if self._as_tuple else f"[{self._members_text()}]"
        return self._call_text(
            "<lazy>" if self.is_lazy else members,
            "allow_failures=True" * self.allow_failures,
            "" if self.max_failures is None else f"max_failures={self.max_failures}",
            f"concurrency={self.concurrency}" if self.concurrency else "",
        )


@overload
def chain(*, name: str | None = None) -> Chain[None]: ...
@overload
def chain[A](
    *plans: *tuple[*tuple[Plan[Any], ...], Plan[A]], name: str | None = None
) -> Chain[A]: ...
@overload
def chain(*plans: Plan[Any], name: str | None = None) -> Chain[Any]: ...
def chain(*plans: Any, name: str | None = None) -> Chain[Any]:  # type: ignore[misc]
    """Run `plans` in order. The result is the last one's."""
    return Chain(plans, name)


# One overload for each length of tuple, since types cannot be mapped over a tuple.
# fmt: off
@overload
def batch[A](plans: tuple[Plan[A]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A]]: ...
@overload
def batch[A, B](plans: tuple[Plan[A], Plan[B]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A, B]]: ...
@overload
def batch[A, B, C](plans: tuple[Plan[A], Plan[B], Plan[C]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A, B, C]]: ...
@overload
def batch[A, B, C, D](plans: tuple[Plan[A], Plan[B], Plan[C], Plan[D]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A, B, C, D]]: ...
@overload
def batch[A, B, C, D, E](plans: tuple[Plan[A], Plan[B], Plan[C], Plan[D], Plan[E]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A, B, C, D, E]]: ...
@overload
def batch[A](plans: tuple[Plan[A], ...], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[tuple[A, ...]]: ...
@overload
def batch[A](plans: tuple[Plan[A]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure]]: ...
@overload
def batch[A, B](plans: tuple[Plan[A], Plan[B]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure, B | Failure]]: ...
@overload
def batch[A, B, C](plans: tuple[Plan[A], Plan[B], Plan[C]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure, B | Failure, C | Failure]]: ...
@overload
def batch[A, B, C, D](plans: tuple[Plan[A], Plan[B], Plan[C], Plan[D]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure, B | Failure, C | Failure, D | Failure]]: ...
@overload
def batch[A, B, C, D, E](plans: tuple[Plan[A], Plan[B], Plan[C], Plan[D], Plan[E]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure, B | Failure, C | Failure, D | Failure, E | Failure]]: ...
@overload
def batch[A](plans: tuple[Plan[A], ...], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[tuple[A | Failure, ...]]: ...
@overload
def batch[A](plans: Iterable[Plan[A]] | AsyncIterable[Plan[A]], *, name: str | None = None, allow_failures: Literal[False] = False, concurrency: int | None = None) -> Batch[list[A]]: ...
@overload
def batch[A](plans: Iterable[Plan[A]] | AsyncIterable[Plan[A]], *, name: str | None = None, allow_failures: bool, max_failures: int | None = None, concurrency: int | None = None) -> Batch[list[A | Failure]]: ...
# fmt: on
def batch(
    plans: Any,
    *,
    name: str | None = None,
    allow_failures: bool = False,
    max_failures: int | None = None,
    concurrency: int | None = None,
) -> Batch[Any]:
    """Run `plans` side by side, at most `concurrency` at once across all workers.

    The result is a list in declaration order, or a tuple if `plans` is one. A member that fails
    cancels the others, unless `allow_failures`, which puts a `Failure` in its place. A generator
    or async iterable is read once, at dispatch, in bounded memory. One failure more than
    `max_failures` fails the batch after all.
    """
    return Batch(plans, name, allow_failures, concurrency, max_failures)
