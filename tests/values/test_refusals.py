import itertools
import math
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, make_dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

import msgspec
import pytest
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_validator

from asyncjobs import PREVIOUS, InvalidArguments, JobFailed, Runtime, job

from ..support.workers import ROOT
from .kinds import Cat, Colour, Dog, Login, User, echo_of

SECRET = "hunter2"
MIB = 1024 * 1024


class Reading(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")
    value: float


class Partial(BaseModel):
    hidden: str = Field("", exclude=True)


class Picky(BaseModel):
    words: dict[str, str]

    @field_validator("words")
    @classmethod
    def refuse(cls, words):
        raise ValueError(f"not {words}")


@dataclass
class Checked:
    word: str

    def __post_init__(self):
        if self.word:
            raise ValueError(f"Expected `nothing`, not {self.word}")


def changed_after_its_check():
    checked = Checked("")
    checked.word = SECRET
    return checked


plain = echo_of(..., "plain refusals")

REFUSED = {
    "nan": (float, math.nan),
    "optional nan": (float | None, math.nan),
    "unannotated nan": (..., [math.nan]),
    "infinity": (..., {"a": math.inf}),
    "decimal nan": (Decimal, Decimal("NaN")),
    "infinity in a model": (Reading, Reading(value=math.inf)),
    "secret": (SecretStr, SecretStr(SECRET)),
    "secret in a model": (Login, Login(password=SECRET)),
    "unannotated secret": (..., SecretStr(SECRET)),
    "excluded field": (Partial, Partial(hidden=SECRET)),
    "unannotated datetime": (..., datetime.now(UTC)),
    "datetime under Any": (dict[str, Any], {SECRET: datetime.now(UTC)}),
    "unannotated int keys": (..., {1: SECRET}),
    "tuple keys": (..., {(1, 2): SECRET}),
    "unannotated set": (..., {SECRET}),
    "unannotated bytes": (..., SECRET.encode()),
    "unannotated enum": (..., Colour.RED),
    "unannotated dataclass": (..., Cat(SECRET)),
    "unannotated model": (..., User(fullName=SECRET)),
    "text for a uuid beside text": (tuple[str, UUID], (SECRET, str(UUID(int=1)))),
    "dict for a dataclass": (Cat, {"name": SECRET}),
    "unrelated dataclass": (Cat, Dog(SECRET, 1)),
    "subclass under Any": (dict[str, Any], {SECRET: Cat(SECRET)}),
    "wrong type beside a bool": (tuple[int, int], (True, SECRET)),
    "wrong type": (int, SECRET),
    "wrong type for a model": (User, SECRET),
    "wrong entry": (dict[str, User], {SECRET: {"fullName": 1}}),
    "text for a uuid": (UUID, str(UUID(int=1))),
    "wrong literal": (Literal["a"], SECRET),
    "wrong enum": (Colour, SECRET),
    "constraint": (Annotated[str, msgspec.Meta(max_length=1)], SECRET),
    "validator": (Picky, Picky.model_construct(words={SECRET: SECRET})),
    "post init": (Checked, changed_after_its_check()),
    "too many digits": (int, 10**5000),
    "object": (..., object()),
    "endless iterator": (Iterable[User], itertools.repeat(User(fullName=SECRET))),
    "part that is PREVIOUS": (..., [PREVIOUS]),
    "plan": (..., [plain(SECRET)]),
    "too large": (str, SECRET * 3 * MIB),
    "too large as base64": (bytes, b"x" * 13 * MIB),
}


@pytest.mark.parametrize("case", REFUSED)
def test_an_argument_that_would_not_arrive_equal_is_refused_by_name_and_not_quoted(case):
    annotation, value = REFUSED[case]
    echo = echo_of(annotation, f"refusing {case}")
    with pytest.raises(InvalidArguments) as caught:
        echo(value)
    assert str(caught.value).startswith(f"{echo.name}: argument 'value': ")
    assert SECRET not in str(caught.value) and caught.value.__suppress_context__


async def test_such_a_result_fails_the_job_without_a_retry():
    def returning(case):
        async def give():
            return REFUSED[case][1]

        if (annotation := REFUSED[case][0]) is not ...:
            give.__annotations__ = {"return": annotation}
        return job(name=f"returning {case}", retries=3, backoff=0)(give)

    async with Runtime(":memory:") as runtime:
        for case in REFUSED:
            with pytest.raises(JobFailed, match=f"returning {case}: the result: ") as caught:
                await runtime.run(returning(case)())
            assert caught.value.snapshot.attempt == 1 and SECRET not in str(caught.value), case


class Summer(tzinfo):
    def utcoffset(self, moment):
        return moment and timedelta(hours=1 + (3 < moment.month < 11))


@dataclass
class Basket:
    size: int


def with_an_attribute():
    basket = Basket(1)
    basket.owner = SECRET
    return basket


def defined_in_a_cell():
    return make_dataclass("P", [("x", int)])


CAUSES = {
    "NaN": (list[float], [math.nan]),
    "masked": (Login, Login(password=SECRET)),
    "Expected `int`, got `str`": (int, SECRET),
    "annotate the exact type": (..., {SECRET}),
    "whole argument": (..., [PREVIOUS]),
    "holds a plan": (list[int], [plain(1)]),
    "lone surrogate": (list[str], ["\ud800"]),
    "use ZoneInfo": (datetime, datetime(2030, 1, 1, tzinfo=Summer())),
    "Basket.owner": (Basket, with_an_attribute()),
    "give dict(it)": (dict[str, int], defaultdict(lambda: 1)),
    "was defined again": (list[defined_in_a_cell()], [defined_in_a_cell()(1)]),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_a_refusal_names_its_cause_and_no_other(cause):
    annotation, value = CAUSES[cause]
    with pytest.raises(InvalidArguments) as caught:
        echo_of(annotation, f"cause {[*CAUSES].index(cause)}")(value)
    assert [each for each in CAUSES if each in str(caught.value)] == [cause]
    assert SECRET not in str(caught.value)


def test_a_lone_surrogate_in_an_argument_is_refused():
    for value in ("\ud800", ["\udcff"], {"\ud800": 1}):
        with pytest.raises(InvalidArguments, match=r"'value'.*lone surrogate"):
            plain(value)


async def test_the_limit_of_16_mib_is_for_all_arguments_together(runtime):
    @job
    async def joined(a: str, b: str) -> str:
        return a + b

    half = "x" * (8 * MIB - 16)
    assert await runtime.run(joined(half, half)) == half + half
    with pytest.raises(InvalidArguments, match=r"'a', 'b'.*16 MiB"):
        joined(half, half + "x" * 32)


UNDER_A_MEMORY_CAP = """
import dataclasses, resource
from typing import Any
import asyncjobs
from asyncjobs import InvalidArguments, InvalidPlan, JobFailed, batch, chain, job

resource.setrlimit(resource.RLIMIT_DATA, (400 * 2**20, 400 * 2**20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

@dataclasses.dataclass
class Link:
    parts: list[Any]

def nested(wrap, times, value=0):
    for _ in range(times):
        value = wrap(value)
    return value

def cyclic():
    value = ["x" * 2**20]
    value.append({"again": value})
    return value

VALUES = {
    "nested more than 100": lambda: nested(lambda v: [v], 101),
    "nested more than 100 deep": lambda: nested(lambda v: {"a": v}, 200_000),
    "contains itself": cyclic,
    "16 MiB": lambda: nested(lambda v: [v, v], 60),
    "of 16 MiB": lambda: nested(lambda v: Link([v, v]), 45),
    "limit of 16 MiB": lambda: ["x" * 2**20] * 100_000,
}

@job
async def take(value): return value

@job
async def give(case: str): return VALUES[case]()

@job
async def again(): return batch([again()])

def refused(error, expected, action):
    try:
        action()
    except error as caught:
        assert expected in str(caught), caught
    else:
        raise AssertionError(expected)

deepest = nested(lambda v: [v], 100)
assert asyncjobs.run(take(deepest), key="deepest") == deepest
for case, make in VALUES.items():
    refused(InvalidArguments, case, lambda: take(make()))
    refused(JobFailed, case, lambda: asyncjobs.run(give(case)))

assert asyncjobs.run(nested(chain, 100, take(deepest)), key="deepest") == deepest
for wrap in (chain, lambda p: batch([p]), lambda p: take(0).finally_(p)):
    refused(InvalidPlan, "100 deep", lambda: nested(wrap, 10**9, take(0)))

def endlessly_lazy():
    yield batch(endlessly_lazy())

refused(InvalidPlan, "100 deep", lambda: asyncjobs.run(batch(endlessly_lazy())))
refused(JobFailed, "100 deep", lambda: asyncjobs.run(again()))
"""


def test_deep_cyclic_and_exploding_values_and_plans_are_refused_in_little_memory():
    done = subprocess.run(
        [sys.executable, "-c", UNDER_A_MEMORY_CAP], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
