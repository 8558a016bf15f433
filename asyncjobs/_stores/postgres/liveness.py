"""Whether a worker lives: a session lock that its death frees, and a heartbeat behind that."""

import asyncio
import time
from collections.abc import Collection

from ..._base.time import micros
from .. import presence
from ..base import Tx
from .address import Address
from .link import Link
from .tx import CLAIM_LOCK, NOW, STALL_SECONDS

_RECONNECT_GRACE = 1.0


class SessionLock(presence.Presence):
    def __init__(self, address: Address, worker: int) -> None:
        super().__init__()
        self._address, self._worker = address, worker
        self._link = Link(address)
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self._next_write = 0.0
        # Behind a pooler the lock would belong to a session that is not ours.
        self.holds_lock = not address.is_pooled

    def _beat(self) -> None:
        with self._address.errors():
            self._runner.run(self._beat_once())

    async def _beat_once(self) -> None:
        try:
            async with asyncio.timeout(self._address.timeout):
                await self._show_life()
        except BaseException:
            self._link.drop()
            raise

    async def _show_life(self) -> None:
        await asyncio.sleep(0.001)  # noticing a cut connection takes several turns of the loop
        is_new = not self._link.is_open
        connection = await self._link.get()
        if is_new and self.holds_lock:
            # Shared, because the server may not have noticed yet that our last session is dead.
            await connection.execute(f"SELECT pg_advisory_lock_shared({self._worker})")
        if is_new or time.monotonic() >= self._next_write:
            self._next_write = time.monotonic() + presence.LEASE / 30
            await connection.execute(
                "BEGIN; SET LOCAL synchronous_commit = off;"
                f" UPDATE asyncjobs_workers SET beat = {NOW} WHERE id = {self._worker}; COMMIT"
            )

    def _withdraw(self) -> None:
        with self._runner:
            self._runner.run(self._link.close())


async def absent(
    tx: Tx, workers: Collection[int], recovered_at: int, is_pooled: bool
) -> dict[int, float]:
    """`recovered_at` is when this runtime last had to connect again: so may the others have."""
    started = await tx.value(
        "SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint"
    )
    since = max(started, recovered_at)
    rows = await tx.rows(
        "SELECT w.id, r.beat, r.holds_lock, w.id IN ("
        "  SELECT classid::bigint << 32 | objid::bigint FROM pg_locks"
        "  WHERE locktype = 'advisory' AND objsubid = 1)"
        " FROM unnest($1::bigint[]) w(id) LEFT JOIN asyncjobs_workers r USING (id)",
        list(workers),
    )
    verdicts = {}
    for worker, beat, holds_lock, is_locked in rows:
        if beat is None:  # its row is gone, which a living worker mends
            verdicts[worker] = presence.LEASE if is_locked or is_pooled else _RECONNECT_GRACE
        elif tx.wall - max(beat, since) > micros(presence.LEASE):
            verdicts[worker] = 8 * presence.BEAT
        # An outage frees every lock. A free one means death only in a worker seen since then.
        elif holds_lock and not is_locked and beat > since:
            verdicts[worker] = _RECONNECT_GRACE
    if any(wait > _RECONNECT_GRACE for wait in verdicts.values()):
        await end_stalled_writes(tx)
    return verdicts


async def end_stalled_writes(tx: Tx) -> None:
    """Take the locks from runtimes that went silent in the middle of a write.

    The server does this itself between statements, but not between the messages of one.
    """
    await tx.rows(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE pid IN (SELECT pid"
        f"  FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid) = ({CLAIM_LOCK})"
        "   AND objsubid = 2)"
        " AND datname = current_database() AND usename = current_user"
        " AND wait_event_type = 'Client'"
        f" AND state_change < clock_timestamp() - interval '{STALL_SECONDS} s'"
    )
