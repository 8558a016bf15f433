import enum
import itertools
from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Generic, Literal
from uuid import UUID
from zoneinfo import ZoneInfo

import msgspec
import numpy
import pytest
from pydantic import BaseModel, HttpUrl, SecretStr

from asyncjobs import PREVIOUS, Failure, Runtime, batch, chain, job

from .kinds import (
    AdminPatch,
    Box,
    Cat,
    Circle,
    Colour,
    Dog,
    Edit,
    Envelope,
    Home,
    Level,
    Lion,
    Meeting,
    Metres,
    Mouse,
    Order,
    Pair,
    Patch,
    Point,
    Renamed,
    RevealingLogin,
    Row,
    Size,
    Sku,
    Square,
    Stamp,
    T,
    Team,
    User,
    UserId,
    echo_of,
    observed,
)

NOON = datetime(2030, 5, 1, 12, 0, 0, 123456, tzinfo=UTC)
BERLIN = ZoneInfo("Europe/Berlin")
SPRING = datetime(2027, 3, 24, 9, tzinfo=BERLIN)
ADA = User(fullName="Ada", joined=NOON)

Planet = enum.Enum("Planet", {"EARTH": (1.0, "blue"), "MARS": 0.1})

CASES = {
    "none": (None, None),
    "bool": (bool, True),
    "long int": (int, -(2**200)),
    "float": (float, 0.1),
    "awkward text": (str, "a\x00b'\"; --\\ud800 \u2028 \U0001f600"),
    "text too long to read in bulk": (str, "é" * 10_000),
    "unannotated": (..., {"a": [1, 2.5, None, {"b": "\x00"}]}),
    "bytes": (bytes, bytes(range(256))),
    "bytearray": (bytes, bytearray(b"a")),
    "datetime": (datetime, NOON),
    "naive datetime": (datetime, NOON.replace(tzinfo=None)),
    "date and time": (tuple[date, time, timedelta], (NOON.date(), NOON.time(), timedelta(1, 2))),
    "decimal": (Decimal, Decimal("1.10")),
    "uuid": (UUID, UUID(int=7)),
    "path": (Path, Path("/tmp/a b")),
    "optional path": (PurePosixPath | None, PurePosixPath("a")),
    "enum": (Colour, Colour.RED),
    "int enum": (Level, Level.LOW),
    "enum of any values": (Planet, Planet.EARTH),
    "literal of any values": (Literal[Colour.RED, True], Colour.RED),
    "many of a subclass": (list[float], [*numpy.arange(3.0)]),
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
    "unset fields": (Patch, Patch(name="Bo")),
    "a default that was set": (Patch, Patch(name="Bo", email=None)),
    "nested models": (Edit, Edit(patch=Patch(email="e"), due=SPRING, more=(1, 2))),
    "zone": (datetime, SPRING),
    "repeated hour": (datetime, datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=BERLIN)),
    "skipped hour": (datetime, datetime(2027, 3, 28, 2, 30, tzinfo=BERLIN)),
    "named offset": (datetime, NOON.astimezone(timezone(timedelta(hours=1), "CET"))),
    "time in a zone": (time, time(9, tzinfo=BERLIN)),
    "zones in keys": (dict[datetime, set[datetime]], {SPRING: {SPRING, NOON}}),
    "attrs": (Meeting, Meeting(SPRING)),
    "numpy mean": (float, numpy.mean([1, 2])),
    "numpy scalars": (
        tuple[int, float, bool, str],
        (numpy.int64(1), numpy.float32(0.1), numpy.True_, numpy.str_("a")),
    ),
    "numpy keys": (dict[int, float], {numpy.int64(1): 1.0}),
    "numpy by name": (numpy.float64, numpy.float64(1)),
    "numpy beside a model": (tuple[User, int], (ADA, numpy.int64(1))),
    "binary beside a model": (tuple[User, bytes], (ADA, b"\xff\x00")),
    "binary in a model": (Edit, Edit(blob=b"\xff")),
    "typed dict beside a model": (
        tuple[Row, Patch],
        ({"seen": SPRING, "colour": Colour.RED}, Patch()),
    ),
    "attrs beside a model": (tuple[Patch, Meeting], (Patch(), Meeting(SPRING))),
    "int for a float": (list[float], [1, 2**53 + 1, 1.0, True]),
    "bool for an int": (int, True),
    "bool in a field": (Box[list[int]], Box([True, 1])),
    "bool in a struct": (Point, Point(True)),
    "subclasses of scalars": (
        tuple[str, str, int, float, datetime],
        (Sku("a"), Size.SMALL, Level.LOW, Metres(1), Stamp(2030, 1, 2, tzinfo=BERLIN)),
    ),
    "subclass by name": (Sku | None, Sku("a")),
    "subclass of a dataclass": (list[Cat], [Lion("Leo", True)]),
    "subclass of a model": (Patch, AdminPatch(name="Bo")),
    "options that look alike": (list[str | Path | UUID], ["a", Path("a"), UUID(int=1)]),
    "union in a field": (list[Home], [Home(Mouse("Jo"), True, "n"), Home(Dog("Rex", 1))]),
    "any sequence": (list[Sequence[int]], [(1,), [1], deque([1], maxlen=2)]),
    "any iterable": (Iterable[int], {2**70, 2**70 + 1}),
    "any mapping": (
        list[Mapping[str, Any]],
        [Counter("aab"), OrderedDict(b=1, a=(2,)), defaultdict(list, a=[1])],
    ),
    "collections by name": (
        tuple[deque[Path], Counter[str], OrderedDict[int, Cat], defaultdict[str, int]],
        (deque([Path()]), Counter("a"), OrderedDict({1: Cat("Tom")}), defaultdict(int)),
    ),
    "like a note": (dict[str, Any], {"$notes": {"class": "builtins.tuple"}, "value": ["\n"]}),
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
        assert observed(arrived) == observed(sent), name


