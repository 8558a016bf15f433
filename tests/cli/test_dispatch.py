import asyncio
import enum
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import pydantic
import pytest

from asyncjobs import Runtime, job

from . import app
from .app import APP

if TYPE_CHECKING:
    from collections.abc import Sequence

received = []


@job(name="shop.unresolved")
async def unresolved(value: Sequence[int]):
    return value


class Size(enum.Enum):
    small = 1


@dataclass
class Point:
    x: int


class Address(pydantic.BaseModel):
    zip: str


@job(name="shop.typed")
async def typed(
    first: int = 0,
    /,
    zip: str = "",
    maybe: str | None = "",
    either: int | str = "",
    noted: Annotated[str, "a note"] = "",
    ratio: float = 0,
    flag: bool = False,
    price: Decimal = Decimal(),
    path: Path = Path(),
    raw: bytes = b"",
    size: Size = Size.small,
    mode: Literal["1", "2"] = "1",
    at: datetime | None = None,
    every: timedelta = timedelta(),
    points: tuple[Point, ...] = (),
    address: Address | None = None,
    loose=None,
    word="",
) -> Address | None:
    received.append(locals())
    return address


@pytest.fixture
def in_memory(monkeypatch):
    monkeypatch.setattr(app, "runtime", Runtime(":memory:"))


@pytest.mark.parametrize(
    ("assignment", "expected"),
    [
        ("first=007", 7),
        ("zip=01234", "01234"),
        ("zip=12345", "12345"),
        ("zip=null", "null"),
        ('zip="a=b"', '"a=b"'),
        ("maybe=true", "true"),
        ("maybe=null", None),
        ("either=5", 5),
        ("either=05", "05"),
        ("noted=5", "5"),
        ("ratio=.5", 0.5),
        ("flag=True", True),
        ("flag=0", False),
        ("price=0.10", Decimal("0.10")),
        ("path=2024", Path("2024")),
        ("raw=abcd", b"abcd"),
        ("size=1", Size.small),
        ("mode=2", "2"),
        ("at=2030-01-02T03:04:05Z", datetime(2030, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("every=5m", timedelta(minutes=5)),
        ('points=[{"x": 1}]', (Point(1),)),
        ('address={"zip": "01"}', Address(zip="01")),
        ("loose=[1]", [1]),
        ("loose=01234", "01234"),
        ("word=5", "5"),
    ],
)
def test_a_value_is_read_by_its_annotation(invoke, in_memory, assignment, expected):
    result = invoke("dispatch", APP, "shop.typed", assignment, "--wait").json
    assert repr(received.pop()[assignment.partition("=")[0]]) == repr(expected)
    assert result == ({"zip": "01"} if assignment.startswith("address") else None)


def test_an_annotation_that_is_only_for_type_checkers_counts_as_none(invoke, in_memory):
    assert invoke("dispatch", APP, "shop.unresolved", "value=[1]", "--wait").json == [1]


def test_wrong_jobs_and_arguments_are_refused_without_quoting_values(invoke, in_memory):
    for args, expected in {
        "shop.typed first=hunter2": "'first' cannot be read as int",
        "shop.typed first=1.5": "'first' cannot be read as int",
        "shop.typed ratio=nan": "'ratio' cannot be read as float",
        "shop.typed points=hunter2": "as JSON",
        "shop.typed size=hunter2": "write one of 1",
        "shop.typed at=2030-01-02": "such as 2030-01-02T03:04:05Z or null",
        'shop.typed points=[{"x":1,"y":"hunter2"}]': "has no field 'y'",
        "shop.typed --delay 1M": "months or minutes",
        "shop.typed zpi=hunter2": "did you mean 'zip'?",
        "shop.typed zip=1 zip=2": "given twice",
        "shop.note hunter2": "takes ledger=... line=...",
        "shop.note ledger=hunter2": "line",
        "shop.mail.delivr": "did you mean 'shop.mail.deliver'?",
        "bounce": "shop.mail.bounce or shop.post.bounce",
        "mail.deliver": "add --wait",
    }.items():
        error = invoke("dispatch", APP, *args.split()).error
        assert expected in error and "hunter2" not in error


async def test_dispatch_runs_nothing_itself_and_can_wait_for_a_worker(
    invoke, db, client, monkeypatch
):
    def dispatch(*args):
        monkeypatch.setattr(app, "runtime", Runtime(db))
        return asyncio.to_thread(invoke, "dispatch", APP, *args)

    other = await client.dispatch(app.deliver())
    id = (await dispatch("mail.deliver", "to=01", "--delay", "2h")).text.strip()
    stored = await (await client.get(id)).snapshot()
    assert (stored.args, stored.run_at - stored.created_at) == ({"to": "01"}, timedelta(hours=2))
    assert (await other.snapshot()).attempt == 0

    async with Runtime(db):
        assert (await dispatch("mail.deliver", "to=Ada", "--wait")).json == "Ada"
        error = (await dispatch("mail.bounce", "message=two\nlines", "--wait")).error
        assert "shop.mail.bounce failed: RuntimeError: two lines" in error
