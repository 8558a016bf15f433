"""Limits and rates, as users write them."""

from dataclasses import dataclass
from typing import TypeAlias

from .._base.text import label, labels, whole_number
from .._base.time import Duration, seconds

Key: TypeAlias = str | tuple[str, ...]


@dataclass(frozen=True, init=False)
class _Control:
    n: int
    key: tuple[str, ...]
    name: str | None

    def __init__(self, n: int, key: Key | None = None, name: str | None = None) -> None:
        kind = type(self).__name__
        if key is not None and not isinstance(key, str | tuple | list):
            raise TypeError(f"a {kind}'s key is a parameter's name or a tuple of them, not {key!r}")
        if key in ((), []):
            raise ValueError(f"a {kind}'s key names no parameter: leave it out, or name one")
        vars(self).update(
            n=whole_number(n, f"a {kind}'s n", least=1),
            key=() if key is None else labels(key, f"a {kind}'s key"),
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
    """At most `n` starts in any span of `per` across all workers. The rest is as in `Limit`."""

    per: float

    def __init__(
        self, n: int, per: Duration, key: Key | None = None, name: str | None = None
    ) -> None:
        super().__init__(n, key, name)
        vars(self).update(per=seconds(per, "per", positive=True))
