"""Notes: what a job can observe of a value, and its JSON does not say.

A value is written, read back and compared with itself, part by part. A difference becomes a note,
which the reader applies, or else the value is refused. A note is a dict that may hold:

    class, json       the part's class, where the annotation reads it as another, and its own JSON
    parts             notes on its parts, by place, or under "*" if all have the same
    zone, offset, fold, unset, maxlen, factory       see `traits_of`
"""

import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from datetime import datetime, time, timedelta, timezone
from functools import cached_property
from typing import Any, NoReturn
from zoneinfo import ZoneInfo

from .annotations import is_class, is_open, unions_in, walk
from .formats import decode, encode, format_of_class
from .limits import Unfit
from .origins import origin_of
from .parts import COLLECTIONS, DICTS, FLAT, collection, parts_of, with_parts

Note = dict[str, Any]


class Notary:
    """Takes and applies the notes for the values of one annotation."""

    def __init__(self, annotation: Any) -> None:
        self._annotation = annotation
        self._is_open = is_open(annotation)
        self._classes: dict[str, Any] = {}
        self._searched: dict[str, int] = {}  # in vain, when so many modules were loaded

    def take(self, sent: Any, arrived: Any) -> Note:
        """What makes `sent` of `arrived`. Raises `Unfit` if nothing does."""
        note: Note = {}
        kind = type(sent)
        if kind is not type(arrived) or (kind is bytes and sent != arrived):
            if getattr(arrived, "__pydantic_generic_metadata__", {}).get("origin") is kind:
                pass  # Page(...) under Page[int], which to pydantic is a class of its own
            elif not self._is_open:
                note = self._class_note(sent, arrived)
                arrived = _recast(arrived, kind, note)
            elif not isinstance(sent, (list, tuple, *DICTS)):
                # Plain JSON passes for what equals it.
                return {} if sent == arrived else _refuse_as(sent, arrived)
        if kind is not list and (traits := traits_of(sent)) and not self._is_open:
            if "factory" in traits:
                self._remember(sent.default_factory)
            if traits != traits_of(arrived):
                note |= traits
                arrived = self._with_traits(arrived, note)

        parts, others = parts_of(sent), parts_of(arrived)
        if parts is None or others is None or len(parts) != len(others):
            if parts is not None or sent != arrived:
                how = "masked" if hasattr(sent, "get_secret_value") else "changed"
                raise Unfit(f"a {kind.__name__} would arrive {how}")
            parts = others = {}
        for place, part in parts.items():
            other = others[place]
            if part is other or (type(part) is type(other) in FLAT and part == other):
                continue
            if inner := self.take(part, other):
                note.setdefault("parts", {})[str(place)] = inner
        if "parts" in note and isinstance(sent, COLLECTIONS):
            found = [*note["parts"].values()]
            if found.count(found[0]) == len(parts):
                note["parts"] = {"*": found[0]}
        if kind is not list and not self._is_open:
            _refuse_lost_attributes(sent, arrived, parts)
        return note

    def apply(self, value: Any, note: Note, *, keep_classes: bool = False) -> Any:
        """`keep_classes` leaves each part the class that the annotation has given it."""
        read_as: Any = type(value)
        if "class" in note and (not keep_classes or note["class"] == origin_of(read_as)):
            if kind := self._class_named(note["class"]):
                value = _recast(value, kind, note)
            elif note.get("json", "").startswith("{"):  # a record; the rest stay as their base
                raise Unfit(f"it holds a {note['class']}, a class that this process has not loaded")
        if "parts" in note and (parts := dict(parts_of(value) or ())):
            for place, part in parts.items():
                if inner := note_at(note["parts"], place):
                    parts[place] = self.apply(part, inner, keep_classes=keep_classes)
            value = with_parts(value, parts)
        return self._with_traits(value, note)

    def _class_note(self, sent: Any, arrived: Any) -> Note:
        kind: Any = type(sent)
        read_as = type(arrived)
        is_container = isinstance(sent, (*DICTS, *COLLECTIONS))
        is_alike = isinstance(arrived, DICTS if isinstance(sent, DICTS) else COLLECTIONS)
        is_equal = read_as in FLAT and sent == arrived
        if not (
            (is_container and is_alike)
            or isinstance(sent, read_as)
            or is_equal
            or (read_as is float and isinstance(sent, int))
            or any(isinstance(sent, u) and isinstance(arrived, u) for u in self._unions)
        ):
            _refuse_as(sent, arrived)
        self._remember(kind)
        if (is_container and is_alike) or (is_equal and kind is not read_as):
            return {"class": origin_of(kind)}
        return {"class": origin_of(kind), "json": format_of_class(kind).writers[0](sent).decode()}

    def _with_traits(self, value: Any, note: Note) -> Any:
        if isinstance(value, datetime | time):
            if "zone" in note:
                value = value.replace(tzinfo=ZoneInfo(note["zone"]))
            elif "offset" in note:
                seconds, *name = note["offset"]
                value = value.replace(tzinfo=timezone(timedelta(seconds=seconds), *name))
            return value.replace(fold=1) if "fold" in note else value
        if "unset" in note and hasattr(value, "model_fields_set"):
            value.model_fields_set.difference_update(note["unset"])
        elif "maxlen" in note and type(value) is deque:
            return deque(value, note["maxlen"])
        elif "factory" in note and isinstance(value, defaultdict):
            value.default_factory = self._class_named(note["factory"])
        return value

    # A note chooses among classes that are loaded and that the annotation allows: it imports none.

    def _remember(self, kind: Any) -> None:
        if not (is_class(kind) and issubclass(kind, self._bases())):
            raise Unfit(f"{kind.__qualname__} is not a class that the annotation allows")
        self._classes[origin_of(kind)] = kind

    def _class_named(self, name: str) -> Any:
        if name not in self._classes and self._searched.get(name) != len(sys.modules):
            self._searched[name] = len(sys.modules)
            if found := [kind for kind in _family(self._bases()) if origin_of(kind) == name]:
                self._classes[name] = next((k for k in found if k in self._named), found[-1])
        return self._classes.get(name)

    def _bases(self) -> tuple[type, ...]:
        numpy = [sys.modules["numpy"].generic] if "numpy" in sys.modules else []
        return (*FLAT, *COLLECTIONS, *DICTS, bytearray, *numpy, *self._named)

    @cached_property
    def _named(self) -> list[type]:
        return [each for each in walk(self._annotation) if _has_instances(each)]

    @cached_property
    def _unions(self) -> list[tuple[type, ...]]:
        return [tuple(filter(_has_instances, each)) for each in unions_in(self._annotation)]


