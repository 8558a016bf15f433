from __future__ import annotations

import functools
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

import pytest

from asyncjobs import PREVIOUS, InvalidArguments, Runtime, batch, chain, job

if TYPE_CHECKING:
    from collections.abc import Sequence


@pytest.fixture
async def runtime():
    async with Runtime(":memory:") as runtime:
        yield runtime


@job
async def every_kind(a: int, /, b: Path = Path(), *rest: date, c: bool = False, **more: Path):
    return repr((a, b, rest, c, more))


class Extras(TypedDict, total=False):
    day: date


@job
async def unpacked(**extras: Unpack[Extras]) -> date:
    return extras["day"]


@job
async def hidden_import(values: Sequence[int]) -> Sequence[int]:
    return values


@job
def early(thing: Late | None) -> Late | None:
    return thing


CALLED_TOO_EARLY = early(None)


@dataclass
class Late:
    day: date


DAY = date(2030, 1, 2)


async def test_every_kind_of_parameter_is_rebuilt(runtime):
    days = [DAY.replace(day=n) for n in range(1, 13)]
    more = {"rest": Path("r"), "more": Path("m"), "self": Path("s")}
    expected = repr((1, Path("b"), tuple(days), True, more))
    assert await runtime.run(every_kind(1, Path("b"), *days, c=True, **more)) == expected
    assert await runtime.run(every_kind(1)) == repr((1, Path(), (), False, {}))
    later = chain(unpacked(day=DAY), every_kind(1, Path(), DAY, PREVIOUS))
    assert await runtime.run(later) == repr((1, Path(), (DAY, DAY), False, {}))


async def test_annotations_may_name_a_later_or_a_local_class(runtime):
    @dataclass
    class Local:
        day: date

    @job
    async def local(thing: Local) -> list[Local]:
        return [thing]

    plan = batch([CALLED_TOO_EARLY, early(Late(DAY)), local(Local(DAY))])
    assert await runtime.run(plan) == [None, Late(DAY), [Local(DAY)]]


async def test_an_annotation_that_cannot_be_evaluated_lets_only_plain_json_through(runtime):
    assert await runtime.run(hidden_import([1])) == [1]
    with pytest.raises(InvalidArguments, match=r"'values'.*'Sequence'.*TYPE_CHECKING"):
        hidden_import([DAY])


async def test_a_decorated_function_keeps_its_annotations(runtime):
    def logged(function):
        @functools.wraps(function)
        async def wrapper(*args, **kwargs):
            return await function(*args, **kwargs)

        return wrapper

    @job
    @logged
    async def year_of(day: date) -> int:
        return day.year

    assert await runtime.run(year_of(DAY)) == 2030


async def test_a_parameter_that_a_decorator_supplies_is_told_what_to_write(runtime):
    def with_session(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            return function(*args, session="open", **kwargs)

        return wrapper

    @job
    @with_session
    def lacking(user: int, session): ...

    @job
    @with_session
    def mended(user: int, *, session=None):
        return session

    with pytest.raises(InvalidArguments, match=r"'session'.*decorator.*`\*, name=None`"):
        lacking(1)
    assert await runtime.run(mended(1)) == "open"


def test_a_wrong_call_is_refused_where_it_is_written():
    @job
    def send(to: str, token: str = "hunter2"): ...

    with pytest.raises(InvalidArguments, match=r"send: no parameter 'tokn'; did you mean 'token'"):
        send("a", tokn="b")
    with pytest.raises(InvalidArguments, match=r"missing .* 'to'; it takes \(to, token=\.\.\.\)"):
        send()
    with pytest.raises(InvalidArguments, match="too many positional"):
        send("a", "b", "c")
    with pytest.raises(InvalidArguments, match="multiple values for argument 'to'"):
        send("a", to="b")
