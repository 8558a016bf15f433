"""Whether a worker lives: a session lock that its death frees, and a heartbeat behind that."""

import asyncio
import time
from collections.abc import Collection

from ..._base.time import micros
from .. import presence, starvation
from ..base import Tx
from .address import Address
from .kept import NOW, KeptConnection
from .tx import CLAIM_LOCK, STALL_SECONDS

_RECONNECT_GRACE = 1.0
_NEVER = 86_400  # in place of asyncpg's own timeout, which would count starvation


def stall_limit() -> str:
    """A frozen worker must not keep its locks, and a starved one must get to its commit."""
    limit = round(1000 * STALL_SECONDS * (1 + starvation.slack()))
    return f"SET LOCAL idle_in_transaction_session_timeout = {limit}"


class SessionLock(presence.Presence):
    def __init__(self, address: Address, worker: int) -> None:
        super().__init__()
        self._address, self._worker = address, worker
        self._kept = KeptConnection(address)
        self._connections_seen = 0
        self._runner = asyncio.Runner(loop_factory=asyncio.SelectorEventLoop)
        self._next_write = 0.0
        # Behind a pooler the lock would belong to a session that is not ours.
        self.holds_lock = not address.is_pooled

    def _beat(self) -> None:
        with self._address.errors():
            self._runner.run(self._show_life())

    async def _show_life(self) -> None:
        # As few turns of the loop as can be, since each may have to win the GIL back.
        if time.monotonic() < self._next_write:
            await asyncio.sleep(0.001)  # noticing a cut connection takes several turns
        connection = await self._kept.get()
        is_new = self._kept.connections_made != self._connections_seen
        if not is_new and time.monotonic() < self._next_write:
            return
        self._next_write = time.monotonic() + presence.LEASE / 30
        slack = micros(presence.LEASE * starvation.slack())
        # One message is one transaction, and an error in it leaves the session and its lock.
        beat = (
            "SET LOCAL synchronous_commit = off;"
            f" UPDATE asyncjobs_workers SET beat = {NOW}, slack = {slack} WHERE id = {self._worker}"
        )
        if is_new and self.holds_lock:
            # Shared, because the server may not have noticed yet that our last session is dead.
            beat = f"SELECT pg_advisory_lock_shared({self._worker}); {beat}"
        async with self._kept.use(), starvation.fair_timeout(self._address.timeout):
            await connection.execute(beat, timeout=_NEVER)
        self._connections_seen = self._kept.connections_made

    def _withdraw(self) -> None:
        with self._runner:
            self._runner.run(self._kept.close())


async def absent(
    tx: Tx, workers: Collection[int], recovered_at: int, is_pooled: bool
) -> dict[int, float]:
    """`recovered_at` is when this runtime last had to connect again: so may the others have."""
    started = await tx.value(
        "SELECT (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint"
    )
    since = max(started, recovered_at)
    rows = await tx.rows(
        "SELECT w.id, r.beat, r.slack, r.holds_lock, w.id IN ("
        "  SELECT classid::bigint << 32 | objid::bigint FROM pg_locks"
        "  WHERE locktype = 'advisory' AND objsubid = 1)"
        " FROM unnest($1::bigint[]) w(id) LEFT JOIN asyncjobs_workers r USING (id)",
        list(workers),
    )
    missing = {}
    for worker, beat, slack, holds_lock, is_locked in rows:
        if beat is None:  # its row is gone, which a living worker mends
            missing[worker] = presence.LEASE if is_locked or is_pooled else _RECONNECT_GRACE
        elif tx.wall - max(beat, since) > micros(presence.LEASE) + slack:
            missing[worker] = 8 * presence.BEAT
        # An outage frees every lock. A free one means death only in a worker seen since then.
        elif holds_lock and not is_locked and beat > since:
            missing[worker] = _RECONNECT_GRACE
    if any(wait > _RECONNECT_GRACE for wait in missing.values()):
        await end_stalled_writes(tx)
    return missing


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
