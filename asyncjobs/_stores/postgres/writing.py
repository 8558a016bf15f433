"""Writes: one round trip to begin and lock, one for each read, and one to write and commit.

Locks are taken in one order: the roots of the trees to be changed, by id, and after that only rows
under those roots, or whatever can be had without waiting. A deadlock is retried all the same.
"""

import itertools
from collections.abc import Callable, Collection

import asyncpg

from ..base import News, Operation, T
from . import statistics
from .address import Address
from .kept import KeptConnection
from .liveness import stall_limit
from .receipts import Receipts
from .tx import CLAIM_LOCK, LOCK_SECONDS, SETTINGS, PostgresTx, lock_roots, next_ids
from .vacuum import Vacuum

# A key that another transaction took at the same moment is found on the next try.
_RACES = (asyncpg.DeadlockDetectedError, asyncpg.SerializationError, asyncpg.UniqueViolationError)
RACE_TRIES = 10

_MOST_RESERVED_IDS = 100


class Writer:
    def __init__(self, address: Address, durability: str) -> None:
        unsynced = ("synchronous_commit = off",) if durability == "process" else ()
        self._kept = KeptConnection(address, SETTINGS + unsynced)
        self._receipts = Receipts(address, self._kept)
        self._vacuum = Vacuum(address)
        self._ids_to_reserve = 0

    async def write(
        self,
        operation: Operation[T],
        clock: Callable[[], int] | None,
        fence: bool,
        roots: Collection[int],
    ) -> tuple[T, News]:
        locks = [f"SELECT pg_advisory_xact_lock{'' if fence else '_shared'}({CLAIM_LOCK})"]
        if roots:
            locks.append(lock_roots(roots))
        for tries in itertools.count(1):
            try:
                return await self._write_once(operation, clock, locks, bool(fence or roots))
            except _RACES:
                if tries == RACE_TRIES:
                    raise
        raise AssertionError

    async def close(self) -> None:
        await self._vacuum.close()
        await self._receipts.discard_last()
        await self._kept.close()

    async def _write_once(
        self,
        operation: Operation[T],
        clock: Callable[[], int] | None,
        locks: list[str],
        may_wait: bool,
    ) -> tuple[T, News]:
        receipt = None
        try:
            async with self._kept.use() as connection:
                # As many ids as were needed lately come with BEGIN. Those left over are lost.
                count = self._ids_to_reserve
                wall, *ids = await self._kept.begin(
                    "ISOLATION LEVEL READ COMMITTED",
                    stall_limit(),
                    *locks,
                    tell=f"array_to_string({next_ids(count)}, ' ')" if count else "''",
                    waits=LOCK_SECONDS * may_wait,
                )
                tx = PostgresTx(connection, wall, clock, self._kept.script, ids)
                result = await operation(tx)
                self._ids_to_reserve = min(tx.ids_used or (count + 1) // 2, _MOST_RESERVED_IDS)
                if tx.may_have_grown:
                    await statistics.notice_growth(tx)
                receipt, commit = self._receipts.issue() if tx.has_written else (None, "COMMIT")
                await tx.send_held(commit)
        except Exception:
            # A connection that is still open has rolled back.
            if receipt is None or self._kept.is_open:
                raise
            if not await self._receipts.was_committed(receipt):
                raise
        self._receipts.last = receipt or self._receipts.last
        self._vacuum.note(tx.rows_updated)
        return result, tx.news
