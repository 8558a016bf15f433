"""Plans that only wait: for a time, or for a signal."""

from collections.abc import Hashable
from datetime import datetime
from types import NoneType
from typing import Any, overload
from weakref import WeakSet

from .._base.errors import InvalidArguments
from .._base.text import label
from .._base.time import Duration, instant, micros, seconds
from .._values.annotations import is_class
from .._values.codec import Codec, Unfit, to_json
from .._values.origins import origin_of
from .plan import Plan

_NO_DEFAULT: Any = object()

value_codecs: dict[str, Codec] = {}
"""For the type of each signal that this process has defined, by a name that stored waits bear."""
_receivers: WeakSet[Signal[Any]] = WeakSet()
"""The signals that have a type, or are waited for."""


class Sleep(Plan[Any]):
    """A pause. Made by `sleep`."""

    kind = "sleep"
    name = "sleep"

    def __init__(self, time: Duration | datetime) -> None:
        self.time = time
        if isinstance(time, datetime):
            self._fields = {"until": instant(time, "sleep()")}
        else:
            self._fields = {"lasts": micros(seconds(time, "duration"))}

    def _contents(self) -> Hashable:
        return tuple(self._fields.items())

    def _describe(self) -> str:
        return f"sleep({self.time!r})"


def sleep(time: Duration | datetime, /) -> Sleep:
    """A plan that waits for a duration or until an instant, and passes `PREVIOUS` on.

    It holds no slot, task or memory, and outlives restarts.
    """
    return Sleep(time)


def _codec_for(value_type: str, annotation: Any) -> Codec:
    """A class that is defined again, as in a notebook, has the same name and needs a new one."""
    annotation = NoneType if annotation is None else annotation
    codec = value_codecs.get(value_type)
    if codec is None or codec.annotation != annotation:
        codec = value_codecs[value_type] = Codec(annotation)
    return codec


class Signal[T]:
    """A name, and the type of the values that `handle.send` gives to plans that `wait` for it."""

    @overload
    def __init__(self: Signal[None], name: str, type: None = None) -> None: ...
    @overload
    def __init__(self, name: str, type: type[T]) -> None: ...
    @overload
    def __init__(self: Signal[Any], name: str, type: object) -> None: ...
    def __init__(self, name: str, type: Any = None) -> None:
        self.name, self.type = label(name, "a signal's name"), type
        self._value_type = f"signal of {origin_of(type) if is_class(type) else repr(type)}"
        self._codec = _codec_for(self._value_type, type)
        if not self._codec.is_open:
            _receivers.add(self)

    def __repr__(self) -> str:
        return f"Signal({self.name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Signal, (self.name, self.type)

    @overload
    def wait(self, timeout: Duration | None = None) -> Wait[T]: ...
    @overload
    def wait(self, timeout: Duration | None = None, *, default: T) -> Wait[T]: ...
    @overload
    def wait(self, timeout: Duration | None = None, *, default: None) -> Wait[T | None]: ...
    def wait(self, timeout: Duration | None = None, *, default: Any = _NO_DEFAULT) -> Wait[Any]:
        """A plan whose result is the next value sent.

        At the timeout it gives `default`, or without one fails with `TimeoutError`.
        """
        _receivers.add(self)
        return Wait(self, timeout, default)

    def _dump(self, value: Any) -> str:
        try:
            stored = to_json(self._codec.checked(value))
            if self._codec.is_open:
                self._require_a_receiver(stored)
        except Unfit as error:
            raise InvalidArguments(f"the signal {self.name!r}: {error}") from None
        return stored

    def _require_a_receiver(self, stored: str) -> None:
        """Plain JSON, as from the command line, must fit a signal of this name, if any is here."""
        problems = []
        for signal in [each for each in [*_receivers] if each.name == self.name]:
            try:
                signal._codec.load(stored)
                return
            except Unfit as error:
                problems.append(error)
        if problems:
            raise problems[0]


class Wait[R](Plan[R]):
    """A wait for one value of a signal. Made by `Signal.wait`."""

    kind = "wait"

    def __init__(self, signal: Signal[Any], timeout: Duration | None, default: Any) -> None:
        self.signal, self.name, self.timeout = signal, signal.name, timeout
        self._fields = {"signal": signal.name, "value_type": signal._value_type}
        if timeout is not None:
            self._fields["lasts"] = micros(seconds(timeout, "timeout"))
        if default is not _NO_DEFAULT:
            self._fields["default"] = "null" if default is None else signal._dump(default)

    def _contents(self) -> Hashable:
        return tuple(self._fields.items())

    def _describe(self) -> str:
        timeout = "" if self.timeout is None else f"timeout={self.timeout!r}"
        return f"{self.signal!r}.wait({timeout})"
