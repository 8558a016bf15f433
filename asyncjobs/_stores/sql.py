"""SQL whose wording differs between the stores."""

import re
from functools import lru_cache

_OPEN, _OR, _CLOSE = "\x02", "\x1f", "\x03"
_WORDING = f"([^{_OPEN}{_OR}{_CLOSE}]*)"
_INNERMOST = re.compile(f"{_OPEN}{_WORDING}{_OR}{_WORDING}{_CLOSE}")


def either(*, sqlite: str, postgres: str) -> str:
    """A fragment with both wordings, of which each store picks its own. It may be nested."""
    return f"{_OPEN}{sqlite}{_OR}{postgres}{_CLOSE}"


@lru_cache(maxsize=1024)
def for_sqlite(sql: str) -> str:
    return re.sub(r"\$(\d+)", r"?\1", _pick(sql, r"\1"))


@lru_cache(maxsize=1024)
def for_postgres(sql: str) -> str:
    return _pick(sql, r"\2")


def _pick(sql: str, side: str) -> str:
    found = 1
    while found:
        sql, found = _INNERMOST.subn(side, sql)
    return sql


# Locks, which SQLite does without, as it has one writer at a time.
FOR_UPDATE = either(sqlite="", postgres=" FOR UPDATE")
UNLESS_LOCKED = either(sqlite="", postgres=" FOR UPDATE SKIP LOCKED")
ROOTS_FIRST_FOR_UPDATE = either(sqlite="", postgres=" ORDER BY parent IS NOT NULL, id FOR UPDATE")

BYTE_LENGTH = either(sqlite="length", postgres="octet_length")


def among(parameter: int) -> str:
    """After a value: whether it is in a list."""
    return either(
        sqlite=f"IN (SELECT value FROM json_each(${parameter}))", postgres=f"= ANY(${parameter})"
    )


def texts(parameter: int) -> str:
    """A table `w`, whose column `value` holds a list of texts."""
    return either(
        sqlite=f"json_each(${parameter}) w", postgres=f"unnest(${parameter}::text[]) w(value)"
    )


def triples(parameter: int) -> str:
    """A table `w` with columns `a`, `b` and `c`, from the JSON text of triples of integers."""
    return records(parameter, a="bigint", b="bigint", c="bigint")


def records(parameter: int, **types: str) -> str:
    """A table `w` with these columns, from the JSON text of a list of rows."""
    columns = ", ".join(
        either(sqlite=f"json_extract(value, '$[{i}]')", postgres=f"(value ->> {i})::{type}")
        + f" AS {name}"
        for i, (name, type) in enumerate(types.items())
    )
    elements = either(
        sqlite=f"json_each(${parameter})",
        postgres=f"jsonb_array_elements(${parameter}::text::jsonb)",
    )
    return f"(SELECT {columns} FROM {elements}) w"


def lookup(table: str, alias: str, condition: str, lock: str = "") -> str:
    """A join that the planner must do as one look-up in `table` for each row on its left."""
    return either(
        sqlite=f"CROSS JOIN {table} {alias} ON {condition}",
        # A subquery with an OFFSET is planned by itself.
        postgres=f"CROSS JOIN LATERAL (SELECT * FROM {table} {alias} WHERE {condition}"
        f" OFFSET 0{lock}) {alias}",
    )


def first_rows(table: str, alias: str, rest: str, lock: str = "") -> str:
    """Like `lookup`, where `rest` is a condition with an ORDER BY and a LIMIT."""
    return either(
        sqlite=f"CROSS JOIN {table} {alias} ON {alias}.id IN (SELECT id FROM {table} WHERE {rest})",
        postgres=f"CROSS JOIN LATERAL (SELECT * FROM {table} WHERE {rest}{lock}) {alias}",
    )


def exists(source: str) -> str:
    """`EXISTS`, as one look-up for each row."""
    return f"EXISTS (SELECT NULL FROM {source}{either(sqlite='', postgres=' OFFSET 0')})"


def json_integer(column: str, field: str) -> str:
    return f"CAST({json_text(column, field)} AS bigint)"


def json_text(column: str, field: str) -> str:
    return either(
        sqlite=f"json_extract({column}, '$.{field}')", postgres=f"({column}::json ->> '{field}')"
    )
