from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
import pytest
from pydantic import HttpUrl, SecretStr

from asyncjobs import PREVIOUS, Failure, Runtime, batch, chain

from .kinds import (
    Box,
    Cat,
    Circle,
    Colour,
    Dog,
    Envelope,
    Level,
    Order,
    Pair,
    Point,
    Renamed,
    RevealingLogin,
    Row,
    Square,
    Team,
    User,
    UserId,
    echo_of,
)

NOON = datetime(2030, 5, 1, 12, 0, 0, 123456, tzinfo=UTC)
ADA = User(fullName="Ada", joined=NOON)

CASES = {
    "none": (None, None),
    "bool": (bool, True),
    "long int": (int, -(2**200)),
    "float": (float, 0.1),
    "awkward text": (str, "a\x00b'\"; --\\ud800 \u2028 \U0001f600"),
    "text too long to read in bulk": (str, "é" * 10_000),
    "unannotated": (..., {"a": [1, 2.5, None, {"b": "\x00"}]}),
    "bytes": (bytes, bytes(range(256))),
    "datetime": (datetime, NOON),
    "naive datetime": (datetime, NOON.replace(tzinfo=None)),
    "date and time": (tuple[date, time, timedelta], (NOON.date(), NOON.time(), timedelta(1, 2))),
    "decimal": (Decimal, Decimal("1.10")),
    "uuid": (UUID, UUID(int=7)),
    "path": (Path, Path("/tmp/a b")),
    "optional path": (PurePosixPath | None, PurePosixPath("a")),
    "enum": (Colour, Colour.RED),
    "int enum": (Level, Level.LOW),
    "literal": (Literal["a", 1], 1),
    "new type": (UserId, 3),
    "annotated": (Annotated[int, msgspec.Meta(gt=0)], 3),
    "set": (set[UUID], {UUID(int=1), UUID(int=2)}),
    "frozenset": (frozenset[tuple[int, str]], frozenset({(1, "a")})),
    "tuple": (tuple[Path, ...], (Path("a"), Path("b"))),
    "named tuple": (Pair, Pair(Cat("Tom"), 2)),
    "int keys": (dict[int, Colour], {1: Colour.GREEN}),
    "abstract": (Mapping[UUID, Sequence[Cat]], {UUID(int=1): [Cat("Tom")]}),
    "iterable": (Iterable[Path], [Path("a")]),
    "annotated union": (Annotated[Cat | Dog, "a pet"], Dog("Rex", 1)),
    "typed dict": (Row, {"seen": NOON, "colour": Colour.RED}),
    "dataclass": (Order, Order(Decimal(1), NOON, {1: Path("a")}, [Order(Decimal(2), NOON)])),
    "generic": (Box[Path], Box(Path("a"))),
    "struct": (Point, Point(1.5, frozenset("a"))),
    "tagged union": (Square | Circle, Circle(2)),
    "union of dataclasses": (list[Cat | Dog | None], [Dog("Rex", 1), Cat("Tom"), None]),
    "text or path": (Path | str, "a"),
    "number or path": (dict[str, int | Path], {"a": 1, "b": Path("b")}),
    "failures": (list[Cat | Failure], [Cat("Tom"), Failure("OSError", "full")]),
    "model with an alias": (User, ADA),
    "model with two aliases": (Renamed, Renamed(sizeIn=1)),
    "models in a list": (list[User | Cat], [ADA, Cat("Tom")]),
    "model in a dataclass": (Team, Team(ADA)),
    "model in a generic": (Box[User], Box(ADA)),
    "model in a struct": (Envelope, Envelope(ADA)),
    "revealed secret": (RevealingLogin, RevealingLogin(password=SecretStr("hunter2"))),
    "url": (HttpUrl, HttpUrl("https://example.com/a")),
    "any": (dict[str, Any], {"a": [1]}),
}
ECHOES = {name: echo_of(annotation, name) for name, (annotation, _) in CASES.items()}
untyped = ECHOES["unannotated"]


@pytest.fixture
async def runtime(any_db):
    async with Runtime(any_db) as runtime:
        yield runtime


async def test_every_type_arrives_as_argument_as_previous_and_as_result(runtime):
    plans = [chain(ECHOES[n](value), ECHOES[n](PREVIOUS)) for n, (_, value) in CASES.items()]
    results = await runtime.run(batch(plans, allow_failures=True))
    for (name, (_, sent)), arrived in zip(CASES.items(), results, strict=True):
        assert (arrived, type(arrived)) == (sent, type(sent)), name


async def test_every_type_can_be_part_of_a_plan_with_a_key(client):
    def plan():
        return batch([ECHOES[name](value) for name, (_, value) in CASES.items()])

    assert plan() == plan()
    assert await client.dispatch(plan(), key="k") == await client.dispatch(plan(), key="k")


async def test_an_unannotated_tuple_arrives_as_a_list(runtime):
    assert await runtime.run(untyped((1, (2,)))) == [1, [2]]


async def test_a_datetime_in_a_repeated_hour_keeps_its_instant(runtime):
    sent = datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert (await runtime.run(ECHOES["datetime"](sent))).timestamp() == sent.timestamp()


async def test_changing_an_argument_later_does_not_change_the_plan(runtime):
    numbers = [1]
    plan = untyped(numbers)
    numbers.append(2)
    assert await runtime.run(plan) == [1]


def test_equal_arguments_make_equal_plans_and_others_do_not():
    assert untyped({"a": 1, "b": 2.0}) == untyped(value={"b": 2, "a": 1})
    assert ECHOES["decimal"](Decimal("1.10")) == ECHOES["decimal"](Decimal("1.1"))
    assert ECHOES["decimal"](Decimal(10**40)) != ECHOES["decimal"](Decimal(10**40 + 1))
    assert ECHOES["datetime"](NOON) == ECHOES["datetime"](NOON.astimezone(ZoneInfo("Asia/Tokyo")))
    assert ECHOES["tagged union"](Circle(1)) != ECHOES["tagged union"](Square(1))
    login = ECHOES["revealed secret"]
    assert login(RevealingLogin(password="a")) != login(RevealingLogin(password="b"))
