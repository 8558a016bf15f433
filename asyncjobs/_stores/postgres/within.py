"""Running an operation in a transaction that the application has open."""

from collections.abc import Callable

import asyncpg

from ..._base.errors import InvalidState, StoreError
from ..base import CHANGES, Operation
from . import migration
from .address import Connection
from .hints import CHANNEL
from .kept import NOW
from .tx import PostgresTx
from .writing import RACE_TRIES

_SET_PATH = "SELECT set_config('search_path', $1, true)"


async def run_within[T](
    connection: Connection,
    home: migration.Home,
    operation: Operation[T],
    clock: Callable[[], int] | None,
) -> T:
    if not connection.is_in_transaction():
        raise InvalidState("connection= has no open transaction: use connection.transaction()")
    [(wall, path, isolation)] = await connection.fetch(
        f"SELECT {NOW}, current_setting('search_path'), current_setting('transaction_isolation')"
    )
    # With a snapshot for the whole transaction, another try would not see the rival either.
    for _ in range(RACE_TRIES if isolation == "read committed" else 1):
        try:
            return await _in_savepoint(PostgresTx(connection, wall, clock), home, path, operation)
        except asyncpg.UniqueViolationError, asyncpg.SerializationError:
            continue
    raise StoreError(
        "another transaction has stored the same key or unique call since yours began: "
        "roll yours back and retry it"
    )


async def _in_savepoint[T](
    tx: PostgresTx, home: migration.Home, own_path: str, operation: Operation[T]
) -> T:
    await tx.execute("SAVEPOINT asyncjobs")
    try:
        await tx.execute(_SET_PATH, home.schema)
        if (await migration.read_meta(tx)).get("identity") != home.identity:
            raise InvalidState(f"connection= is to another database than {home.name}")
        result = await operation(tx)
        await tx.execute(_SET_PATH, own_path)
    except BaseException:
        await tx.execute("ROLLBACK TO asyncjobs; RELEASE asyncjobs")
        raise
    await tx.execute(f"NOTIFY {CHANNEL}, '{tx.news.hints | CHANGES}'; RELEASE asyncjobs")
    return result
