"""Writes: a round trip to begin, lock and read, one for each later read, and one to commit.

Locks are taken in one order: the roots of the trees to be changed, by id, and after that only rows
under those roots, or whatever can be had without waiting. A deadlock is retried all the same.
"""

import asyncio
import contextlib
import itertools
import secrets
import time
from collections.abc import Callable, Collection, Sequence

import asyncpg

from ..._base.errors import StoreError
from ..base import News, Operation, Query
from ..starvation import fair_timeout
from . import statistics
from .address import Address
from .blind import BlindTx, NeedsSight
from .kept import KeptConnection
from .liveness import stall_limit
from .receipts import Receipts
from .tx import CLAIM_LOCK, LOCK_SECONDS, SETTINGS, PostgresTx, lock_roots, next_ids
from .vacuum import Vacuum

# A key that another transaction took at the same moment is found on the next try.
_RACES = (asyncpg.DeadlockDetectedError, asyncpg.SerializationError, asyncpg.UniqueViolationError)
RACE_TRIES = 10

_MOST_RESERVED_IDS = 100

# A write whose commit gets no answer must wait out the outage, while one whose BEGIN gets none can
# fail. So BEGIN is left out only where the server has just answered.
_JUST_NOW = 0.05


class Writer:
    def __init__(self, address: Address, durability: str) -> None:
        unsynced = ("synchronous_commit = off",) if durability == "process" else ()
        self._kept = KeptConnection(address, SETTINGS + unsynced)
        self._receipts = Receipts(address, self._kept)
        self._vacuum = Vacuum(address)
        self._address = address
        self._ids_to_reserve = 0
        self._answered_at = 0.0
        self._lot = secrets.randbits(32)
        self._look: asyncio.Task[None] | None = None

    @property
    def may_write_blind(self) -> bool:
        """Behind a pooler, the settings need a transaction around them."""
        is_fresh = time.monotonic() < self._answered_at + _JUST_NOW
        return is_fresh and not self._address.is_pooled

    async def write[T](
        self,
        operation: Operation[T],
        clock: Callable[[], int] | None,
        fence: bool,
        roots: Collection[int],
        first: Sequence[Query],
    ) -> tuple[T, News]:
        locks = [f"SELECT pg_advisory_xact_lock{'' if fence else '_shared'}({CLAIM_LOCK})"]
        if roots:
            locks.append(lock_roots(roots))
        for tries in itertools.count(1):
            try:
                may_wait = bool(fence or roots or first)
                return await self._write_once(operation, clock, locks, first, may_wait)
            except _RACES:
                if tries == RACE_TRIES:
                    raise
        raise AssertionError

    async def write_blind[T](self, operation: Operation[T]) -> tuple[T, Sequence[int], News] | None:
        receipt, is_sent = secrets.randbits(63), False
        try:
            async with self._kept.use() as connection:
                result = await operation(tx := BlindTx(connection, self._lot))
                statement, is_sent = tx.statement(receipt, self._receipts.last), True
                async with fair_timeout(self._address.timeout + LOCK_SECONDS):
                    ids = await connection.fetchval(*statement)
        except NeedsSight:
            return None
        except Exception:
            if not is_sent or (ids := await self._despite_error(receipt)) is None:
                raise
        self._committed(receipt)
        if statistics.is_time_to_look(ids) and (self._look is None or self._look.done()):
            self._look = asyncio.create_task(self._notice_growth())  # the caller need not wait
        return result, ids, tx.news

    async def close(self) -> None:
        if self._look is not None:
            await asyncio.wait([self._look], timeout=1)
            self._look.cancel()
        await self._vacuum.close()
        await self._receipts.discard_last()
        await self._kept.close()

    async def _write_once[T](
        self,
        operation: Operation[T],
        clock: Callable[[], int] | None,
        locks: list[str],
        first: Sequence[Query],
        may_wait: bool,
    ) -> tuple[T, News]:
        receipt = None
        try:
            async with self._kept.use() as connection:
                # As many ids as were needed lately come with BEGIN. Those left over are lost.
                count, script = self._ids_to_reserve, self._kept.script
                question = script.known_question(first)
                wall, *ids = await self._kept.begin(
                    "ISOLATION LEVEL READ COMMITTED",
                    stall_limit(),
                    *locks,
                    *([question] if question else []),
                    tell=f"array_to_string({next_ids(count)}, ' ')" if count else "''",
                    waits=LOCK_SECONDS * may_wait,
                )
                tx = PostgresTx(connection, wall, clock, script, ids)
                tx.expected, tx.lot = first, self._lot
                if question:
                    [tx.early_answer] = script.take_answers()
                result = await operation(tx)
                self._ids_to_reserve = min(tx.ids_used or (count + 1) // 2, _MOST_RESERVED_IDS)
                if tx.may_have_grown:
                    await statistics.notice_growth(tx)
                receipt, commit = self._receipts.issue() if tx.has_written else (None, "COMMIT")
                await tx.send_held(commit)
        except Exception:
            if receipt is None or await self._despite_error(receipt) is None:
                raise
        self._committed(receipt)
        self._vacuum.note(tx.rows_updated)
        return result, tx.news

    async def _notice_growth(self) -> None:
        with contextlib.suppress(StoreError), self._address.errors():
            async with self._kept.use() as connection, fair_timeout(self._address.timeout):
                await statistics.notice_growth(PostgresTx(connection, 0, None))

    async def _despite_error(self, receipt: int) -> list[int] | None:
        """What `Receipts.look_up` says. A connection that is still open has rolled back."""
        return None if self._kept.is_open else await self._receipts.look_up(receipt)

    def _committed(self, receipt: int | None) -> None:
        self._receipts.last = receipt or self._receipts.last
        self._answered_at = time.monotonic()
        self._lot = secrets.randbits(32)
