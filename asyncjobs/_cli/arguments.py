"""From NAME=VALUE on the command line to a call of a job."""

import contextlib
import inspect
import json
import os
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

import msgspec

from .._base.text import nearest
from .._plans.job import Call, Job, known_jobs
from .._runtime.bulk import names_meant_by
from .._values.codec import Codec, Unfit, options_of
from .durations import parse_duration
from .errors import CommandError

_TRUTHS = dict.fromkeys(["true", "yes", "on", "1"], "true") | dict.fromkeys(
    ["false", "no", "off", "0"], "false"
)


def find_job(given: str) -> Job[..., Any]:
    """Among those that the application has defined."""
    jobs = {known_jobs[name] for name in names_meant_by(given, known_jobs)}
    if len(jobs) > 1:
        raise ambiguous(given, sorted(job.name for job in jobs))
    if not jobs:
        names = sorted(name if "." in given else name.rpartition(".")[2] for name in known_jobs)
        raise CommandError(f"the application has no job {given!r}; {nearest(given, names)}")
    return jobs.pop()


def ambiguous(given: str, names: Iterable[str]) -> CommandError:
    return CommandError(f"{given!r} is ambiguous: write {' or '.join(names)}")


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
    options = options_of(codec.annotation)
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
        if codec.is_open or (kind is not str and kind in options_of(codec.annotation)):
            yield typed
    yield json.dumps(typed)
    yield typed
    for number in (int, float):
        with contextlib.suppress(ValueError):
            yield json.dumps(number(typed))
    if typed.lower() in _TRUTHS:
        yield _TRUTHS[typed.lower()]
