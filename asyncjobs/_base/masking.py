"""Hiding secrets wherever arguments, results and errors are shown to people.

It goes by names such as password, token and secret, so it cannot find every secret.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from .snapshot import Failure

MASK = "********"

# Long words count anywhere in a name. Short ones must stand alone, to spare "author".
_SECRET_NAME = re.compile(
    r"passw(or)?d|passphrase|passcode|secret|token|credential|authorization|cookie"
    r"|(api|access|private|signing|encryption|license|ssh)_?key|card_?number|session_?(id|key)"
    r"|(^|_)(pass|pwd|pin|otp|auth|jwt|bearer|dsn|cvv|cvc|ssn|sig|signature)s?\d*($|_)"
)
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[^A-Za-z0-9]+")
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,256}:)[^\s/]{1,512}(?=@)")
_URL_PARAMETER = re.compile(r"([?&]([\w.-]{1,64})=)[^&#\s]+")
# As a repr or JSON has it: `token='abc'` or `"token": "abc"`.
_QUOTED_FIELD = re.compile(r"""(\b([\w-]{1,64})(?:=|['"]: ?)b?['"])[^'"\n]+""")
_SHORTEST_SECRET = 4  # a shorter one would be found in any text


def masked(value: Any, args: Mapping[str, Any] | None = None) -> Any:
    """A copy of a JSON value without the values of secret names, at any depth and in texts."""
    match value:
        case str():
            return masked_text(value, args)
        case Mapping():
            return {
                name: MASK if _is_secret(name) else masked(v, args) for name, v in value.items()
            }
        case [str(name), str()] if _is_secret(name):  # a pair, as in a list of headers
            return [name, MASK]
        case [*items]:
            return [masked(item, args) for item in items]
    return value


def masked_text(text: str, args: Mapping[str, Any] | None = None) -> str:
    """Without the secrets in its URLs and quoted fields, nor those of these arguments."""
    for secret in _secrets_in(args) if args and text else ():
        text = text.replace(secret, MASK)
    if "://" in text:
        text = _URL_PASSWORD.sub(rf"\1{MASK}", text)
    if "=" in text:
        text = _URL_PARAMETER.sub(_masked_field, text)
    return _QUOTED_FIELD.sub(_masked_field, text) if "'" in text or '"' in text else text


def masked_error(error: Failure | None, args: Mapping[str, Any] | None = None) -> Failure | None:
    if error is None:
        return None
    message, trace = masked_text(error.message, args), masked_text(error.traceback, args)
    return replace(error, message=message, traceback=trace)


def only_secrets(args: Mapping[str, Any]) -> dict[str, list[str]]:
    """What `masked_text` needs of arguments, which may be huge."""
    found = sorted(set(_secrets_in(args)), key=len, reverse=True)
    return {"secrets": found} if found else {}


@lru_cache(maxsize=4096)
def _is_secret(name: str) -> bool:
    return _SECRET_NAME.search(_WORD_BREAK.sub("_", name).lower()) is not None


def _masked_field(match: re.Match[str]) -> str:
    return match[1] + MASK if _is_secret(match[2]) else match[0]


def _secrets_in(value: Any, is_secret: bool = False) -> Iterator[str]:
    match value:
        case Mapping():
            for name, item in value.items():
                yield from _secrets_in(item, is_secret or _is_secret(name))
        case [str(name), str(item)] if not is_secret and _is_secret(name):
            yield from _secrets_in(item, True)
        case [*items]:
            for item in items:
                yield from _secrets_in(item, is_secret)
        case str() | int() if is_secret and len(str(value)) >= _SHORTEST_SECRET:
            yield from [str(value)] * (not isinstance(value, bool))
