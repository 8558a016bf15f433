"""Deferred annotations, `type` aliases, generic functions and `frozendict`."""

import builtins
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import pytest

from asyncjobs import PREVIOUS, InvalidArguments, Plan, Runtime, batch, chain, job

from .kinds import Cat, Dog, Patch, echo_of, observed

if TYPE_CHECKING:
    from numbers import Integral

DAY = date(2030, 1, 2)

type Days = list[date]
type Many[T] = list[T]
type Either[A, B] = A | B
type Json = bool | int | float | str | list[Json] | dict[str, Json] | None
type Tree[T] = T | list[Tree[T]]
type Folder = dict[str, Entry]
type Entry = Folder | date
type Hidden = list[Integral]
type Lates = list[Late]


@job
async def early(one: Late | None, more: Lates) -> Lates:
    return [one, *more] if one else more


CALLED_TOO_EARLY = early(None, [])


@dataclass
class Late:
    day: date
    next: Late | None = None


@dataclass
class Message[T]:
    body: Json
    to: Many[T]


@pytest.fixture
async def runtime():
    async with Runtime(":memory:") as runtime:
        yield runtime


async def there_and_back(runtime, annotation, value):
    echo = echo_of(annotation, f"modern {annotation}")
    plan = chain(echo(value), echo(PREVIOUS))
    return await (await runtime.dispatch(plan, key=echo.name))  # a key takes a digest


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Days, [DAY]),
        (Many[Cat | Dog], [Cat("Tom"), Dog("Rex", 2)]),
        (Many[Patch], [Patch(name="Bo")]),
        (Either[str, Path], Path("a")),
        (Json, {"a": [1, 2.0, True, None, {"b": "c"}]}),
        (list[Json], nested(99)),
        (Annotated[Json, []], [[1]]),
        (Tree[date], [DAY, [[DAY]]]),
        (Folder, {"a": {"b": DAY}, "c": DAY}),
        (Message[date], Message({"a": [1.0]}, [DAY])),
        (Hidden, [1]),
    ],
    ids=lambda each: type(each).__name__,
)
async def test_an_alias_stands_for_its_value(runtime, annotation, value):
    assert observed(await there_and_back(runtime, annotation, value)) == observed(value)


def test_an_alias_refuses_what_its_value_would():
    with pytest.raises(InvalidArguments, match="cannot be stored as Json"):
        echo_of(Json, "only json")({"a": [DAY]})
    with pytest.raises(InvalidArguments, match=r"'Integral'.*TYPE_CHECKING"):
        echo_of(Hidden, "only plain")([DAY])


async def test_an_alias_may_stand_for_a_plan_or_for_a_batchs_result(runtime):
    @job
    async def day(later: bool) -> Either[date, Plan[date]]:
        return day(False) if later else DAY

    echo = echo_of(Many[date], "days")
    assert await runtime.run(chain(batch([day(True), day(False)]), echo(PREVIOUS))) == [DAY, DAY]


async def test_a_deferred_annotation_may_name_a_later_class(runtime):
    @job
    async def local(thing: Local) -> Local:
        return thing

    @dataclass
    class Local:
        day: date

    late = Late(DAY, Late(DAY))
    plan = batch([CALLED_TOO_EARLY, early(late, [late]), local(Local(DAY))])
    assert await runtime.run(plan) == [[], [late, late], Local(DAY)]


async def test_a_type_variable_lets_only_plain_json_through(runtime):
    @job
    async def choose[T](option: T, day: date) -> tuple[T, date]:
        return option, day

    assert await runtime.run(choose({"a": 1}, DAY)) == ({"a": 1}, DAY)
    with pytest.raises(InvalidArguments, match=r"'option'.*annotate the exact type"):
        choose(DAY, DAY)


@pytest.fixture
def frozendict():
    return builtins.frozendict


async def test_a_frozendict_arrives_as_it_was_sent(runtime, frozendict):
    for annotation, value in [
        (frozendict, frozendict(a=1)),
        (frozendict[int, float], frozendict({1: 1})),
        (frozendict[str, Sequence[date]], frozendict(a=(DAY,))),
        (frozendict[str, Patch], frozendict(a=Patch(name="Bo"))),
        (frozendict[str, int], {"a": 1}),
        (Mapping[str, Cat | Dog], frozendict(a=Dog("Rex", 2))),
        (dict[str, Any], {"a": frozendict(b=(1,))}),
    ]:
        assert observed(await there_and_back(runtime, annotation, value)) == observed(value)
    assert observed(await there_and_back(runtime, ..., frozendict(a=(1,)))) == observed({"a": [1]})


async def test_the_order_of_a_frozendict_is_no_part_of_a_key(runtime, frozendict):
    echo = echo_of(frozendict[str, int], "frozen")
    first = await runtime.dispatch(echo(frozendict(a=1, b=2)), key="k")
    assert await runtime.dispatch(echo(frozendict(b=2, a=1)), key="k") == first


def test_a_frozendict_has_the_limits_of_a_dict(frozendict):
    echo, value = echo_of(frozendict[str, Any], "limited"), frozendict()
    with pytest.raises(InvalidArguments, match="no NaN"):
        echo(frozendict(a=float("nan")))
    for _ in range(101):
        value = frozendict(a=value)
    with pytest.raises(InvalidArguments, match="nested more than 100 deep"):
        echo(value)