async def test_every_type_can_be_part_of_a_plan_with_a_key(client):
    def plan():
        return batch([ECHOES[name](value) for name, (_, value) in CASES.items()])

    assert plan() == plan()
    assert await client.dispatch(plan(), key="k") == await client.dispatch(plan(), key="k")


async def test_an_unannotated_tuple_arrives_as_a_list(runtime):
    assert await runtime.run(untyped((1, (2,)))) == [1, [2]]


async def test_an_unannotated_numpy_number_arrives_as_a_plain_one(runtime):
    assert observed(await runtime.run(untyped([numpy.mean([1, 2])]))) == observed([1.5])


@job
async def apply_in_a_week(patch: Patch, start: datetime):
    return patch.model_dump(exclude_unset=True), f"{start + timedelta(7):%H:%M %z}"


async def test_a_job_sees_what_was_sent_and_a_snapshot_shows_plain_json(runtime):
    handle = await runtime.dispatch(apply_in_a_week(Patch(name="Bo"), SPRING))
    assert await handle == [{"name": "Bo"}, "09:00 +0200"]
    assert (await handle.snapshot()).args == {
        "patch": {"name": "Bo", "email": None},
        "start": "2027-03-24T09:00:00+01:00",
    }


async def test_a_generic_model_needs_no_parameters_where_it_is_made(runtime):
    class Page(BaseModel, Generic[T]):
        entry: T

    page = Page(entry=Path("a"))
    assert await runtime.run(echo_of(Page[Path], "page")(page)) == page


async def test_changing_an_argument_later_does_not_change_the_plan(runtime):
    numbers = [1]
    plan = untyped(numbers)
    numbers.append(2)
    assert await runtime.run(plan) == [1]


def test_calls_are_equal_unless_a_job_can_tell_their_arguments_apart():
    assert untyped({"a": 1, "b": 2}) == untyped(value={"b": 2, "a": 1})
    assert ECHOES["decimal"](Decimal("1.10")) != ECHOES["decimal"](Decimal("1.1"))
    for name, *values in [
        ("unannotated", 1, 1.0, True),
        ("float", 1, 1.0, True, numpy.float64(1)),
        ("decimal", Decimal(10**40), Decimal(10**40 + 1)),
        ("datetime", SPRING, SPRING.astimezone(UTC), datetime.fromisoformat(SPRING.isoformat())),
        ("tagged union", Circle(1), Square(1)),
        ("unset fields", Patch(), Patch(name=None), AdminPatch()),
        ("any sequence", [[1]], [(1,)], [deque([1])], [deque([1], maxlen=1)]),
        ("options that look alike", ["a"], [Path("a")]),
        ("union in a field", [Home(Cat("Jo"))], [Home(Mouse("Jo"))]),
        ("revealed secret", RevealingLogin(password="a"), RevealingLogin(password="b")),
    ]:
        calls = [*map(ECHOES[name], values)]
        assert len({*calls}) == len({call._digest() for call in calls}) == len(calls), name
        for call, other in itertools.product(calls, repeat=2):
            assert call.is_same_as(other.name, other._stored, ()) == (call is other), name
