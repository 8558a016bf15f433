"""A job's parameters: binding a call to names, storing it, and calling the function again.

Arguments are stored as one JSON object, by name, so that they survive a reordered signature.
Those that `*rest` collects are named `rest[0]`, `rest[1]` and so on.
"""

import inspect
import types
import typing
from collections.abc import Callable
from functools import cached_property
from inspect import Parameter
from typing import Any

import msgspec

from .._base.errors import InvalidArguments
from .._base.text import nearest
from .codec import OPEN, Codec, Unfit, to_json
from .markers import PREVIOUS, Injection

_split_arguments = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode = msgspec.json.Decoder().decode


class Signature:
    def __init__(self, function: Callable[..., Any], job: str) -> None:
        self._job = job
        self._function = inspect.unwrap(function)
        self._whole = whole = inspect.signature(function)
        self.injected: dict[str, Injection] = {}
        for name, parameter in whole.parameters.items():
            if isinstance(parameter.default, Injection):
                if parameter.kind is not Parameter.KEYWORD_ONLY:
                    raise TypeError(
                        f"{job}: the injected parameter {name!r} must be keyword-only: "
                        f"write `*, {name}=Inject(...)`"
                    )
                self.injected[name] = parameter.default
        given = [p for p in whole.parameters.values() if p.name not in self.injected]
        self._public = whole.replace(parameters=given)
        self._rest = next((p.name for p in given if p.kind is Parameter.VAR_POSITIONAL), None)
        self._extra = next((p.name for p in given if p.kind is Parameter.VAR_KEYWORD), None)
        named = [p for p in given if p.name not in (self._rest, self._extra)]
        self.names = tuple(p.name for p in named)
        self.defaults = {p.name: p.default for p in named if p.default is not Parameter.empty}
        self._positional = tuple(p.name for p in named if p.kind is not Parameter.KEYWORD_ONLY)
        self._all = frozenset(self.names)
        self._required = self._all - self.defaults.keys()
        # Most functions can be called by name alone, which spares the slow inspect.bind.
        self._by_name = not self._rest and all(p.kind != Parameter.POSITIONAL_ONLY for p in named)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._positional, args))  # noqa: B905 - a surplus shows in the count
        if kwargs:
            named.update(kwargs)
        if (
            self._by_name
            and len(named) == len(args) + len(kwargs)
            and self._required <= named.keys() <= self._all
        ):
            return named
        for name in kwargs:
            if name in self.injected:
                raise self._refusal(f"{name!r} is injected; replace it through runtime.overrides")
            if name not in self._all and not self._extra:
                raise self._refusal(f"no parameter {name!r}; {nearest(name, self.names)}")
        try:
            named = dict(self._public.bind(*args, **kwargs).arguments)
        except TypeError as error:
            raise self._refusal(f"{error}; it takes {self._public}") from None
        rest, extra = named.pop(self._rest or "", ()), named.pop(self._extra or "", {})
        if clash := extra.keys() & named.keys():
            raise self._refusal(f"{clash.pop()!r} is given both by position and by name")
        return {**named, **{f"{self._rest}[{i}]": value for i, value in enumerate(rest)}, **extra}

    def dump(self, named: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
        """The arguments as JSON, and the names of those that are `PREVIOUS`."""
        checked: dict[str, Any] = {}
        previous: tuple[str, ...] = ()
        codecs = self._codecs
        name = ""
        try:
            for name, value in named.items():
                if value is PREVIOUS:
                    previous += (name,)
                else:
                    checked[name] = (codecs.get(name) or self.codec(name)).checked(value)
            name = ""
            return to_json(checked), previous
        except Unfit as error:
            culprits = [name] if name else [n for n in checked if _unfit(checked[n])] or checked
            raise self._refusal(f"argument {', '.join(map(repr, culprits))}: {error}") from None

    def load(self, stored: str) -> dict[str, Any]:
        codecs = self._codecs
        if self._is_simple:
            plain: dict[str, Any] = _decode(stored)
            for name, value in plain.items():
                if name not in codecs or type(value) not in codecs[name].safe_types:
                    break
            else:
                return plain
        named: dict[str, Any] = _split_arguments(stored)
        for name, data in named.items():
            try:
                named[name] = (codecs.get(name) or self.codec(name)).load(data)
            except Unfit as error:
                raise self._stale(f"argument {name!r}: {error}") from None
        return named

    def spread(self, named: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Loaded arguments as the function takes them."""
        if self._by_name and self._required <= named.keys() <= self._all:
            return (), named
        if missing := self._required - named.keys():
            raise self._stale(f"no argument {min(missing)!r} was stored")
        args = [named.pop(name, self.defaults.get(name)) for name in self._positional]
        while (name := f"{self._rest}[{len(args) - len(self._positional)}]") in named:
            args.append(named.pop(name))
        if not self._extra and (unknown := named.keys() - self._all):
            raise self._stale(f"there is no parameter {min(unknown)!r}")
        return tuple(args), named

    def codec(self, name: str) -> Codec:
        collector = self._rest if name.startswith(f"{self._rest}[") else self._extra
        return self._codecs.get(name) or self._codecs.get(collector or "", OPEN)

    def return_annotation(self) -> Any:
        return self._resolve("return", self._whole.return_annotation)

    @cached_property
    def _codecs(self) -> dict[str, Codec]:
        # Not at definition: an annotation may name a class that comes later in its module.
        parameters = self._public.parameters.values()
        return {p.name: Codec(self._resolve(p.name, p.annotation)) for p in parameters}

    @cached_property
    def _is_simple(self) -> bool:
        """Whether the arguments may well be strings and integers, which need no rebuilding."""
        return all(codec.safe_types for codec in self._codecs.values())

    def _resolve(self, name: str, annotation: Any) -> Any:
        if annotation is Parameter.empty:
            return Any
        holder = types.SimpleNamespace(__annotations__={name: annotation})
        scope = getattr(self._function, "__globals__", {})
        generics = {t.__name__: t for t in getattr(self._function, "__type_params__", ())}
        try:
            return typing.get_type_hints(holder, scope, generics, include_extras=True)[name]
        except NameError as error:
            raise self._refusal(
                f"the annotation of {name!r} is needed to rebuild its value, but {error}; "
                "define or import that at module level, outside `if TYPE_CHECKING`"
            ) from None

    def _refusal(self, problem: str) -> InvalidArguments:
        return InvalidArguments(f"{self._job}: {problem}")

    def _stale(self, problem: str) -> InvalidArguments:
        return self._refusal(
            f"{problem}. The job has changed since it was dispatched: "
            "make it accept the old arguments, then restart it"
        )


def _unfit(checked: Any) -> bool:
    try:
        to_json(checked)
    except Unfit:
        return True
    return False
