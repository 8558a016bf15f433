"""Limits, rates, order and debouncing, as users write them."""

from dataclasses import dataclass

from .._base.text import label, labels, whole_number
from .._base.time import Duration, seconds

type Key = str | tuple[str, ...]


@dataclass(frozen=True, init=False)
class _Control:
    n: int
    key: tuple[str, ...]
    name: str | None

    def __init__(self, n: int, key: Key | None = None, name: str | None = None) -> None:
        kind = type(self).__name__
        vars(self).update(
            n=whole_number(n, f"a {kind}'s n", least=1),
            key=_parameters(key, f"a {kind}'s key"),
            name=None if name is None else label(name, f"a {kind}'s name"),
        )


@dataclass(frozen=True, init=False)
class Limit(_Control):
    """At most `n` at once across all workers, for each value of the parameters named in `key`.

    Limits with the same `name` are one limit. On a container it needs a `name`, and is held
    until the plan ends.
    """


@dataclass(frozen=True, init=False)
class Rate(_Control):
    """At most `n` starts in any span of `per` across all workers. The rest is as in `Limit`.

    `cost` names a parameter: a start then takes as many of the `n` places as that argument says.
    """

    per: float
    cost: str | None

    def __init__(
        self,
        n: int,
        per: Duration,
        key: Key | None = None,
        name: str | None = None,
        *,
        cost: str | None = None,
    ) -> None:
        super().__init__(n, key, name)
        if not isinstance(cost, str | None):
            raise TypeError(f'cost names a parameter, not {cost!r}: write cost="tokens"')
        vars(self).update(per=seconds(per, "per", positive=True), cost=cost)


@dataclass(frozen=True, init=False)
class Ordered:
    """Calls with equal values for `key` run one at a time, in the order that they were reached.

    One that has failed for good holds back the rest, unless `skip_failed`. Without a `key`, all
    calls of the job are in one order. Jobs whose orders have the same `name` share them.
    """

    key: tuple[str, ...]
    skip_failed: bool
    name: str | None

    def __init__(
        self, key: Key | None = None, skip_failed: bool = False, name: str | None = None
    ) -> None:
        vars(self).update(
            key=_parameters(key, "the key of ordered"),
            skip_failed=bool(skip_failed),
            name=None if name is None else label(name, "an order's name"),
        )


@dataclass(frozen=True, init=False)
class Debounce:
    """A bare call runs once no equal one has come for `wait`, or `max_wait` after the first.

    Calls are equal if the parameters in `key` are; without one, if all their arguments are.
    """

    wait: float
    key: tuple[str, ...]
    max_wait: float | None

    def __init__(
        self, wait: Duration, key: Key | None = None, max_wait: Duration | None = None
    ) -> None:
        vars(self).update(
            wait=seconds(wait, "a Debounce's wait", positive=True),
            key=_parameters(key, "a Debounce's key"),
            max_wait=None if max_wait is None else seconds(max_wait, "max_wait"),
        )
        if self.max_wait is not None and self.max_wait < self.wait:
            raise ValueError(f"max_wait must be at least the wait of {self.wait:g} s")


def _parameters(key: Key | None, what: str) -> tuple[str, ...]:
    if key is not None and not isinstance(key, str | tuple | list):
        raise TypeError(f"{what} is a parameter's name or a tuple of them, not {key!r}")
    if key in ((), []):
        raise ValueError(f"{what} names no parameter: leave it out, or name one")
    return () if key is None else labels(key, what)