def note_at(parts: Note, place: Any) -> Note | None:
    return parts.get(str(place)) or parts.get("*")


def traits_of(value: Any) -> Note:
    """What there is to a value besides its class, its parts and what `==` compares."""
    if (given := getattr(value, "__pydantic_fields_set__", None)) is not None:
        unset = vars(value).keys() - given
        return {"unset": sorted(unset)} if unset else {}
    if isinstance(value, datetime | time):
        return _zone_of(value.tzinfo) | ({"fold": 1} if value.fold else {})
    if isinstance(value, deque):
        return {"maxlen": value.maxlen}
    if isinstance(value, defaultdict) and value.default_factory:
        if not is_class(value.default_factory):
            raise Unfit("a defaultdict's factory must be a class, such as list; give dict(it)")
        return {"factory": origin_of(value.default_factory)}
    return {}


def _zone_of(zone: Any) -> Note:
    if zone is None:
        return {}
    if isinstance(zone, ZoneInfo) and zone.key:
        return {"zone": zone.key}
    if (offset := zone.utcoffset(None)) is None:
        raise Unfit(f"a {type(zone).__name__} zone has no name to store; use ZoneInfo or UTC")
    name = zone.tzname(None)
    named = [name] if name and name != timezone(offset).tzname(None) else []
    return {"offset": [offset.total_seconds(), *named]}


def _refuse_as(sent: Any, arrived: Any) -> NoReturn:
    raise Unfit(f"a {type(sent).__name__} would arrive as a {type(arrived).__name__}")


def _recast(value: Any, kind: Any, note: Note) -> Any:
    if "json" in note:
        return format_of_class(kind).read(note["json"])
    return collection(kind, value)


def _refuse_lost_attributes(sent: Any, arrived: Any, fields: dict[Any, Any]) -> None:
    """State outside the fields is not stored, though the class may have made it again."""
    attributes = getattr(sent, "__pydantic_private__", None) or {}
    if len(getattr(sent, "__dict__", ())) > len(fields) and sent is not arrived:
        attributes = attributes | vars(sent)
    for name, attribute in attributes.items():
        is_cache = isinstance(getattr(type(sent), name, None), cached_property)
        if name in fields or is_cache or name in ("__orig_class__", "_is_error"):
            continue
        is_comparable = any("__eq__" in vars(base) for base in type(attribute).__mro__[:-1])
        if not hasattr(arrived, name) or (is_comparable and attribute != getattr(arrived, name)):
            raise Unfit(f"{type(sent).__name__}.{name} would not arrive: make it a field")


def _has_instances(kind: Any) -> bool:
    is_structural = hasattr(kind, "__required_keys__") or getattr(kind, "_is_protocol", False)
    return is_class(kind) and not is_open(kind) and not is_structural


def _family(kinds: Any) -> Iterator[type]:
    for kind in kinds:
        yield kind
        yield from _family(type.__subclasses__(kind))


# Where notes are stored: on a first line of their own, in what is still one JSON object.


def prefixed(key: str, notes: Any, stored: str) -> str:
    return f"{{{encode(key).decode()}:{encode(notes).decode()},\n{stored[1:]}"


def split(stored: str) -> tuple[Any, str]:
    """The notes and the object that `prefixed` was given."""
    head, _, rest = stored.partition(",\n")
    [notes] = decode(head + "}").values()
    return notes, "{" + rest
