"""Finding out whether a commit whose answer was lost took place.

Each transaction that writes leaves a row with a random id, and removes the one before it.
"""

import asyncio
import contextlib
import secrets

from ..._base.errors import StoreError
from ..base import Tx
from .address import Address
from .kept import KeptConnection
from .liveness import stall_limit


class Receipts:
    def __init__(self, address: Address, kept: KeptConnection) -> None:
        self._address, self._kept = address, kept
        self.last = 0
        """That of the latest commit."""

    def issue(self) -> tuple[int, str]:
        """A new receipt, and the SQL that commits with it."""
        receipt = secrets.randbits(63)
        insert = f"INSERT INTO asyncjobs_receipts VALUES ({receipt})"
        return receipt, f"{self._delete_last()}; {insert}; COMMIT"

    async def look_up(self, receipt: int) -> list[int] | None:
        """None if it was not committed; else the ids that it drew, if it was a blind write.

        This asks until the server answers, however long that takes: no guess would be safe.

        Taking the receipt's id waits for that transaction, and fails it if it is still on its way.
        The row is marked as void, in case this answer is lost too.
        """
        while True:
            with contextlib.suppress(StoreError), self._address.errors():
                async with self._kept.use() as connection:
                    await self._kept.begin("ISOLATION LEVEL READ COMMITTED", stall_limit())
                    [(is_void, ids)] = await connection.fetch(
                        "INSERT INTO asyncjobs_receipts VALUES ($1, now(), true) ON CONFLICT (id)"
                        " DO UPDATE SET made_at = now() RETURNING is_void, ids",
                        receipt,
                    )
                    await connection.execute("COMMIT")
                    return None if is_void else ids or []
            await asyncio.sleep(0.1)

    async def discard_last(self) -> None:
        if self.last and self._kept.is_idle:
            try:
                await (await self._kept.get()).execute(self._delete_last(), timeout=0.5)
            except Exception:  # `prune` removes it in the end
                self._kept.drop()

    def _delete_last(self) -> str:
        return f"DELETE FROM asyncjobs_receipts WHERE id = {self.last}"


async def prune(tx: Tx) -> None:
    """Remove void receipts, and those of runtimes that died."""
    await tx.execute(
        "DELETE FROM asyncjobs_receipts WHERE id IN (SELECT id FROM asyncjobs_receipts"
        " WHERE made_at < now() - interval '30 days' FOR UPDATE SKIP LOCKED)"
    )
