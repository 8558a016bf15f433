"""Types that users annotate jobs with. Their own annotations are text, as many people's are."""

from __future__ import annotations

import enum
from collections import deque
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Generic, NamedTuple, NewType, TypedDict, TypeVar
from uuid import UUID, uuid4

import attrs
import msgspec
from pydantic import BaseModel, ConfigDict, Field, SecretStr, field_serializer

from asyncjobs import job

T = TypeVar("T")
UserId = NewType("UserId", int)


class Colour(enum.Enum):
    RED = "red"
    GREEN = "green"


class Level(enum.IntEnum):
    LOW = 1


@dataclass(frozen=True)
class Cat:
    name: str


@dataclass(frozen=True)
class Dog:
    name: str
    tricks: int


@dataclass(frozen=True)
class Lion(Cat):
    mane: bool


@dataclass
class Order:
    price: Decimal
    placed: datetime
    files: dict[int, Path] = field(default_factory=dict)
    parts: list[Order] = field(default_factory=list)


@dataclass
class Box(Generic[T]):  # noqa: UP046 - as users write it too
    content: T


class Point(msgspec.Struct, rename="camel"):
    from_left: float
    tags: frozenset[str] = frozenset()


class Square(msgspec.Struct, tag=True):
    side: int


class Circle(msgspec.Struct, tag=True):
    side: int


class Pair(NamedTuple):
    cat: Cat
    count: int


class Row(TypedDict):
    seen: datetime
    colour: Colour


class User(BaseModel):
    full_name: str = Field(alias="fullName")
    joined: datetime | None = None


class Renamed(BaseModel):
    size: int = Field(validation_alias="sizeIn", serialization_alias="sizeOut")


class Login(BaseModel):
    password: SecretStr


class RevealingLogin(Login):
    @field_serializer("password", when_used="json")
    def reveal(self, password):
        return password.get_secret_value()


@dataclass
class Team:
    lead: User


class Envelope(msgspec.Struct):
    sender: User


class Patch(BaseModel):
    name: str | None = None
    email: str | None = None


class AdminPatch(Patch):
    role: str = "admin"


class Edit(BaseModel):
    model_config = ConfigDict(extra="allow")
    patch: Patch = Patch()
    id: UUID = Field(default_factory=uuid4)
    due: datetime | None = None
    blob: bytes = b""
    score: float = 0.0


class Sku(str):
    def __str__(self):
        return "not its text"


class Metres(float): ...


class Stamp(datetime): ...


class Size(enum.StrEnum):
    SMALL = "s"


@dataclass(frozen=True)
class Mouse:
    name: str


@dataclass
class Home:
    pet: Cat | Dog | Mouse
    visits: int = 0
    note: str = field(default="", compare=False)


@attrs.frozen
class Meeting:
    start: datetime
    hours: float = 1


def observed(value):
    """All that code can see of a value, in a form that `==` compares in full."""
    if isinstance(value, BaseModel):
        seen = observed(dict(value)), value.model_fields_set
    elif attrs.has(type(value)):
        seen = observed(attrs.astuple(value, recurse=False))
    elif isinstance(value, msgspec.Struct):
        seen = observed(msgspec.structs.astuple(value))
    elif is_dataclass(value):
        seen = [observed(getattr(value, each.name)) for each in fields(value)]
    elif isinstance(value, dict):
        seen = [*map(observed, value.items())], getattr(value, "default_factory", None)
    elif isinstance(value, set | frozenset):
        seen = sorted(map(repr, map(observed, value)))
    elif isinstance(value, list | tuple | deque):
        seen = [*map(observed, value)], getattr(value, "maxlen", None)
    elif isinstance(value, datetime | time):
        seen = value.isoformat(), value.fold, value.tzname(), getattr(value.tzinfo, "key", None)
    else:
        seen = repr(value)
    return type(value), seen


def echo_of(annotation, name):
    """A job that takes and returns this type."""

    async def echo(value):
        return value

    if annotation is not ...:
        echo.__annotations__ = {"value": annotation, "return": annotation}
    return job(name=f"{__name__}.{name}")(echo)
