"""Writing and reading JSON for one annotation: with pydantic where it has a say, else msgspec."""

import contextlib
import inspect
import json
import re
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import PurePath
from typing import Any, NamedTuple, get_args, get_origin

import msgspec

from .annotations import bare_options, hints_of, is_class, name_of, walk
from .limits import Unfit
from .markers import PREVIOUS


class Format(NamedTuple):
    writers: tuple[Callable[[Any], bytes], ...]
    """To be tried in order, until what one has written reads back equal."""
    read: Callable[[Any], Any]


def format_for(annotation: Any) -> Format:
    if "pydantic" in sys.modules:
        parts = walk(annotation)
        # pydantic knows no structs. Beside one, its models go through msgspec's hooks.
        if any(map(_is_pydantic, parts)) and not any(map(_is_struct, parts)):
            return _pydantic_format(annotation)
    try:
        return Format((encode,), _decoder(_decodable(annotation)))
    except (TypeError, NameError) as error:
        raise Unfit(
            f"the annotation {name_of(annotation)} cannot be rebuilt from JSON ({error}); "
            "use a simpler one, tagged msgspec structs or pydantic models"
        ) from None


def reason_for(error: Exception, annotation: Any) -> str:
    """Why a value was not written or read, without the parts of the error that may quote it."""
    if isinstance(error, Unfit):
        return str(error)
    if isinstance(error, msgspec.ValidationError):
        problem, at, place = str(error).rpartition(" - at `$")
        problem = problem if at else place
        if error.__cause__ or not problem.startswith(("Expected `", "Object missing required")):
            problem = "a value is not among those allowed"
        return problem + (at + place if at and not error.__cause__ else "")
    if _is_pydantic(type(error)) and hasattr(error, "errors"):
        fields = {name for part in walk(annotation) if is_class(part) for name in hints_of(part)}
        return "; ".join(_pydantic_reason(each, fields) for each in error.errors()[:3])
    if isinstance(error, UnicodeEncodeError):
        return "it holds a lone surrogate, which is not text; pass bytes instead"
    if isinstance(error, TypeError) and str(error).startswith("Only dicts with"):
        return str(error)
    return type(error).__name__


# Lone surrogates, as in the name of a file that is not UTF-8. JSON has escapes for them, which
# only the standard library writes and reads.

_ESCAPED_SURROGATE = re.compile(r"\\ud[89a-f]")


def encode_escaping(value: Any) -> bytes:
    plain = msgspec.to_builtins(value, enc_hook=_to_builtin, str_keys=True)
    return json.dumps(plain, allow_nan=False, separators=(",", ":")).encode()


def _decoder(annotation: Any) -> Callable[[Any], Any]:
    decode = msgspec.json.Decoder(annotation, dec_hook=_from_builtin).decode

    def read(data: Any) -> Any:
        try:
            return decode(data)
        except msgspec.DecodeError:
            text = data if isinstance(data, str) else bytes(data).decode()
            if not _ESCAPED_SURROGATE.search(text):
                raise
        plain = json.loads(text)
        return msgspec.convert(plain, annotation, dec_hook=_from_builtin, str_keys=True)

    return read


# Unions that msgspec refuses, as JSON may not tell their options apart: `Cat | Dog`, `str | Path`.


class _Choice(type):
    """Stands for such a union. The trial run refuses a value that it would read as another."""

    options: tuple[Any, ...]
    readers: list[Callable[[Any], Any]]

    def __instancecheck__(cls, value: object) -> bool:  # msgspec checks what a hook returns
        return True

    def choose(cls, plain: Any) -> Any:
        if type(plain) in cls.options and not isinstance(plain, list | dict):
            return plain
        data, fitting = encode_escaping(plain), []
        for read in cls.readers:
            with contextlib.suppress(Unfit, ValueError):
                fitting.append(read(data))
        if not fitting:
            raise Unfit(f"it is none of {', '.join(map(name_of, cls.options))}")
        # An option that leaves fields unread also fits, but less well.
        return next((each for each in fitting if encode_escaping(each) == data), fitting[0])


def _decodable(annotation: Any) -> Any:
    """The annotation as msgspec can read it, a `_Choice` for each union that needs one.

    Classes' fields stay as they are.
    """
    kind: Any = get_origin(annotation)
    if (kind or annotation) is Iterable:
        return _decodable(list.__class_getitem__(get_args(annotation) or Any))
    try:
        msgspec.json.Decoder(annotation)
    except TypeError:
        if len(options := tuple(bare_options(annotation))) > 1:
            readers = [_decoder(_decodable(option)) for option in options]
            return _Choice("union", (), {"options": options, "readers": readers})
        if options[0] is not annotation:
            return _decodable(options[0])
        if not (is_class(kind) and issubclass(kind, Iterable)):
            raise
        inner = tuple(each if each is ... else _decodable(each) for each in get_args(annotation))
        return kind[inner]
    return annotation


# What msgspec does not know.


def _to_builtin(value: Any) -> Any:
    if isinstance(value, PurePath):
        return str(value)
    if hasattr(type(value), "model_dump"):
        return value.model_dump(mode="json", by_alias=True, round_trip=True, warnings="error")
    if value is PREVIOUS:
        raise Unfit("PREVIOUS must be a whole argument, not a part of one")
    if hasattr(type(value), "to_mermaid"):
        raise Unfit("it holds a plan; to have plans run, return batch(plans) or chain(*plans)")
    raise Unfit(f"{type(value).__name__} has no JSON form")


def _from_builtin(annotation: Any, plain: Any) -> Any:
    if isinstance(annotation, _Choice):
        return annotation.choose(plain)
    if is_class(annotation) and issubclass(annotation, PurePath):
        return annotation(plain)
    if hasattr(annotation, "model_dump"):
        return _model_format(annotation).read(encode(plain))
    raise Unfit(f"{name_of(annotation)} has no JSON form")


encode = msgspec.json.Encoder(enc_hook=_to_builtin).encode


def _is_struct(annotation: Any) -> bool:
    return is_class(annotation) and issubclass(annotation, msgspec.Struct)


# pydantic.


def _is_pydantic(annotation: Any) -> bool:
    owner = annotation if is_class(annotation) else type(annotation)
    return (
        hasattr(annotation, "__get_pydantic_core_schema__")
        or hasattr(owner, "__pydantic_fields__")
        or owner.__module__.startswith("pydantic")
    )


def _pydantic_format(annotation: Any) -> Format:
    from pydantic import TypeAdapter

    adapter = TypeAdapter(annotation)
    reads_names = "by_name" in inspect.signature(adapter.validate_json).parameters  # from 2.11
    options: dict[str, Any] = {"by_name": True} if reads_names else {}
    validate = partial(adapter.validate_json, **options)

    def write(value: Any, *, by_alias: bool) -> bytes:
        data = adapter.dump_json(value, by_alias=by_alias, round_trip=True, warnings="error")
        msgspec.json.decode(data, type=msgspec.Raw)  # a model can be set to write `Infinity`
        return data

    # By name too, for a model that reads other aliases than it writes.
    writers = partial(write, by_alias=True), partial(write, by_alias=False)
    return Format(writers, lambda data: validate(data if isinstance(data, str) else bytes(data)))


_model_format = lru_cache(maxsize=256)(_pydantic_format)


def _pydantic_reason(error: Any, fields: set[str]) -> str:
    # Its message can quote the value, and its location a dict's key.
    path = [str(key) if key in fields or isinstance(key, int) else "*" for key in error["loc"]]
    return str(error["type"]) + (f" at {'.'.join(path)}" if path else "")
