"""One annotation's way to JSON and back."""

import base64
import collections.abc
import enum
import math
import types
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from functools import cached_property
from pathlib import PurePath
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from .._base.snapshot import Failure
from . import annotations, notes
from .formats import Format, encode, encode_escaping, format_for, plain_scalar, reason_for
from .limits import MAX_BYTES, Unfit, check_shape, check_size
from .markers import PREVIOUS
from .notes import Notary, Note
from .ordinary import Cost, cost_for, is_passive
from .origins import origin_of
from .parts import parts_of, with_parts

__all__ = ["OPEN", "Codec", "Unfit", "to_json"]

_SELF_DESCRIBING = frozenset({int, str, bool, types.NoneType})
_EXACT_AS_FLOAT = 2**53
_NOTED = '{"$notes":'


class Codec:
    """`doubt` says why the real annotation is not at hand. `is_result` lets lone surrogates in:
    a caller can be told to correct an argument, but a refused result is lost work."""

    def __init__(self, annotation: Any, *, doubt: str = "", is_result: bool = False) -> None:
        self.annotation = annotation = types.NoneType if annotation is None else annotation
        self.doubt, self._is_result = doubt, is_result
        self.is_open = annotations.is_open(annotation)
        self._notary = Notary(annotation)
        # JSON gives values of these types back as they are.
        options = annotations.options_of(annotation)
        self.safe_types = frozenset(
            kind for kind in _SELF_DESCRIBING if self.is_open or kind in options
        )

    def checked(self, value: Any) -> Any:
        """What `to_json` makes a stored result of, having made sure that it comes back as it is."""
        if type(value) in self.safe_types and (type(value) is not str or value.isascii()):
            return value
        if type(value) is self.annotation is float and math.isfinite(value):
            return value
        data, note = self.dump(value)
        if note:
            return msgspec.Raw(notes.prefixed("$notes", note, to_json({"value": data})))
        return data

    def dump(self, value: Any) -> tuple[msgspec.Raw, Note | None]:
        """Its JSON, and the note that makes this very value of it again."""
        needs_no_trial = self._is_passive
        if self._cost(value) > MAX_BYTES:
            if self.annotation is float and type(value) is int and abs(value) < _EXACT_AS_FLOAT:
                return msgspec.Raw(encode(value)), self._note_of_an_int
            check_shape(value)
        elif needs_no_trial:
            try:
                return msgspec.Raw(encode(value)), None
            except ValueError:  # a lone surrogate, or an endless number
                pass
        try:
            return self._try(value, value)
        except Unfit:
            return self._try(value, self._simplified(value))

    def load(self, data: Any, note: Note | None = None, *, keep_classes: bool = False) -> Any:
        try:
            if type(data) is str and data.startswith(_NOTED) and "\n" in data:
                note, rest = notes.split(data)
                data = rest.removeprefix('{"value":')[:-1]
            value = self._format.read(data)
            if note and not self.is_open:
                return self._notary.apply(value, note, keep_classes=keep_classes)
            return value
        except Exception as error:  # a class's own validation may raise anything
            reason = reason_for(error, self.annotation)
        raise Unfit(f"the stored value is no {self._name}: {reason}")

    def receive(self, data: str, sender: Codec) -> Any:
        """Load what was stored under another annotation.

        The value stays as it was sent where this one allows that, as `list` or a base class does.
        """
        if self.is_open or sender.annotation == self.annotation:
            return sender.load(data)
        if not sender.is_open:
            try:
                if annotations.admits(self.annotation, sent := sender.load(data)):
                    return sent
            except Unfit:  # the sender has changed since
                pass
        return self.load(data, keep_classes=True)

    def member(self, index: int) -> Codec:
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
    def _collection(self) -> _Collection:
        for option in annotations.bare_options(self.annotation):
            if (found := _collection_for(option)) is not None:
                return found
        raise Unfit(f"a batch's result is a list, not {self._name}")

    @cached_property
    def unions(self) -> list[list[Any]]:
        return annotations.unions_in(self.annotation)

    @cached_property
    def _note_of_an_int(self) -> Note:
        """It is the same for all, and `1` for a `float` is too common to try each time."""
        return self._try(0, 0)[1]

    @cached_property
    def _cost(self) -> Cost:
        return cost_for(self.annotation)

    @cached_property
    def _is_passive(self) -> bool:
        return self._format.is_native and all(map(is_passive, annotations.walk(self.annotation)))

    @cached_property
    def _format(self) -> Format:
        try:
            return format_for(Any if self.is_open else self.annotation)
        except Exception as error:  # a name that is not defined, or pydantic's
            problem = str(error).partition("\n")[0]
            raise Unfit(f"the annotation {self._name} cannot be rebuilt: {problem}") from None

    @property
    def _name(self) -> str:
        return annotations.name_of(self.annotation)

    def _try(self, value: Any, stand_in: Any) -> tuple[msgspec.Raw, Note]:
        """The trial run: write `stand_in`, read it back, and note how `value` differs."""
        reasons = []
        for write in self._format.writers:
            try:
                data = self._written(write, stand_in)
                return msgspec.Raw(data), self._notary.take(value, self._format.read(data))
            except Exception as error:
                reasons.append(reason_for(error, self.annotation))
        kind = type(value).__name__
        if not self.is_open:
            raise Unfit(f"this {kind} cannot be stored as {self._name}: {reasons[0]}") from None
        remedy = self.doubt or "annotate the exact type so that it can be rebuilt"
        raise Unfit(f"this {kind} is not plain JSON ({reasons[0]}); {remedy}") from None

    def _written(self, write: Callable[[Any], bytes], value: Any) -> bytes:
        try:
            return write(value)
        except UnicodeEncodeError:
            if not self._is_result:
                raise
            return encode_escaping(value)

    def _simplified(self, value: Any) -> Any:
        """A stand-in that pydantic can write. This also finds the parts that nothing can."""
        if problem := self._problem_with(value):
            raise Unfit(problem) from None
        if (parts := parts_of(value)) is not None:
            simpler = {place: self._simplified(part) for place, part in parts.items()}
            is_same = all(simpler[place] is part for place, part in parts.items())
            return value if is_same else with_parts(value, simpler)
        if isinstance(value, bytes) and not value.isascii():
            return base64.b64encode(value)
        return value if isinstance(value, enum.Enum | PurePath) else plain_scalar(value)

    def _problem_with(self, part: Any) -> str | None:
        kind: Any = type(part)
        plain = plain_scalar(part)
        if (type(plain) is float and not math.isfinite(plain)) or (
            type(plain) is Decimal and plain.is_nan()
        ):
            return "JSON has no NaN or infinity; use None"
        if type(plain) is str and not self._is_result and not _is_text(plain):
            return reason_for(UnicodeError(), str)
        if part is PREVIOUS:
            return "PREVIOUS must be a whole argument, not a part of one"
        if hasattr(kind, "to_mermaid"):
            return "it holds a plan; to have plans run, return batch(plans) or chain(*plans)"
        if self._classes.get(origin_of(kind), kind) is not kind:
            return (
                f"the class {kind.__name__} was defined again, and the job and the value have "
                "different ones; run the job's definition again, and make the value anew"
            )
        return None

    @cached_property
    def _classes(self) -> dict[str, Any]:
        return {
            origin_of(c): c for c in annotations.walk(self.annotation) if annotations.is_class(c)
        }


def _is_text(text: str) -> bool:
    return text.isascii() or text.encode(errors="ignore").decode() == text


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
