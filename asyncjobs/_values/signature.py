"""A job's parameters: binding a call to names, storing it, and calling the function again.

Arguments are stored as one JSON object, by name, so that they survive a reordered signature.
Those that `*rest` collects are named `rest[0]`, `rest[1]` and so on.

Their notes come first, under the name of an argument. That argument follows, and of two equal keys
a JSON parser keeps the last, so whoever reads the object as plain JSON sees no notes.
"""

from collections.abc import Callable, Iterable
from functools import cached_property, partial
from inspect import Parameter
from typing import Any, Unpack, get_args, get_origin

import msgspec

from .._base.errors import InvalidArguments
from .._base.text import nearest
from . import notes
from .annotations import hints_of, without
from .codec import OPEN, Codec, Unfit, to_json
from .digest import Detail, Spelling, braced, hashed
from .formats import decode
from .markers import PREVIOUS, Injection
from .scope import Scope, signature_of

_split_arguments = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

NOTED_IN_FULL = " "
"""Ends stored arguments, but for those of release 0.1.0, which lack notes where they need them."""


class Signature:
    def __init__(self, function: Callable[..., Any], job: str) -> None:
        self._job = job
        self._is_decorated = hasattr(function, "__wrapped__")
        self._scope = Scope(function)
        self._whole = whole = signature_of(function)
        # Filled on first use: an annotation may name a class that comes later in its module.
        self._codecs: dict[str, Codec] = {}
        self._collectors: dict[str, Codec] = {}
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
        self._counts_by_position = {
            count
            for count in range(len(self._positional) + 1)
            if self._required.issubset(self._positional[:count])
        }

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        named = dict(zip(self._positional, args))  # noqa: B905 - a surplus shows in the count
        if not kwargs and len(args) in self._counts_by_position:
            return named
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
            problem = f"{error}; it takes {self._outline()}"
            if self._is_decorated and str(error).startswith("missing"):
                problem += (
                    ". A parameter that its decorator supplies must be passed by keyword, "
                    "and have a default: write `*, name=None`"
                )
            raise self._refusal(problem) from None
        rest, extra = named.pop(self._rest or "", ()), named.pop(self._extra or "", {})
        if clash := extra.keys() & named.keys():
            raise self._refusal(f"{clash.pop()!r} is given both by position and by name")
        return {**named, **{f"{self._rest}[{i}]": value for i, value in enumerate(rest)}, **extra}

    def dump(self, named: dict[str, Any]) -> tuple[str, tuple[str, ...]]:
        """The arguments as JSON, and the names of those that are `PREVIOUS`."""
        checked: dict[str, Any] = {}
        previous: tuple[str, ...] = ()
        noted = {}
        name = ""
        try:
            for name, value in named.items():
                if value is PREVIOUS:
                    previous += (name,)
                elif (
                    type(value) in (codec := self._codecs.get(name) or self.codec(name)).safe_types
                ):
                    checked[name] = value
                else:
                    checked[name], note = codec.dump(value)
                    if note:
                        noted[name] = note
            name = ""
            stored = to_json(checked)
            if noted:
                stored = to_json(msgspec.Raw(notes.prefixed(min(noted), noted, stored)))
            return stored + NOTED_IN_FULL, previous
        except Unfit as error:
            culprits = [name] if name else [n for n in checked if _unfit(checked[n])] or checked
            raise self._refusal(f"argument {', '.join(map(repr, culprits))}: {error}") from None

    def load(self, stored: str) -> dict[str, Any]:
        codecs, noted = self._codecs, None
        if "\n" in stored:
            noted, stored = notes.split(stored)
        elif self._is_simple:
            plain: dict[str, Any] = decode(stored)
            for name, value in plain.items():
                if name not in codecs or type(value) not in codecs[name].safe_types:
                    break
            else:
                return plain
        named: dict[str, Any] = _split_arguments(stored)
        for name, data in named.items():
            try:
                codec = codecs.get(name) or self.codec(name)
                named[name] = codec.load(data, noted and noted.get(name))
            except Unfit as error:
                raise self._stale(f"argument {name!r}: {error}") from None
        return named

    def identity(self, stored: str, previous: tuple[str, ...], detail: Detail) -> str:
        """A digest of the arguments that are not at their defaults."""
        noted = notes.split(stored)[0] if "\n" in stored else {}
        texts = dict.fromkeys(previous, repr(PREVIOUS))
        for name, value in self.load(stored).items():
            codec = self.codec(name)
            spelling = Spelling(codec.unions, detail)
            default = partial(self.defaults.get, name)
            if name not in self.defaults or not spelling.is_default(value, default):
                texts[name] = spelling.of(value, codec.annotation, noted.get(name))
        return hashed(braced(texts))

    def key(self, stored: str, names: Iterable[str]) -> str:
        """A digest of these arguments, which is the same for values that are `==`."""
        named = self.defaults | self.load(stored)
        texts = [Spelling(self.codec(name).unions).of(named[name]) for name in names]
        return hashed(f"[{','.join(texts)}]")

    def spread(self, named: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """Loaded arguments as the function takes them."""
        if self._by_name and self._all.issuperset(named) and named.keys() >= self._required:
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
        if name in self._all:
            return self._codecs.get(name) or self._resolve(name, self._codecs)
        if (collector := self._rest if name.startswith(f"{self._rest}[") else self._extra) is None:
            return OPEN
        codec = self._collectors.get(collector) or self._resolve(collector, self._collectors)
        if get_origin(codec.annotation) is Unpack:  # **options: Unpack[SomeTypedDict]
            return Codec(hints_of(get_args(codec.annotation)[0], extras=False).get(name, Any))
        return codec

    def result_codec(self, is_plan: Callable[[Any], bool]) -> Codec:
        annotation, doubt = self._evaluate(self._whole.return_annotation)
        return Codec(without(annotation, is_plan), doubt=doubt, is_result=True)

    @cached_property
    def _is_simple(self) -> bool:
        """Whether the arguments may well be strings and integers, which need no rebuilding."""
        return all(self.codec(name).safe_types for name in self.names)

    def _resolve(self, name: str, cache: dict[str, Codec]) -> Codec:
        annotation, doubt = self._evaluate(self._public.parameters[name].annotation)
        codec = Codec(annotation, doubt=doubt)
        if not doubt:
            cache[name] = codec
        return codec

    def _evaluate(self, annotation: Any) -> tuple[Any, str]:
        """An annotation that cannot be evaluated still lets plain JSON through."""
        try:
            return self._scope.evaluate(annotation), ""
        except (NameError, AttributeError, TypeError, SyntaxError) as error:
            return Any, (
                f"its annotation is needed to rebuild it, but {error}: "
                "define or import that at module level, outside `if TYPE_CHECKING`"
            )

    def _outline(self) -> str:
        """The parameters without their defaults, which may be secrets."""
        bare = [
            p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else _Elided())
            for p in self._public.parameters.values()
        ]
        return str(self._public.replace(parameters=bare, return_annotation=Parameter.empty))

    def _refusal(self, problem: str) -> InvalidArguments:
        return InvalidArguments(f"{self._job}: {problem}")

    def _stale(self, problem: str) -> InvalidArguments:
        return self._refusal(
            f"{problem}. The job has changed since it was dispatched: "
            "make it accept the old arguments, then restart it"
        )


class _Elided:
    def __repr__(self) -> str:
        return "..."


def _unfit(checked: Any) -> bool:
    try:
        to_json(checked)
    except Unfit:
        return True
    return False
