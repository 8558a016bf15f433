"""Keeping the planner on the index that each query was written for.

A queue's tables go from empty to huge between two visits of autovacuum, so what the planner
knows about them is always out of date.
"""

from collections.abc import Sequence

from ..base import Tx
from ..schema import GROWING_TABLES

_SMALL = 1000


async def keep_none_on_columns(tx: Tx) -> None:
    """It also makes ANALYZE cheap, which then only estimates the size."""
    for table in GROWING_TABLES:
        columns = await tx.rows(
            f"SELECT attname FROM pg_attribute WHERE attrelid = '{table}'::regclass"
            " AND attnum > 0 AND NOT attisdropped"
        )
        changes = ", ".join(f'ALTER "{name}" SET STATISTICS 0' for (name,) in columns)
        await tx.execute(f"ALTER TABLE {table} {changes}")


def is_time_to_look(new_ids: Sequence[int]) -> bool:
    """True once in every thousand nodes, whichever runtimes add them."""
    return bool(new_ids) and (new_ids[0] - 1) // _SMALL != new_ids[-1] // _SMALL


async def notice_growth(tx: Tx) -> None:
    """The planner reads all of a table that it believes to be tiny, and keeps such plans."""
    tiny = await tx.rows(
        "SELECT relname FROM pg_class WHERE oid = ANY($1::text[]::regclass[]::oid[])"
        f" AND reltuples >= 0 AND reltuples < {_SMALL} AND pg_has_role(relowner, 'USAGE')"
        " AND pg_relation_size(oid) > 16384",
        GROWING_TABLES,
    )
    if tiny:
        await tx.execute(f"ANALYZE (SKIP_LOCKED) {', '.join(name for (name,) in tiny)}")
