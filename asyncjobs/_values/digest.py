"""A short, stable stand-in for a value, for keys and for comparing plans.

Digests are stored, so a value must keep the one that it has.
"""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, time
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from enum import IntEnum
from typing import Any

import msgspec

from .annotations import hints_of, mentions
from .markers import PREVIOUS
from .notes import Note, note_at, traits_of
from .parts import COLLECTIONS, DICTS, defaults_of, parts_of

_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")


def digest(value: Any) -> str:
    """A hash that does not depend on the order of dicts and sets, nor on the process."""
    return hashed(Spelling().of(value))


def hashed(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def braced(fields: Mapping[str, str]) -> str:
    return f"{{{','.join(sorted(f'{name!r}:{text}' for name, text in fields.items()))}}}"


class Detail(IntEnum):
    """How much tells two values apart. The order of a dict never does."""

    EQUALITY = 1
    """Only what `==` does."""
    STORED = 2
    """All that a job can observe, but for a Decimal's trailing zeros, which stored digests lack."""
    ALL = 3


class Spelling:
    """Values as text, without the fields that are at their defaults."""

    def __init__(self, unions: Sequence[list[Any]] = (), detail: Detail = Detail.EQUALITY) -> None:
        self._unions, self._detail = unions, detail
        self._exact = detail > Detail.EQUALITY

    def of(self, value: Any, hint: Any = Any, note: Note | None = None) -> str:
        """`hint` is the annotation of the nearest parameter or field."""
        if not note and type(value) in (str, int):
            return repr(value)
        note = note if note and self._exact else {}
        label: str = note.get("class", "").rpartition(".")[2]
        if value is None or type(value) in (str, int) or value is PREVIOUS:
            return label + repr(value)
        if type(value) is float or (parts := parts_of(value)) is None:
            return label + self._of_scalar(value, hint)
        notes = note.get("parts", {})
        if not isinstance(value, (*DICTS, *COLLECTIONS)):
            return self._of_record(value, parts, notes, label)
        label += str(note.get("maxlen", note.get("factory", "")))
        if isinstance(value, tuple) and (hints := hints_of(type(value))):  # a named tuple
            hint = tuple[tuple(hints.values())]  # type: ignore[misc]
        texts = [
            self.of(part, hint, notes and note_at(notes, place)) for place, part in parts.items()
        ]
        if isinstance(value, DICTS):
            pairs = list(map("{}:{}".format, texts[::2], texts[1::2], strict=True))
            is_ordered = self._exact and hasattr(value, "move_to_end")
            return f"{label}{{{','.join(pairs if is_ordered else sorted(pairs))}}}"
        if isinstance(value, set | frozenset):
            return f"{label}<{','.join(sorted(texts))}>"
        return f"{label}[{','.join(texts)}]"

    def is_default(self, value: Any, default: Callable[[], Any]) -> bool:
        try:
            usual = default()
            if {type(value), type(usual)} == {int, float}:  # `price: float = 0` may load as 0.0
                return bool(value == usual)
            return type(value) is type(usual) and self.of(value) == self.of(usual)
        except Exception:  # a factory that takes the other fields, or a default of any kind
            return False

    def _of_record(self, value: Any, fields: dict[str, Any], notes: Note, label: str) -> str:
        kind: Any = type(value)
        hints, defaults = hints_of(kind), defaults_of(kind) or {}
        # A model knows which fields it was given, and a job may ask.
        given = getattr(value, "model_fields_set", ()) if self._exact else ()
        texts = {
            name: self.of(part, hints.get(name, Any), notes.get(name))
            for name, part in fields.items()
            if name in given or not (name in defaults and self.is_default(part, defaults[name]))
        }
        tag = value.__struct_config__.tag if isinstance(value, msgspec.Struct) else None
        # Without their defaults, two options of a union may look alike.
        rivals = [r for union in self._unions if kind in union for r in union[: union.index(kind)]]
        if tag is None and any(texts.keys() <= (defaults_of(r) or {}).keys() for r in rivals):
            label = kind.__name__
        if isinstance(value, msgspec.Struct):
            return f"{label}[{tag!r},{braced(texts)}]"
        return label + braced(texts)

    def _of_scalar(self, value: Any, hint: Any) -> str:
        if isinstance(value, float):
            is_whole = value.is_integer()
            if is_whole and self._exact:  # 2.0 is 2 only where the annotation makes 2.0 of a 2
                is_whole = mentions(hint, float) and not mentions(hint, int)
            return repr(int(value) if is_whole else float(value))
        if hasattr(value, "get_secret_value"):  # masked, all would be alike
            return self.of(value.get_secret_value())
        zone = ""
        if isinstance(value, Decimal):
            if self._detail < Detail.ALL:
                value = value.normalize(_UNROUNDED)
        elif isinstance(value, datetime | time):
            if self._exact and (traits := traits_of(value)) not in ({}, {"offset": [0]}):
                zone = str(traits)
            if isinstance(value, datetime) and value.tzinfo and 1 < value.year < 9999:
                value = value.astimezone(UTC)
        return repr(msgspec.to_builtins(value, enc_hook=_text)) + zone


def _text(value: Any) -> str:
    # A default may be a sentinel or a function, whose address differs from process to process.
    return _ADDRESS.sub("", str(value))
