"""Recognising values that are exactly as annotated, in one quick pass.

Such a value is neither too deep nor endless. If its classes are passive too, it is sure to come
back as it is, and needs no trial run.
"""

import dataclasses
import enum
import inspect
from collections.abc import Callable
from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf
from types import MemberDescriptorType, NoneType
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

from .annotations import hints_of, is_class, is_open, is_struct, options_of
from .limits import MAX_BYTES
from .parts import defaults_of

Cost = Callable[[Any], float]
"""Roughly the work of writing a value, in bytes. Infinite if it is not exactly as annotated."""

# So that a small value which shares its parts without end is given up on quickly.
_CONTAINER = 100
_DEEPEST = 30

_LEAVES: dict[Any, Cost] = {
    str: lambda v: len(v) + 8 if type(v) is str else inf,
    bytes: lambda v: len(v) + 8 if type(v) is bytes else inf,
    int: lambda v: 8 if type(v) is int else inf,
    float: lambda v: 8 if type(v) is float and -inf < v < inf else inf,
    Decimal: lambda v: 8 if type(v) is Decimal and v.is_finite() else inf,
    datetime: lambda v: (
        8 if type(v) is datetime and (v.tzinfo is UTC or not v.tzinfo) and not v.fold else inf
    ),
}


def _never(value: Any) -> float:
    return inf


def cost_for(annotation: Any, around: tuple[Any, ...] = ()) -> Cost:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if is_open(annotation):
        return _plain_cost
    if len(options := options_of(annotation)) == 2 and NoneType in options:
        present = cost_for(options[options[0] is NoneType], around)
        return lambda value: 8 if value is None else present(value)
    if kind is Literal:
        return lambda value: 8 if any(type(value) is type(x) and value == x for x in inner) else inf
    if not is_class(kind) or kind in around:
        return _never
    if kind in _LEAVES:
        return _LEAVES[kind]
    if kind in (bool, NoneType, date, UUID) or issubclass(kind, enum.Enum):
        return lambda value: 8 if type(value) is kind else inf
    if kind in (list, set, frozenset) or (kind is tuple and ... in inner):
        return _collection_cost(kind, inner[0] if inner else Any, around)
    if kind is dict and (not inner or inner[0] in (str, int)):
        return _dict_cost(inner[0] if inner else str, inner[1] if inner else Any, around)
    if not inner and defaults_of(kind) is not None:
        return _record_cost(kind, (*around, kind))
    return _never


def _collection_cost(kind: Any, annotation: Any, around: tuple[Any, ...]) -> Cost:
    entry_cost, is_flat = cost_for(annotation, around), annotation in (str, int, float)

    def cost(value: Any) -> float:
        if type(value) is not kind:
            return inf
        total: float = _CONTAINER
        if is_flat and {*map(type, value)} == {annotation}:
            if annotation is float and not -inf < sum(value) < inf:
                return inf
            return total + 8 * len(value) + (sum(map(len, value)) if annotation is str else 0)
        for entry in value:
            if (total := total + entry_cost(entry)) > MAX_BYTES:
                return inf
        return total

    return cost


def _dict_cost(key_kind: Any, annotation: Any, around: tuple[Any, ...]) -> Cost:
    entry_cost = cost_for(annotation, around)

    def cost(value: Any) -> float:
        if type(value) is not dict:
            return inf
        total: float = _CONTAINER + 16 * len(value)
        for key, entry in value.items():
            if type(key) is not key_kind or total > MAX_BYTES:
                return inf
            if key_kind is str:
                total += len(key)
            total += len(entry) if type(entry) is annotation is str else entry_cost(entry)
        return total

    return cost


def _record_cost(kind: Any, around: tuple[Any, ...]) -> Cost:
    hints = hints_of(kind)
    annotations = {name: hints.get(name, ...) for name in defaults_of(kind) or ()}
    fields = [(name, hint, cost_for(hint, around)) for name, hint in annotations.items()]
    has_dict, size = kind.__dictoffset__ != 0, len(fields)
    may_have_more = getattr(kind, "model_config", {}).get("extra") == "allow"

    def cost(value: Any) -> float:
        if type(value) is not kind or (has_dict and len(value.__dict__) > size):
            return inf
        total: float = _CONTAINER + 8 * size
        for name, hint, field_cost in fields:
            field = getattr(value, name, ...)
            if type(field) is hint is str:  # the commonest fields need no call
                total += len(field)
            elif not type(field) is hint is int:
                total += field_cost(field)
        return total

    return _never if may_have_more else cost


def is_passive(kind: Any) -> bool:
    """False for a record whose own code, or its library's, has a say when it is rebuilt."""
    if not is_class(kind) or defaults_of(kind) is None:
        return True
    if hasattr(kind, "__post_init__") or not (dataclasses.is_dataclass(kind) or is_struct(kind)):
        return False
    attributes = [inspect.getattr_static(kind, name, None) for name in defaults_of(kind) or ()]
    return all(
        type(each) is MemberDescriptorType or not inspect.isdatadescriptor(each)
        for each in attributes
    )


def _plain_cost(value: Any, depth: int = 0) -> float:
    total: float = _CONTAINER
    if type(value) is dict:
        for key in value:
            total += len(key) if type(key) is str else inf
        value = value.values()
    elif type(value) is not list:
        value = (value,)
    for entry in value:
        kind = type(entry)
        if kind is str:
            total += len(entry) + 8
        elif kind is int or entry is None or kind is bool or (kind is float and -inf < entry < inf):
            total += 8
        elif (kind is dict or kind is list) and depth < _DEEPEST and total < MAX_BYTES:
            total += _plain_cost(entry, depth + 1)
        else:
            return inf
    return total
