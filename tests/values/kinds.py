"""Types that users annotate jobs with. Their own annotations are text, as many people's are."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Generic, NamedTuple, NewType, TypedDict, TypeVar

import msgspec
from pydantic import BaseModel, Field, SecretStr, field_serializer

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
class Box(Generic[T]):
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


def echo_of(annotation, name):
    """A job that takes and returns this type."""

    async def echo(value):
        return value

    if annotation is not ...:
        echo.__annotations__ = {"value": annotation, "return": annotation}
    return job(name=f"{__name__}.{name}")(echo)
