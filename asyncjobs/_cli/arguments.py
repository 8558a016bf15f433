"""From NAME=VALUE on the command line to a call of a job."""

import contextlib
import inspect
import json
import os
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

import msgspec

from .._plans.job import Call, Job
from .._values.annotations import bare_options
from .._values.codec import Codec, Unfit
from .durations import parse_duration
from .errors import CommandError

_TRUTHS = dict.fromkeys(["true", "yes", "on", "1"], "true") | dict.fromkeys(
    ["false", "no", "off", "0"], "false"
)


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
    for parameter in inspect.signature(job.fn).parameters.values():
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
            return codec.load(reading)
    # The value is not quoted, as it may be a secret.
    wanted = inspect.formatannotation(codec.annotation)
    hint = "" if codec.annotation in (int, float, bool) else "; write lists and objects as JSON"
    raise CommandError(f"{job.name}: the value of {name!r} cannot be read as {wanted}{hint}")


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
