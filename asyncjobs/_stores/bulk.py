"""Statements that write many rows. A store says only how the values reach them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

type Columns = Mapping[str, Sequence[Any]]
type Names = tuple[str, ...]


class Binding(NamedTuple):
    values: Mapping[str, str]
    """The expression for each column."""
    source: str
    """The FROM clause that they need."""
    joins: bool = True
    """False where nothing but the id varies, and a list of ids is cheaper than a join."""


type Binder = Callable[[Names, Names], Binding]
"""From the names of the constant and of the varying columns."""


def shift_parameters(sql: str, placeholder: str, by: int) -> str:
    """Renumber a query's parameters, so that it can follow others in one statement."""
    numbered = rf"(?<={re.escape(placeholder)})\d+"
    return re.sub(numbered, lambda number: str(int(number[0]) + by), sql)


def columns_of(names: Names, rows: Sequence[Sequence[Any]]) -> Columns:
    """One or more rows, as `Tx.insert` takes them."""
    return dict(zip(names, zip(*rows, strict=True), strict=True))


def split_constants(columns: Columns) -> tuple[dict[str, Any], dict[str, Sequence[Any]]]:
    """Separate the columns that have one value throughout, which need binding only once."""
    constant, varying = {}, {}
    for name, values in columns.items():
        first = values[0]
        if values[-1] == first and values.count(first) == len(values):
            constant[name] = first
        else:
            varying[name] = values
    return constant, varying


@lru_cache(maxsize=1024)
def insert_sql(bind: Binder, table: str, constant: Names, varying: Names) -> str:
    values, source, *_ = bind(constant, varying)
    return f"INSERT INTO {table} ({', '.join(values)}) SELECT {', '.join(values.values())} {source}"


@lru_cache(maxsize=1024)
def update_sql(bind: Binder, table: str, constant: Names, varying: Names) -> str:
    values, source, joins = bind(constant, varying)
    changes = ", ".join(f"{name} = {value}" for name, value in values.items() if name != "id")
    if not joins:
        return f"UPDATE {table} SET {changes} WHERE id IN (SELECT {values['id']} {source})"
    return f"UPDATE {table} SET {changes} {source} WHERE {table}.id = {values['id']}"
