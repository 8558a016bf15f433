"""Races."""

from collections.abc import Iterable, Mapping
from typing import Any, overload

from .._base.errors import InvalidPlan
from .containers import Container
from .plan import Plan


class Race[R](Container[R]):
    """Plans that run side by side until one completes. Made by `race`."""

    kind = "race"

    def _describe(self) -> str:
        return self._call_text(f"[{self._members_text()}]")


@overload
def race[A, B](plans: tuple[Plan[A], Plan[B]], *, name: str | None = None) -> Race[A | B]: ...
@overload
def race[A, B, C](
    plans: tuple[Plan[A], Plan[B], Plan[C]], *, name: str | None = None
) -> Race[A | B | C]: ...
@overload
def race[A](plans: Iterable[Plan[A]], *, name: str | None = None) -> Race[A]: ...
def race(plans: Any, *, name: str | None = None) -> Race[Any]:
    """Run `plans` side by side. The result is that of the first to complete.

    The others are cancelled, and undone if they completed too. It fails if all of them fail.
    """
    if not isinstance(plans, Iterable) or isinstance(plans, str | Mapping):
        given = type(plans).__name__
        raise TypeError(f"race() takes a list of plans, not a {given}: write race([a, b])")
    if not (made := Race[Any](plans, name)).members:
        raise InvalidPlan("a race of no plans could never be won: give it at least one")
    return made
