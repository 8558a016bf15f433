"""Sending a signal whose value an operator has typed."""

from typing import Any

import msgspec

from .._client.handle import Handle
from .._plans.waiting import Signal


async def send_typed(handle: Handle[Any], name: str, typed: str | None, key: str | None) -> None:
    """The value is JSON if it can be read as that, and otherwise text."""
    try:
        value: Any = None if typed is None else msgspec.json.decode(typed)
    except msgspec.DecodeError:
        if typed and typed.lstrip().startswith(("{", "[")):
            raise ValueError(
                'the value begins like JSON, but is none: write it as in {"ok": true}'
            ) from None
        value = typed
    signal: Signal[Any] = Signal(name, Any)
    await handle.send(signal, value, key=key)
