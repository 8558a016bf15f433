"""Creating or migrating the schema, which many runtimes may try at once."""

from typing import NamedTuple

from ..._base.errors import StoreError
from .. import schema
from ..base import Tx
from . import statistics
from .tx import SCHEMA_LOCK

_TYPES = {"int": "bigint", "text": 'text COLLATE "C"', "serial": "bigserial PRIMARY KEY"}

# A job's row is written three times in quick succession, and its key's index has room for that.
_EXTRAS = {
    1: """
    CREATE SEQUENCE asyncjobs_ids;
    CREATE TABLE asyncjobs_receipts (
        id bigint PRIMARY KEY, made_at timestamptz DEFAULT now(), is_void boolean DEFAULT false);
    ALTER INDEX asyncjobs_nodes_pkey SET (fillfactor = 40);
    ALTER TABLE asyncjobs_nodes SET (
        autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_cost_delay = 0)
    """,
    # \073 is a semicolon, at which the script would be split.
    2: r"""
    ALTER TABLE asyncjobs_receipts ADD COLUMN ids bigint[];
    CREATE OR REPLACE FUNCTION asyncjobs_answer(answer json) RETURNS void LANGUAGE plpgsql AS
        E'BEGIN RAISE INFO ''asyncjobs-answer %'',
        encode(convert_to(answer::text, ''UTF8''), ''base64'')\073 END'
    """,
}


class Home(NamedTuple):
    """Where the tables are."""

    name: str
    schema: str
    identity: int


async def prepare(tx: Tx, store: str, *, create: bool) -> Home:
    # Any other encoding would refuse some job's outcome, each time that it was tried.
    if (encoding := await tx.value("SHOW server_encoding")) not in ("UTF8", "SQL_ASCII"):
        raise StoreError(
            f"cannot use {store}: its encoding is {encoding}; create one with ENCODING 'UTF8'"
        )
    if schema.needs_migration(await _version(tx), store, create=create):
        await tx.execute(f"SELECT pg_advisory_xact_lock({SCHEMA_LOCK})")
        if schema.needs_migration(found := await _version(tx), store, create=create):
            await schema.migrate(tx, found, _TYPES, _EXTRAS)
            await statistics.keep_none_on_columns(tx)
    where = await tx.value(
        "SELECT relnamespace::regnamespace::text FROM pg_class"
        " WHERE oid = 'asyncjobs_meta'::regclass"
    )
    return Home(store, where, (await read_meta(tx))["identity"])


async def read_meta(tx: Tx) -> dict[str, int]:
    """Empty if there is no schema."""
    # From the catalogue itself: a lookup by name may be answered from a stale cache.
    exists = await tx.value(
        "SELECT 1 FROM pg_tables"
        " WHERE tablename = 'asyncjobs_meta' AND schemaname = ANY(current_schemas(false))"
    )
    return await schema.read_meta(tx) if exists else {}


async def _version(tx: Tx) -> int:
    return (await read_meta(tx)).get("version", 0)
