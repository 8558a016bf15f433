"""Taking annotations apart."""

import typing
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache, reduce
from operator import or_
from typing import Any, get_args, get_origin

import msgspec

from .parts import defaults_of


def is_class(annotation: Any) -> bool:
    return isinstance(annotation, type) and get_origin(annotation) is None


def is_struct(annotation: Any) -> bool:
    return is_class(annotation) and issubclass(annotation, msgspec.Struct)


def is_open(annotation: Any) -> bool:
    """Whether it says nothing about the value."""
    return annotation is Any or annotation is object or isinstance(annotation, typing.TypeVar)


def name_of(annotation: Any) -> str:
    return annotation.__name__ if is_class(annotation) else str(annotation)


def options_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) is typing.Union else (annotation,)


def substituted(annotation: Any, generic: Any, arguments: tuple[Any, ...]) -> Any:
    """An annotation from inside a generic class or alias, as it is in `generic[arguments]`."""
    given = dict(zip(getattr(generic, "__parameters__", ()), arguments, strict=False))
    if isinstance(annotation, typing.TypeVar):
        return given.get(annotation, annotation)
    if (variables := getattr(annotation, "__parameters__", ())) and not is_class(annotation):
        return annotation[tuple(given.get(each, Any) for each in variables)]
    return annotation


def _unaliased_options(annotation: Any) -> Iterator[Any]:
    for option in options_of(annotation):
        if _is_alias(alias := get_origin(option) or option):
            yield from _unaliased_options(substituted(alias.__value__, alias, get_args(option)))
        else:
            yield option


def _is_alias(annotation: Any) -> bool:
    return hasattr(annotation, "__value__") and get_origin(annotation) is None


def bare_options(annotation: Any) -> Iterator[Any]:
    """The options of a union, from under `Annotated`, `NewType` and `type` aliases."""
    for option in _unaliased_options(annotation):
        if get_origin(option) is typing.Annotated:
            yield from bare_options(get_args(option)[0])
        elif isinstance(option, typing.NewType):
            yield from bare_options(option.__supertype__)
        else:
            yield option


def without(annotation: Any, unwanted: Callable[[Any], bool]) -> Any:
    options = [*_unaliased_options(annotation)]
    kept = [option for option in options if not unwanted(option)]
    if len(kept) == len(options):
        return annotation
    return reduce(or_, kept) if kept else Any


def admits(annotation: Any, value: Any) -> bool:
    """Whether the value plainly has this type as it stands. When in doubt, False."""
    if len(options := options_of(annotation)) > 1:
        return any(admits(option, value) for option in options)
    if is_open(annotation):
        return True
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    try:
        if kind is typing.Annotated or not isinstance(value, kind):
            return False
    except TypeError:  # a Literal, a TypedDict, a protocol
        return False
    if all(map(is_open, inner)):
        return True
    if isinstance(value, Mapping) and len(inner) == 2:
        return all(admits(inner[0], key) and admits(inner[1], value[key]) for key in value)
    if kind is tuple and inner[-1] is not ...:
        return len(inner) == len(value) and all(map(admits, inner, value, strict=True))
    return isinstance(value, Collection) and all(admits(inner[0], entry) for entry in value)


def walk(annotation: Any, *, fields: bool = True) -> list[Any]:
    """The annotation and all that it is made of, by default with the fields of classes."""
    found, todo = {}, [annotation]
    while todo:
        if id(each := todo.pop()) not in found:
            found[id(each)] = each
            if fields or not is_class(each):
                todo += _parts(each)
    return list(found.values())


def has_recursive_alias(annotation: Any) -> bool:
    """Whether it holds an alias that names itself, as `type Json = str | list[Json]` does."""
    aliases = filter(_is_alias, walk(annotation))
    return any(part is each for each in aliases for part in walk(each.__value__, fields=False))


def mentions(annotation: Any, kind: type) -> bool:
    """Whether the class is in the annotation, other than in the fields of a class."""
    return any(each is kind for each in walk(annotation, fields=False))


def unions_in(annotation: Any) -> list[list[Any]]:
    """The classes of each union's options, at any depth."""
    unions = [each for each in walk(annotation) if len([*_unaliased_options(each)]) > 1]
    return [[get_origin(option) or option for option in bare_options(each)] for each in unions]


def hints_of(kind: Any, *, extras: bool = True) -> dict[str, Any]:
    """The annotations of a record's, a named tuple's or a typed dict's fields."""
    try:
        return _resolved_hints(kind, extras)
    except NameError:  # building the decoder reports it
        return {}


@lru_cache(maxsize=1024)
def _resolved_hints(kind: Any, extras: bool) -> dict[str, Any]:
    if hasattr(kind, "model_dump"):
        return {name: field.annotation for name, field in kind.model_fields.items()}
    if defaults_of(kind) or hasattr(kind, "_fields") or hasattr(kind, "__required_keys__"):
        return typing.get_type_hints(kind, include_extras=extras)
    return {}


def _parts(annotation: Any) -> list[Any]:
    if is_class(annotation):
        return list(hints_of(annotation).values())
    inner = [getattr(annotation, name, None) for name in ("__value__", "__supertype__")]
    return [*get_args(annotation), *filter(None, [get_origin(annotation), *inner])]
