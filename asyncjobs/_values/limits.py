"""How large and how deep a stored value may be."""

from collections.abc import Iterator
from typing import Any

from .parts import COLLECTIONS, DICTS, FLAT, parts_of

MAX_BYTES = 16 * 1024 * 1024
MAX_DEPTH = 100

_TEXTS = frozenset({str, bytes, bytearray})


class Unfit(Exception):
    """A value does not survive storage. The message never quotes it, as it may be a secret."""


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Unfit(
            f"it is over the limit of 16 MiB (at least {size:,} bytes as JSON); "
            "keep the data elsewhere and pass its path or id"
        )


def check_shape(value: Any) -> None:
    """Refuse what an encoder would exhaust the stack or the memory on.

    An encoder writes a shared part out each time that it meets it, so a value of a few hundred
    bytes can come to terabytes. Here each part is measured once.
    """
    _measure([value], -1, {})


def _measure(value: Any, depth: int, known: dict[int, tuple[int, int] | None]) -> tuple[int, int]:
    """The least that it takes as JSON, in bytes, and its levels of nesting."""
    if id(value) in known:
        if (measured := known[id(value)]) is None:
            raise Unfit("it contains itself; refer to the shared part by an id instead")
        _check_depth(depth + measured[1])
        return measured
    if not (parts := _parts(value)):
        return 0, 0
    _check_depth(depth + 1)
    known[id(value)] = None
    size, levels, kinds = 2 * len(parts), 0, set(map(type, parts))
    if not kinds.isdisjoint(_TEXTS):
        size += sum([len(part) for part in parts if type(part) in _TEXTS])
    if not kinds <= FLAT:
        for part in parts:
            if type(part) not in FLAT:
                inner = _measure(part, depth + 1, known)
                size, levels = size + inner[0], max(levels, inner[1])
    check_size(size)
    known[id(value)] = size, levels + 1
    return size, levels + 1


def _parts(value: Any) -> Any:
    if isinstance(value, COLLECTIONS):
        return value
    if (fields := value if isinstance(value, DICTS) else parts_of(value)) is not None:
        return [*fields, *fields.values()]
    if isinstance(value, Iterator):
        raise Unfit("an iterator can be read only once, and may never end; give a list")
    return None


def _check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise Unfit(f"it is nested more than {MAX_DEPTH} deep; flatten it")
