"""The second half of a migration: converting the rows' JSON, a chunk in each transaction.

`asyncjobs_meta` has a row `converted` until that is done, so a kill loses nothing, and every
runtime that starts meanwhile helps before it does anything else.
"""

from .._stores.base import Tx
from .._stores.migrations import schema_2
from .._stores.sql import FOR_UPDATE

_CURSOR = "SELECT value FROM asyncjobs_meta WHERE name = 'converted'"


async def convert_rows(count: int, tx: Tx) -> bool:
    """Whether there was anything left to convert. With a `count` of 0, it only looks."""
    after = await tx.value(_CURSOR + FOR_UPDATE * bool(count))
    if after is not None and count:
        if (last := await schema_2.convert(tx, after, count)) is None:
            await tx.execute("DELETE FROM asyncjobs_meta WHERE name = 'converted'")
        else:
            await tx.execute("UPDATE asyncjobs_meta SET value = $1 WHERE name = 'converted'", last)
    return after is not None
