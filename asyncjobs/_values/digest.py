"""A short, stable stand-in for a value, for keys and for comparing plans."""

import hashlib
from datetime import UTC, datetime
from typing import Any

import msgspec

from .markers import PREVIOUS


def digest(value: Any) -> str:
    """A hash that does not depend on the order of dicts and sets, nor on the process."""
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).hexdigest()


def _canonical(value: Any) -> str:
    if value is PREVIOUS:
        return "PREVIOUS"
    if isinstance(value, dict):
        pairs = (f"{_canonical(key)}:{_canonical(entry)}" for key, entry in value.items())
        return f"{{{','.join(sorted(pairs))}}}"
    if isinstance(value, set | frozenset):
        return f"<{','.join(sorted(map(_canonical, value)))}>"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_canonical, value))}]"
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(UTC)
    return repr(msgspec.to_builtins(value, enc_hook=_plain, order="deterministic"))


def _plain(value: Any) -> str:
    if hasattr(value, "model_dump"):
        return _canonical(value.model_dump())
    # A default may be a sentinel object, whose text would differ from process to process.
    return "object" if type(value) is object else str(value)
