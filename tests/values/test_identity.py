"""Which calls are the same work, from one deploy to the next."""

import dataclasses
from datetime import datetime
from zoneinfo import ZoneInfo

import attrs
import msgspec
import pydantic
import pytest

from asyncjobs import PREVIOUS, job

from .kinds import Cat, Patch


def is_same(call, stored):
    return call.is_same_as(stored.name, stored._stored, stored._previous)


def deployed(make_record, grown):
    """A job and its record, before and after each has gained something with a default."""

    class Line:
        sku: str
        if grown:
            price: float = 0
            note: str | None = None

    line = make_record(Line)

    def before(lines: list[line]): ...
    def after(lines: list[line], rush: bool = False, tax: float = 0): ...

    before.__qualname__ = after.__qualname__
    return job(name="identity.order")(after if grown else before), line


def derived_from(base):
    def make(plain):
        body = {k: v for k, v in vars(plain).items() if not k.startswith("__")}
        return type(base)("Line", (base,), body | {"__annotations__": plain.__annotations__})

    return make


@pytest.mark.parametrize(
    "make_record",
    [
        dataclasses.dataclass,
        attrs.define,
        derived_from(msgspec.Struct),
        derived_from(pydantic.BaseModel),
    ],
)
def test_a_new_parameter_or_field_with_a_default_leaves_the_work_the_same(make_record):
    order, line = deployed(make_record, grown=False)
    old = order([line(sku="a")])
    order, line = deployed(make_record, grown=True)
    for new in (order([line(sku="a")]), order([line(sku="a")], rush=False, tax=0)):
        assert is_same(new, old)
        assert (new._digest(), new._digest(["lines"])) == (old._digest(), old._digest(["lines"]))
    for other in (order([line(sku="a", note="b")]), order([line(sku="a")], True), order([])):
        assert not is_same(other, old) and other._digest() != old._digest()


@job(name="identity.new", aliases=["identity.old"])
def add(a: int, b: int): ...


def test_aliases_and_previous_count_but_options_do_not():
    call = add(1, 2).options(retries=3)
    assert call.is_same_as("identity.old", '{"b":2,"a":1}', ())
    assert not call.is_same_as("identity.other", '{"a":1,"b":2}', ())
    assert not call.is_same_as("identity.new", '{"a":"no longer loads","b":2}', ())
    assert not call.is_same_as("identity.new", '{"a":1,"b":2,"gone":3}', ())
    assert is_same(add(b=PREVIOUS, a=PREVIOUS), add(PREVIOUS, PREVIOUS))
    assert not is_same(add(1, PREVIOUS), add(PREVIOUS, 1))


@dataclasses.dataclass
class Puppy:
    name: str
    tricks: int = 0


@job
def adopt(pet: Cat | Puppy): ...


def test_options_of_a_union_stay_apart_without_their_defaults():
    assert adopt(Cat("Jo"))._digest() != adopt(Puppy("Jo"))._digest()
    assert adopt(Cat("Jo"))._digest(["pet"]) != adopt(Puppy("Jo"))._digest(["pet"])


@job
def edit(patch: Patch, at: datetime, blob: tuple[Patch, bytes], price: float): ...


def test_what_the_first_release_stored_reads_as_it_did_and_is_still_the_same_work():
    stored = (
        '{"patch":{"name":"Bo","email":null},"at":"2027-03-24T09:00:00+01:00",'
        '"blob":[{"name":null,"email":null},"abcd"],"price":2}'
    )
    loaded = edit.signature.load(stored)
    assert loaded["patch"].model_fields_set == {"name", "email"}
    assert (loaded["blob"][1], repr(loaded["price"])) == (b"abcd", "2.0")
    at = datetime(2027, 3, 24, 9, tzinfo=ZoneInfo("Europe/Berlin"))
    assert edit(Patch(name="Bo"), at, (Patch(), b"abcd"), 2).is_same_as(edit.name, stored, ())
    assert not edit(Patch(name="Al"), at, (Patch(), b"abcd"), 2).is_same_as(edit.name, stored, ())
