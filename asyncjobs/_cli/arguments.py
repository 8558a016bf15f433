"""From NAME=VALUE on the command line to a call of a job."""

import contextlib
import dataclasses
import enum
import inspect
import json
import os
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin
from uuid import UUID

import msgspec

from .._admin.durations import parse_duration
from .._base.text import nearest
from .._plans.job import Call, Job
from .._values.annotations import bare_options
from .._values.codec import Codec, Unfit
from .._values.scope import signature_of
from .errors import CommandError

_TRUTHS = dict.fromkeys(["true", "yes", "on", "1"], "true") | dict.fromkeys(
    ["false", "no", "off", "0"], "false"
)
_FORMS: dict[type, str] = {
    type(None): "null",
    bool: "true or false",
    int: "a whole number",
    float: "a number, such as 1.5",
    Decimal: "a number, such as 1.5",
    date: "a date, such as 2030-01-02",
    datetime: "a date and a time, such as 2030-01-02T03:04:05Z",
    timedelta: "a duration, such as 5m",
    UUID: "32 hexadecimal digits",
}


def make_call(job: Job[..., Any], assignments: Iterable[str]) -> Call[Any]:
    named: dict[str, Any] = {}
    for number, assignment in enumerate(assignments, 1):
        name, equals, typed = assignment.partition("=")
        if not (name and equals):
            takes = " ".join(f"{each}=..." for each in job.signature.names) or "no arguments"
            raise CommandError(f"argument {number} is not NAME=VALUE: {job.name} takes {takes}")
        if name in named:
            raise CommandError(f"{name!r} is given twice")
        named[name] = _read(job, name, typed)

    positional = []
    for parameter in signature_of(job.fn).parameters.values():
        value = named.get(parameter.name, parameter.default)
        if parameter.kind is not parameter.POSITIONAL_ONLY or value is parameter.empty:
            break
        positional.append(named.pop(parameter.name, value))
    return job(*positional, **named)


def _read(job: Job[..., Any], name: str, typed: str) -> Any:
    codec = job.signature.codec(name)
    options = list(bare_options(codec.annotation))
    if bytes in options:
        return os.fsencode(typed)
    if timedelta in options:
        with contextlib.suppress(ValueError):
            return timedelta(seconds=parse_duration(typed))
    if codec.is_open and isinstance(job.signature.defaults.get(name), str):
        return typed
    for reading in _readings(codec, typed):
        with contextlib.suppress(Unfit):
            value = codec.load(reading)
            if type(value) is bool and bool not in options and {int, float} & {*options}:
                continue  # to Python True is a number, but `n=yes` is a mistake
            _refuse_unknown_fields(json.loads(reading), value, f"{job.name}: {name!r}")
            return value
    # The value is not quoted, as it may be a secret.
    wanted = inspect.formatannotation(codec.annotation)
    forms = " or ".join(dict.fromkeys(_form(each) for each in options))
    raise CommandError(
        f"{job.name}: the value of {name!r} cannot be read as {wanted}: write {forms}"
    )


def _form(annotation: Any) -> str:
    if isinstance(annotation, enum.EnumType):
        members: Iterable[enum.Enum] = annotation
        return f"one of {', '.join(str(each.value) for each in members)}"
    if get_origin(annotation) is Literal:
        return f"one of {', '.join(map(str, get_args(annotation)))}"
    return _FORMS.get(annotation, "it as JSON") if isinstance(annotation, type) else "it as JSON"


def _refuse_unknown_fields(given: Any, value: Any, where: str) -> None:
    """Loading passes over them, as stored work may predate a class. Here they are typos."""
    if isinstance(given, dict) and dataclasses.is_dataclass(value):
        fields = [field.name for field in dataclasses.fields(value)]
        for key, part in given.items():
            if key not in fields:
                raise CommandError(f"{where} has no field {key!r}; {nearest(key, fields)}")
            _refuse_unknown_fields(part, getattr(value, key), where)
    elif isinstance(given, list) and isinstance(value, list | tuple):
        for part, loaded in zip(given, value, strict=False):
            _refuse_unknown_fields(part, loaded, where)


def _readings(codec: Codec, typed: str) -> Iterator[str]:
    """What the text may stand for, as JSON, the likeliest first."""
    with contextlib.suppress(ValueError, msgspec.DecodeError):
        kind = type(msgspec.json.decode(typed))
        if codec.is_open or (kind is not str and kind in bare_options(codec.annotation)):
            yield typed
    yield json.dumps(typed)
    yield typed
    for number in (int, float):
        with contextlib.suppress(ValueError):
            yield json.dumps(number(typed))
    if typed.lower() in _TRUTHS:
        yield _TRUTHS[typed.lower()]
