"""Context variables that travel with dispatched work: `Runtime(carry=...)`."""

import importlib
import sys
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from functools import cache
from typing import Any

from .._base.errors import InvalidArguments
from .codec import OPEN, Unfit, to_json

type Variables = tuple[ContextVar[Any], ...]
type Values = dict[str, Any]
"""By the variables' names."""

_MOST_BYTES = 2048  # they are in the plan's first row, which is written at each of its changes
_TAKEN_IN_LOGS = {"event", "exc_info", "exception", "job", "id", "queue", "attempt", "error"}
_UNSET = object()


def variables(given: Iterable[ContextVar[Any]]) -> Variables:
    each: tuple[Any, ...] = tuple(given) if isinstance(given, Iterable) else (given,)
    names = set(_TAKEN_IN_LOGS)
    for variable in dict.fromkeys(each):
        if not isinstance(variable, ContextVar):
            raise TypeError(f"carry takes ContextVars, not {variable!r}: write carry=[request_id]")
        if variable.name in names:
            raise ValueError(
                f"carry: the name {variable.name!r} is another variable's, or a field of log "
                "events: give the ContextVar a name of its own"
            )
        names.add(variable.name)
    return each


def capture(variables: Variables, inherited: Values | None) -> Values | None:
    """What is set now, on top of what the calling job came with."""
    values = dict(inherited or {})
    for variable in variables:
        if (value := variable.get(_UNSET)) is not _UNSET:
            values[variable.name] = _plain(value, variable.name)
    return values or None


def restore(variables: Iterable[ContextVar[Any]], values: Values | None) -> None:
    for variable in variables:
        if values and variable.name in values:
            variable.set(values[variable.name])


def addresses(variables: Variables) -> list[tuple[str, str]]:
    """Where a child process finds them, as pickle cannot: a module and a name in it."""
    return [address for address in map(_address, variables) if address is not None]


def at(addresses: Iterable[tuple[str, str]]) -> list[ContextVar[Any]]:
    found = [getattr(importlib.import_module(module), name, None) for module, name in addresses]
    return [each for each in found if isinstance(each, ContextVar)]


@cache
def _address(variable: ContextVar[Any]) -> tuple[str, str] | None:
    """The script comes last: what it defines under its guard, the child does not have."""
    for module_name, module in sorted(sys.modules.items(), key=lambda pair: "main__" in pair[0]):
        names: Mapping[str, object] = getattr(module, "__dict__", {})
        for name, value in [*names.items()]:
            if value is variable:
                return module_name, name
    return None


def _plain(value: Any, name: str) -> Any:
    try:
        if len(text := to_json(OPEN.checked(value))) <= _MOST_BYTES:
            return OPEN.load(text)
    except Unfit:
        pass
    raise InvalidArguments(
        f"the carried variable {name!r} must hold at most {_MOST_BYTES} bytes of plain JSON, "
        f"which this {type(value).__name__} is not: set it to a string, such as an id"
    )
