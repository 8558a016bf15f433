"""A short, stable stand-in for a value, for keys and for comparing plans."""

import hashlib
import re
from collections import deque
from datetime import UTC, datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

import msgspec

from .markers import PREVIOUS
from .records import defaults_of, fields_of

_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_ADDRESS = re.compile(r" at 0x[0-9a-f]+(?=>)")


def digest(value: Any) -> str:
    """A hash that does not depend on the order of dicts and sets, nor on the process."""
    return hashlib.blake2b(_canonical(value).encode(), digest_size=16).hexdigest()


def without_defaults(named: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    def is_default(name: str) -> bool:
        try:
            return name in defaults and _canonical(defaults[name]()) == _canonical(named[name])
        except Exception:  # a factory that takes the other fields, or a default of any kind
            return False

    return {name: value for name, value in named.items() if not is_default(name)}


def _canonical(value: Any) -> str:
    if value is None or type(value) in (str, int):
        return repr(value)
    if value is PREVIOUS:
        return "PREVIOUS"
    if isinstance(value, dict):
        pairs = (f"{_canonical(key)}:{_canonical(entry)}" for key, entry in value.items())
        return f"{{{','.join(sorted(pairs))}}}"
    if isinstance(value, set | frozenset):
        return f"<{','.join(sorted(map(_canonical, value)))}>"
    if isinstance(value, list | tuple | deque):
        return f"[{','.join(map(_canonical, value))}]"
    if (fields := fields_of(value)) is not None:
        kind: Any = type(value)
        fields = without_defaults(fields, defaults_of(kind))
        is_struct = isinstance(value, msgspec.Struct)
        return _canonical([value.__struct_config__.tag, fields] if is_struct else fields)
    if hasattr(value, "get_secret_value"):  # masked, all would be alike
        return _canonical(value.get_secret_value())
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, Decimal):
        value = value.normalize(_EXACT)
    elif isinstance(value, datetime) and value.tzinfo and 1 < value.year < 9999:
        value = value.astimezone(UTC)
    return repr(msgspec.to_builtins(value, enc_hook=_text))


def _text(value: Any) -> str:
    # A default may be a sentinel or a function, whose address differs from process to process.
    return _ADDRESS.sub("", str(value))
