"""Writing and reading JSON for one annotation: with pydantic where it has a say, else msgspec."""

import contextlib
import inspect
import json
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from datetime import date, datetime
from decimal import Decimal
from enum import EnumType
from functools import lru_cache, partial
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, get_args, get_origin
from uuid import UUID

import msgspec

from .annotations import (
    bare_options,
    has_recursive_alias,
    hints_of,
    is_class,
    is_struct,
    name_of,
    substituted,
    walk,
)
from .limits import Unfit
from .parts import collection, defaults_of


class Format(NamedTuple):
    writers: tuple[Callable[[Any], bytes], ...]
    """To be tried in order, until what one has written reads back as it was."""
    read: Callable[[Any], Any]
    is_native: bool = False
    """Whether msgspec knows the whole annotation."""


def format_for(annotation: Any) -> Format:
    if "pydantic" in sys.modules:
        parts = walk(annotation)
        # Beside a class that pydantic does not know, its models go through msgspec's hooks.
        if any(map(_is_pydantic, parts)) and not any(map(is_struct, parts)):
            with contextlib.suppress(sys.modules["pydantic"].PydanticUserError):
                return _pydantic_format(annotation)
    return _msgspec_format(annotation)


format_of_class = lru_cache(maxsize=256)(format_for)


def reason_for(error: Exception, annotation: Any) -> str:
    """Why a value was not written or read, without the parts of the error that may quote it."""
    if isinstance(error, Unfit):
        return str(error)
    if isinstance(error, msgspec.ValidationError):
        problem, at, place = str(error).rpartition(" - at `$")
        problem = problem if at else place
        if error.__cause__ or not problem.startswith(("Expected `", "Object missing required")):
            problem = "a value is not among those allowed"
        return problem + (at + place if at and not error.__cause__ else "")
    if _is_pydantic(type(error)) and hasattr(error, "errors"):
        fields = {name for part in walk(annotation) if is_class(part) for name in hints_of(part)}
        return "; ".join(_pydantic_reason(each, fields) for each in error.errors()[:3])
    if type(error) in (UnicodeError, UnicodeEncodeError):
        return "it holds a lone surrogate, which is not text; pass bytes instead"
    if isinstance(error, TypeError) and str(error).startswith("Only dicts with"):
        return str(error)
    return type(error).__name__


# Lone surrogates, as in the name of a file that is not UTF-8. JSON has escapes for them, which
# only the standard library writes and reads.

_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]")


def encode_escaping(value: Any) -> bytes:
    plain = msgspec.to_builtins(value, enc_hook=_to_builtin, str_keys=True)
    return json.dumps(plain, allow_nan=False, separators=(",", ":")).encode()


def _msgspec_format(annotation: Any) -> Format:
    try:
        quickly = msgspec.json.Decoder(_finite(annotation), dec_hook=_build).decode
    except TypeError:
        return Format((encode,), lambda data: _convert(annotation, json.loads(_text(data))))

    def read(data: Any) -> Any:
        try:
            return quickly(data)
        except msgspec.DecodeError as error:
            if not (_is_bool_for_number(error) or _ESCAPED_SURROGATE.search(_text(data))):
                raise
        return _convert(annotation, json.loads(_text(data)))

    return Format((encode,), read, is_native=True)


def _text(data: Any) -> str:
    return data if isinstance(data, str) else bytes(data).decode()


# What Python allows and msgspec does not: `Cat | Dog`, `str | Path`, `deque`, True for an int,
# and an alias that names itself.

_is_recursive = lru_cache(maxsize=1024)(has_recursive_alias)


def _finite(annotation: Any) -> Any:
    """Raises as msgspec does for a type that it lacks, where it would overflow the stack."""
    try:
        is_recursive = _is_recursive(annotation)
    except TypeError:  # `Annotated` may hold what has no hash
        is_recursive = has_recursive_alias(annotation)
    if is_recursive:
        raise TypeError("msgspec cannot read a recursive alias")
    return annotation


def _is_bool_for_number(error: Exception) -> bool:
    return re.match(r"Expected `[^`]*(int|float)[^`]*`, got `bool`", str(error)) is not None


def _convert(annotation: Any, plain: Any) -> Any:
    try:
        return msgspec.convert(plain, _finite(annotation), dec_hook=_build, str_keys=True)
    except (TypeError, msgspec.ValidationError) as error:
        if not (isinstance(error, TypeError) or _is_bool_for_number(error)):
            raise
    if len(options := tuple(bare_options(annotation))) > 1:
        return _choose(options, plain)
    return _build(annotation, plain) if options[0] is annotation else _convert(options[0], plain)


def _choose(options: tuple[Any, ...], plain: Any) -> Any:
    if type(plain) in options and not isinstance(plain, list | dict):
        return plain
    fitting = []
    for option in options:
        with contextlib.suppress(Unfit, TypeError, ValueError, msgspec.ValidationError):
            fitting.append(_convert(option, plain))
    if not fitting:
        raise Unfit(f"it is none of {', '.join(map(name_of, options))}")
    # An option that leaves fields unread also fits, but less well.
    data = encode_escaping(plain)
    return next((each for each in fitting if encode_escaping(each) == data), fitting[0])


