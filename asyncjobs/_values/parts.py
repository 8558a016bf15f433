"""Taking values apart: containers by position, and dataclasses, structs and models by field."""

import builtins
import copy
import dataclasses
from collections import deque
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from itertools import chain
from numbers import Real
from typing import Any

from msgspec import Struct, structs

FLAT: frozenset[type] = frozenset({str, int, float, bool, bytes, type(None)})
COLLECTIONS = (list, tuple, set, frozenset, deque)
# By name, as the Windows tests run on Python 3.14, which has no frozendict.
DICTS: tuple[type[dict[Any, Any]], ...] = (dict, getattr(builtins, "frozendict", dict))


@lru_cache(maxsize=1024)
def defaults_of(kind: Any) -> dict[str, Callable[[], Any]] | None:
    """A record's fields, each with a function that gives its default. None for other classes."""
    if hasattr(kind, "model_dump"):
        found = list(kind.model_fields.items())
    elif dataclasses.is_dataclass(kind):
        found = [(field.name, field) for field in dataclasses.fields(kind)]
    elif hasattr(kind, "__attrs_attrs__"):
        found = [(field.name, field) for field in kind.__attrs_attrs__]
    elif hasattr(kind, "__struct_fields__"):
        found = [(field.name, field) for field in structs.fields(kind)]
    else:
        return None
    return {name: _default_maker(field) for name, field in found}


def _default_maker(field: Any) -> Callable[[], Any]:
    make: Any = getattr(field, "default_factory", None) or getattr(field.default, "factory", None)
    # Each library's marker for "no default" equals no value, so it may stand as one.
    return make if callable(make) else partial(getattr, field, "default")


def parts_of(value: Any) -> dict[Any, Any] | None:
    """What a value holds, by place. A dict's keys and values alternate. None if it has no parts."""
    kind: Any = type(value)
    if kind is list:
        return dict(enumerate(value))
    if (names := defaults_of(kind)) is not None:
        fields = getattr(value, "__dict__", {})
        if fields.keys() != names.keys():
            fields = {name: getattr(value, name, None) for name in names}
        extra = getattr(value, "__pydantic_extra__", None)
        return fields | extra if extra else fields
    if isinstance(value, DICTS):
        return dict(enumerate(chain.from_iterable(value.items())))
    if isinstance(value, set | frozenset):  # whose own order differs from process to process
        return dict(enumerate(sorted(value, key=_rank)))
    return dict(enumerate(value)) if isinstance(value, COLLECTIONS) else None


def _rank(value: Any) -> tuple[int, Any]:
    """Alike for a value and for what its JSON is read as."""
    if isinstance(value, str):
        return 0, str.__str__(value)
    if isinstance(value, Real):
        return 1, value
    if (parts := parts_of(value)) is not None:
        return 2, [*map(_rank, parts.values())]
    return 0, value.isoformat() if hasattr(value, "isoformat") else str(value)


def with_parts(value: Any, parts: dict[Any, Any]) -> Any:
    """A copy that holds these parts. A record's own checks do not run again."""
    entries = list(parts.values())
    if isinstance(value, COLLECTIONS):
        return collection(type(value), entries)
    if isinstance(value, DICTS):
        pairs = dict(zip(entries[::2], entries[1::2], strict=True))
        if not hasattr(value, "clear"):
            return type(value)(pairs)
        value = copy.copy(value)
        value.clear()
        value.update(pairs)
        return value
    value = copy.copy(value)
    extra = getattr(value, "__pydantic_extra__", None) or {}
    for name, part in parts.items():
        if name in extra:
            extra[name] = part
        elif isinstance(value, Struct):
            structs.force_setattr(value, name, part)
        else:
            object.__setattr__(value, name, part)
    return value


def collection(kind: Any, entries: Iterable[Any]) -> Any:
    if hasattr(kind, "default_factory"):
        return kind(None, entries)
    return getattr(kind, "_make", kind)(entries)
