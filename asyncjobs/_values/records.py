"""Dataclasses, structs and models, all seen as their fields."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from msgspec import structs


@lru_cache(maxsize=1024)
def field_names(kind: Any) -> tuple[str, ...] | None:
    """None for a class that is no record."""
    if dataclasses.is_dataclass(kind):
        return tuple(field.name for field in dataclasses.fields(kind))
    if hasattr(kind, "__attrs_attrs__"):
        return tuple(field.name for field in kind.__attrs_attrs__)
    if hasattr(kind, "model_dump"):
        return tuple(kind.model_fields)
    return getattr(kind, "__struct_fields__", None)


def fields_of(value: Any) -> dict[str, Any] | None:
    kind: Any = type(value)
    if (names := field_names(kind)) is None:
        return None
    fields = {name: getattr(value, name, None) for name in names}
    return fields | (getattr(value, "__pydantic_extra__", None) or {})


@lru_cache(maxsize=1024)
def defaults_of(kind: Any) -> dict[str, Callable[[], Any]]:
    """For each field of a record that has a default, a function that gives it."""
    if hasattr(kind, "model_dump"):
        found = [(n, f.default, f.default_factory) for n, f in kind.model_fields.items()]
    elif hasattr(kind, "__attrs_attrs__"):
        found = [
            (f.name, f.default, getattr(f.default, "factory", 0)) for f in kind.__attrs_attrs__
        ]
    else:
        fields: Any = dataclasses.fields if dataclasses.is_dataclass(kind) else structs.fields
        found = [(f.name, f.default, f.default_factory) for f in fields(kind)]
    # Each library's marker for "no default" equals no value, so it may stand as one.
    return {n: make if callable(make) else partial(lambda v: v, value) for n, value, make in found}


def same(sent: Any, arrived: Any) -> bool:
    """Equality, allowing for tuples that became lists and for records that define none."""
    if sent == arrived:
        return True
    if isinstance(sent, list | tuple) and isinstance(arrived, list | tuple):
        return len(sent) == len(arrived) and all(map(same, sent, arrived))
    if isinstance(sent, Mapping) and isinstance(arrived, Mapping):
        return sent.keys() == arrived.keys() and all(same(sent[k], arrived[k]) for k in sent)
    if type(sent) is not type(arrived):
        return False
    if isinstance(sent, datetime):  # in a repeated hour, == is false across time zones
        return bool(sent.isoformat() == arrived.isoformat())
    if getattr(sent, "__pydantic_private__", None) != getattr(
        arrived, "__pydantic_private__", None
    ):
        return False
    return (fields := fields_of(sent)) is not None and same(fields, fields_of(arrived))
