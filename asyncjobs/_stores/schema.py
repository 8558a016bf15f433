"""The tables, and the migrations that lead to them. A new database runs them all."""

import re
import secrets
from collections.abc import Mapping

from .._base.errors import StoreError
from .base import Tx
from .migrations import schema_1, schema_2

MIGRATIONS = (schema_1.SCRIPT, schema_2.SCRIPT)
"""Released ones never change. A column's type is found here by its name, so names keep theirs.
A renamed one must be listed."""

_GROWING = "nodes arguments tags history permits gates schedules signals undos output"
GROWING_TABLES = tuple(f"asyncjobs_{name}" for name in _GROWING.split())
VERSION = len(MIGRATIONS)

INTEGER_COLUMNS = frozenset(re.findall(r"(\w+) \{int\}", "".join(MIGRATIONS))) | {
    "claim_id",
    "end_order",
}


async def read_meta(tx: Tx) -> dict[str, int]:
    return {name: value for name, value in await tx.rows("SELECT name, value FROM asyncjobs_meta")}  # noqa: C416


def needs_migration(version: int, store: str, *, create: bool) -> bool:
    if version > VERSION:
        raise StoreError(
            f"{store} was written by a newer asyncjobs (schema {version}; this one knows "
            f"{VERSION}): upgrade asyncjobs here"
        )
    if not version and not create:
        raise StoreError(f"{store} holds no jobs yet: check the name, or run `asyncjobs setup`")
    return version < VERSION


async def migrate(
    tx: Tx, version: int, types: Mapping[str, str], extras: Mapping[int, str] | None = None
) -> None:
    """Bring the schema from `version` to the latest. `extras` are a store's own, by version."""
    for number, script in enumerate(MIGRATIONS[version:], version + 1):
        for statement in (script.format_map(types) + (extras or {}).get(number, "")).split(";"):
            if statement.strip():
                await tx.execute(statement)
    if not version:
        names = ["version", "identity", "retired_id"]
        await tx.insert("asyncjobs_meta", {"name": names, "value": [0, secrets.randbits(62), 0]})
    await tx.execute("UPDATE asyncjobs_meta SET value = $1 WHERE name = 'version'", VERSION)
