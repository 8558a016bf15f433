"""One annotation's way to JSON and back."""

import collections.abc
import types
from collections import deque
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from .._base.snapshot import Failure
from . import annotations
from .formats import Format, encode, encode_escaping, format_for, reason_for
from .limits import MAX_BYTES, Unfit, check_shape, check_size
from .records import same

__all__ = ["OPEN", "Codec", "Unfit", "to_json"]

_SELF_DESCRIBING = frozenset({int, str, bool, types.NoneType})


class Codec:
    """`doubt` says why the real annotation is not at hand. `is_result` lets lone surrogates in:
    a caller can be told to correct an argument, but a refused result is lost work."""

    def __init__(self, annotation: Any, *, doubt: str = "", is_result: bool = False) -> None:
        self.annotation = annotation = types.NoneType if annotation is None else annotation
        self.doubt, self._is_result = doubt, is_result
        self.is_open = annotations.is_open(annotation)
        # Values of these types need no trial run.
        options = annotations.options_of(annotation)
        self.safe_types = frozenset(
            kind for kind in _SELF_DESCRIBING if self.is_open or kind in options
        )

    def checked(self, value: Any) -> Any:
        """What to embed in JSON for `value`, having made sure that it comes back equal."""
        if type(value) in self.safe_types and (
            not self._is_result or type(value) is not str or value.isascii()
        ):
            return value
        check_shape(value)
        reasons = []
        for write in self._format.writers:
            try:
                data = self._written(write, value)
                if same(value, self._format.read(data)):
                    break
                reasons.append("it would arrive changed")
            except Exception as error:
                reasons.append(reason_for(error, self.annotation))
        else:
            raise Unfit(self._complaint(value, reasons[0]))
        check_size(len(data))
        return msgspec.Raw(data)

    def load(self, data: str | bytes | msgspec.Raw) -> Any:
        try:
            return self._format.read(data)
        except Exception as error:  # a class's own validation may raise anything
            reason = reason_for(error, self.annotation)
        raise Unfit(f"the stored value is no {self._name}: {reason}")

    def receive(self, data: str, sender: "Codec") -> Any:
        """Load what was stored under another annotation.

        The value stays as it was sent where this one allows that, as `list` or a base class does.
        """
        if self.is_open:
            return sender.load(data)
        if not sender.is_open and sender.annotation != self.annotation:
            try:
                if annotations.admits(self.annotation, sent := sender.load(data)):
                    return sent
            except Unfit:  # the sender has changed since
                pass
        return self.load(data)

    def member(self, index: int) -> "Codec":
        """The codec for one entry of a batch's result, where this one is for all of it."""
        entries = self._collection.entries
        return entries[min(index, len(entries) - 1)]

    def collect(self, values: list[Any], *, as_tuple: bool) -> Any:
        """A batch's result, as the kind of collection that the annotation names."""
        build, entries, is_fixed = self._collection
        if is_fixed and len(values) != len(entries):
            raise Unfit(f"a batch of {len(values)} does not make a {self._name}")
        try:
            return (build or (tuple if as_tuple else list))(values)
        except TypeError:
            raise Unfit(f"a {self._name} cannot hold the batch's results; take a list") from None

    @cached_property
    def _collection(self) -> "_Collection":
        for option in annotations.bare_options(self.annotation):
            if (found := _collection_for(option)) is not None:
                return found
        raise Unfit(f"a batch's result is a list, not {self._name}")

    @cached_property
    def _format(self) -> Format:
        try:
            return format_for(Any if self.is_open else self.annotation)
        except Unfit:
            raise
        except Exception as error:  # pydantic's
            problem = str(error).partition("\n")[0]
            raise Unfit(f"the annotation {self._name} cannot be rebuilt: {problem}") from None

    @property
    def _name(self) -> str:
        return annotations.name_of(self.annotation)

    def _written(self, write: Callable[[Any], bytes], value: Any) -> bytes:
        try:
            return write(value)
        except UnicodeEncodeError:
            if not self._is_result:
                raise
            return encode_escaping(value)

    def _complaint(self, value: Any, reason: str) -> str:
        kind = type(value).__name__
        if self.is_open:
            remedy = self.doubt or "annotate the exact type so that it can be rebuilt"
            return (
                f"this {kind} is not plain JSON ({reason}); {remedy}. NaN and infinity are refused"
            )
        return (
            f"this {kind} cannot be stored as {self._name} ({reason}); give a value of exactly "
            "that type, or correct the annotation. NaN, infinity, masked secrets and options of a "
            "union that look alike in JSON are refused"
        )


class _Collection(NamedTuple):
    build: Callable[[list[Any]], Any] | None
    """None if a list and a tuple both do."""
    entries: list[Codec]
    is_fixed: bool = False


def _collection_for(annotation: Any) -> _Collection | None:
    kind, inner = get_origin(annotation) or annotation, get_args(annotation)
    if annotations.is_open(kind):
        return _Collection(None, [OPEN])
    if not isinstance(kind, type):
        return None
    if issubclass(kind, tuple) and hasattr(kind, "_fields") and hasattr(kind, "_make"):
        hints = annotations.hints_of(kind)
        return _Collection(kind._make, [_entry(hints.get(n, Any)) for n in kind._fields], True)
    entries = [_entry(each) for each in inner if each is not ...] or [OPEN]
    if kind in (list, tuple, set, frozenset, deque):
        return _Collection(kind, entries, kind is tuple and bool(inner) and ... not in inner)
    if kind.__module__ == collections.abc.__name__:
        for build in (tuple, list, set):
            if issubclass(build, kind):
                return _Collection(None if build is tuple else build, entries)
    return None


def _entry(annotation: Any) -> Codec:
    # A member's Failure is not among the stored values.
    return Codec(annotations.without(annotation, lambda option: option is Failure))


def to_json(checked: Any) -> str:
    """The JSON text for what `Codec.checked` gave, or for a dict of those."""
    try:
        data = encode(checked)
    except UnicodeEncodeError as error:
        raise Unfit(reason_for(error, str)) from None
    except ValueError:
        raise Unfit("it is a number of too many digits; pass it as text") from None
    if len(data) > MAX_BYTES:
        check_size(len(data))
    return data.decode()


OPEN = Codec(Any)
