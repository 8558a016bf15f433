"""Clearing away the dead rows that finished jobs leave.

Each claim has to step over their index entries, at 10 ms for a million, and autovacuum looks only
once a minute, in which a busy worker makes several million.
"""

import asyncio
import contextlib
import time

from ..._base.errors import StoreError
from .address import Address
from .kept import KeptConnection

DEAD_ROWS = 100_000
_REST = 3  # times as long as the last one took, which grows with the table

# A user who does not own the table gets only a warning, and is left with autovacuum.
_VACUUM = (
    "VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON, TRUNCATE OFF, PARALLEL 0)"
    " asyncjobs_nodes, asyncjobs_counts"
)


class Vacuum:
    def __init__(self, address: Address) -> None:
        self._address = address
        self._dead_rows = 0
        self._task: asyncio.Task[None] | None = None

    def note(self, dead_rows: int) -> None:
        self._dead_rows += dead_rows
        if self._dead_rows >= DEAD_ROWS and (self._task is None or self._task.done()):
            self._dead_rows = 0
            self._task = asyncio.create_task(self._run())

    async def close(self) -> None:
        if self._task is not None:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        began, kept = time.monotonic(), KeptConnection(self._address)
        try:
            with contextlib.suppress(StoreError), self._address.errors():
                await (await kept.get()).execute(_VACUUM, timeout=3600)
        finally:
            await kept.close()
        await asyncio.sleep(_REST * (time.monotonic() - began))
