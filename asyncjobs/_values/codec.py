"""One annotation's way to JSON and back."""

import dataclasses
import sys
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from functools import cached_property, reduce
from operator import or_
from pathlib import PurePath
from typing import Any, get_args, get_origin

import msgspec

from .._base.snapshot import Failure
from .markers import PREVIOUS

MAX_BYTES = 16 * 1024 * 1024

_SELF_DESCRIBING = frozenset({int, str, bool, types.NoneType})


class Unfit(Exception):
    """A value does not survive storage. The message never quotes it, as it may be a secret."""


class Codec:
    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation = types.NoneType if annotation is None else annotation
        self.is_open = annotation in (Any, object) or isinstance(annotation, typing.TypeVar)
        # Values of these types need no trial run.
        self.safe_types = _SELF_DESCRIBING & (
            _SELF_DESCRIBING
            if self.is_open
            else {a for a in options_of(annotation) if _is_class(a)}
        )

    def checked(self, value: Any) -> Any:
        """What to embed in JSON for `value`, having made sure that it comes back equal."""
        if type(value) in self.safe_types:
            return value
        dump, load = self._functions
        try:
            data = dump(value)
            check_size(data)
            intact = same(value, load(data))
        except Unfit:
            raise
        except Exception as error:
            raise Unfit(self._complaint(value, _reason(error))) from None
        if not intact:
            raise Unfit(self._complaint(value, "it would arrive changed"))
        return msgspec.Raw(data)

    def load(self, data: str | bytes | msgspec.Raw) -> Any:
        try:
            return self._functions[1](data)
        except (ValueError, TypeError, msgspec.DecodeError) as error:
            raise Unfit(f"the stored value is no {self._name}: {_reason(error)}") from None

    def member(self, index: int) -> "Codec":
        """The codec for one entry of a batch's result, where this one is for all of it."""
        entries = self._collection[1]
        return entries[min(index, len(entries) - 1)]

    def collect(self, values: list[Any], *, as_tuple: bool) -> Any:
        """A batch's result, as the kind of collection that the annotation names."""
        kind = self._collection[0] or (tuple if as_tuple else list)
        return values if kind is list else kind(values)

    @cached_property
    def _collection(self) -> tuple[type | None, list["Codec"]]:
        for option in options_of(self.annotation):
            kind = get_origin(option) or option
            if _is_class(kind) and issubclass(kind, Iterable) and not issubclass(kind, str | bytes):
                # A Failure is never stored as a value, and msgspec refuses it beside a class.
                entries = [
                    without(a, lambda a: a is Failure) for a in get_args(option) if a is not ...
                ]
                concrete = kind if kind in (list, tuple, set, frozenset) else None
                return concrete, [*map(Codec, entries)] or [OPEN]
        return None, [OPEN]

    @cached_property
    def _functions(self) -> tuple[Callable[[Any], bytes], Callable[[Any], Any]]:
        if _involves_pydantic(self.annotation, set()):
            from pydantic import TypeAdapter

            adapter = TypeAdapter(self.annotation)
            return (
                lambda value: adapter.dump_json(
                    value, by_alias=True, round_trip=True, warnings="error"
                ),
                lambda data: adapter.validate_json(
                    data if isinstance(data, str) else bytes(data), by_name=True
                ),
            )
        annotation = Any if self.is_open else self.annotation
        try:
            return _encode, msgspec.json.Decoder(annotation, dec_hook=_from_builtin).decode
        except (TypeError, NameError) as error:
            raise Unfit(
                f"the annotation {self._name} cannot be rebuilt from JSON ({error}); "
                "tell classes apart with tagged msgspec structs or pydantic models"
            ) from None

    @property
    def _name(self) -> str:
        return self.annotation.__name__ if _is_class(self.annotation) else str(self.annotation)

    def _complaint(self, value: Any, reason: str) -> str:
        kind = type(value).__name__
        if self.is_open:
            return (
                f"this {kind} is not plain JSON ({reason}); annotate the exact type so that it "
                "can be rebuilt. NaN and infinity cannot be stored"
            )
        return (
            f"this {kind} cannot be stored as {self._name} ({reason}); give a value of exactly "
            "that type, or correct the annotation. NaN, infinity and masked secrets are refused"
        )


def to_json(checked: Any) -> str:
    """The JSON text for what `Codec.checked` gave, or for a dict of those."""
    try:
        data = _encode(checked)
    except UnicodeEncodeError:
        raise Unfit("it holds a lone surrogate, which is not text; pass bytes instead") from None
    except ValueError as error:
        raise Unfit(str(error)) from None
    check_size(data)
    return data.decode()


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise Unfit(
            f"it is over the limit of 16 MiB ({len(data):,} bytes as JSON); "
            "keep the data elsewhere and pass its path or id"
        )


def same(sent: Any, arrived: Any) -> bool:
    """Equality, allowing for tuples that became lists and for classes that define none."""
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
    if dataclasses.is_dataclass(sent):
        names = [field.name for field in dataclasses.fields(sent)]
        return all(same(getattr(sent, name), getattr(arrived, name)) for name in names)
    return False


def options_of(annotation: Any) -> tuple[Any, ...]:
    is_union = get_origin(annotation) in (typing.Union, types.UnionType)
    return get_args(annotation) if is_union else (annotation,)


def without(annotation: Any, unwanted: Callable[[Any], bool]) -> Any:
    kept = [option for option in options_of(annotation) if not unwanted(option)]
    return reduce(or_, kept) if kept else Any


def _is_class(annotation: Any) -> bool:
    return isinstance(annotation, type) and get_origin(annotation) is None


def _involves_pydantic(annotation: Any, seen: set[int]) -> bool:
    if "pydantic" not in sys.modules or id(annotation) in seen:
        return False
    seen.add(id(annotation))
    if hasattr(annotation, "__get_pydantic_core_schema__"):
        return True
    owner = annotation if _is_class(annotation) else type(annotation)
    if hasattr(owner, "__pydantic_fields__") or owner.__module__.startswith("pydantic"):
        return True
    return any(_involves_pydantic(part, seen) for part in _parts(annotation))


def _parts(annotation: Any) -> Iterable[Any]:
    if hasattr(annotation, "__value__"):  # a `type` alias
        return [annotation.__value__]
    if dataclasses.is_dataclass(annotation) or typing.is_typeddict(annotation):
        try:
            return typing.get_type_hints(annotation, include_extras=True).values()
        except NameError:  # building the decoder reports it
            return ()
    return get_args(annotation)


def _reason(error: Exception) -> str:
    if hasattr(error, "errors"):  # pydantic's own text quotes the value
        return "; ".join(f"{e['msg']} at {list(e['loc'])}" for e in error.errors()[:3])
    if isinstance(error, TypeError | msgspec.MsgspecError):
        return str(error)
    return type(error).__name__


def _to_builtin(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    if value is PREVIOUS:
        raise Unfit("PREVIOUS must be a whole argument, not a part of one")
    if hasattr(value, "to_mermaid"):
        raise Unfit("it holds a plan; to have plans run, return batch(plans) or chain(*plans)")
    raise TypeError(f"{type(value).__name__} has no JSON form")


def _from_builtin(annotation: Any, value: Any) -> Any:
    if _is_class(annotation) and issubclass(annotation, PurePath):
        return annotation(value)
    raise TypeError(f"{annotation} has no JSON form")


_encode = msgspec.json.Encoder(enc_hook=_to_builtin).encode

OPEN = Codec(Any)