def _build(annotation: Any, plain: Any) -> Any:
    """Make the outermost part of a value, and have msgspec try again on what is inside."""
    kind, inner = get_origin(annotation) or annotation, get_args(annotation) or (Any,)
    if hasattr(kind, "model_dump"):
        return _model_format(kind).read(encode(plain))
    if kind in (int, float) and isinstance(plain, bool):
        return plain
    if kind is Literal or isinstance(kind, EnumType):
        choices: Any = inner if kind is Literal else kind
        for choice in choices:
            if encode(choice) == encode(plain):
                return choice
    elif is_class(kind):
        if hints := hints_of(kind, extras=False):
            return _build_record(kind, hints, inner, plain)
        if issubclass(kind, Mapping) and isinstance(plain, dict):
            keys = msgspec.convert(plain, dict[inner[0], Any], dec_hook=_build, str_keys=True)  # type: ignore[valid-type]
            entry = inner[1] if inner[1:] else Any
            pairs = {key: _convert(entry, part) for key, part in keys.items()}
            return pairs if inspect.isabstract(kind) else collection(kind, pairs)
        if isinstance(plain, list) and issubclass(kind, Iterable) and not _base_of(kind):
            each = inner if kind is tuple and ... not in inner else inner[:1] * len(plain)
            entries = [_convert(*pair) for pair in zip(each, plain, strict=True)]
            return entries if inspect.isabstract(kind) else collection(kind, entries)
        if base := _base_of(kind):
            return _as_class(kind, msgspec.convert(plain, base))
    raise Unfit(f"no {name_of(annotation)} can be made of a JSON {type(plain).__name__}")


def _build_record(kind: Any, hints: dict[str, Any], inner: tuple[Any, ...], plain: Any) -> Any:
    if hasattr(kind, "_fields") and isinstance(plain, list):
        plain = dict(zip(kind._fields, plain, strict=False))
    keys = dict(zip(defaults_of(kind) or (), getattr(kind, "__struct_encode_fields__", ())))  # noqa: B905
    fields = {}
    for name, hint in hints.items():
        if (key := keys.get(name, name)) in plain:
            fields[name] = _convert(substituted(hint, kind, inner), plain[key])
    return kind(**fields)


# Scalars that msgspec does not know are stored as one that it does.

_BASES = (str, bool, int, float, bytes, Decimal, UUID, datetime, date)


def _base_of(kind: type) -> Any:
    if kind.__module__ == "numpy" and issubclass(kind, sys.modules["numpy"].generic):
        kind = type(kind().item())
    return (
        str if issubclass(kind, PurePath) else next((b for b in _BASES if issubclass(kind, b)), 0)
    )


def _as_class(kind: Any, value: Any) -> Any:
    if isinstance(value, datetime):
        return kind.combine(value.date(), value.timetz())
    if isinstance(value, date):
        return kind.fromordinal(value.toordinal())
    if kind is str and isinstance(value, str):
        return str.__str__(value)  # whatever its own __str__ says
    return kind(str(value) if isinstance(value, UUID) else value)


def plain_scalar(value: Any) -> Any:
    """A subclass's or numpy's scalar as Python's own, a path as text, and the rest as it is."""
    return _as_class(base, value) if (base := _base_of(type(value))) else value


def _to_builtin(value: Any) -> Any:
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True, round_trip=True, warnings="error")
    if isinstance(value, deque):
        return list(value)
    if (plain := plain_scalar(value)) is value:
        raise Unfit(f"{type(value).__name__} has no JSON form")
    return plain


encode = msgspec.json.Encoder(enc_hook=_to_builtin).encode
decode = msgspec.json.Decoder().decode


# pydantic.


def _is_pydantic(annotation: Any) -> bool:
    owner = annotation if is_class(annotation) else type(annotation)
    return (
        hasattr(annotation, "__get_pydantic_core_schema__")
        or hasattr(owner, "__pydantic_fields__")
        or owner.__module__.startswith("pydantic")
    )


def _pydantic_format(annotation: Any) -> Format:
    from pydantic import TypeAdapter

    adapter = TypeAdapter(annotation)
    validate = partial(adapter.validate_json, by_name=True)

    def write(value: Any, *, by_alias: bool) -> bytes:
        data = adapter.dump_json(value, by_alias=by_alias, round_trip=True, warnings="error")
        msgspec.json.decode(data, type=msgspec.Raw)  # a model can be set to write `Infinity`
        return data

    # By name too, for a model that reads other aliases than it writes.
    writers = partial(write, by_alias=True), partial(write, by_alias=False)
    return Format(writers, lambda data: validate(data if isinstance(data, str) else bytes(data)))


_model_format = lru_cache(maxsize=256)(_pydantic_format)


def _pydantic_reason(error: Any, fields: set[str]) -> str:
    # Its message can quote the value, and its location a dict's key.
    path = [str(key) if key in fields or isinstance(key, int) else "*" for key in error["loc"]]
    return str(error["type"]) + (f" at {'.'.join(path)}" if path else "")
