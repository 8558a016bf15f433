"""Hiding secrets where arguments are shown to people."""

import re
from collections.abc import Mapping
from typing import Any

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


def masked(args: Mapping[str, Any] | None) -> dict[str, Any]:
    """A copy of JSON arguments without the values of names like password, token or secret.

    It looks at any depth, and in URLs. It goes by names, so it cannot find every secret.
    """
    return {
        name: MASK if _is_secret(name) else _within(value) for name, value in (args or {}).items()
    }


def _is_secret(name: str) -> bool:
    return _SECRET_NAME.search(_WORD_BREAK.sub("_", name).lower()) is not None


def _within(value: Any) -> Any:
    match value:
        case Mapping():
            return masked(value)
        case [str(name), str()] if _is_secret(name):  # a pair, as in a list of headers
            return [name, MASK]
        case [*items]:
            return [_within(item) for item in items]
        case str() if "://" in value:
            return _URL_PARAMETER.sub(_masked_parameter, _URL_PASSWORD.sub(rf"\1{MASK}", value))
    return value


def _masked_parameter(match: re.Match[str]) -> str:
    return match[1] + MASK if _is_secret(match[2]) else match[0]
