"""Recording what attempts came to: by minute for the whole store, and as trends."""

import msgspec

from .._base.time import SECOND
from .._queries.stats import MINUTE
from .._queries.trends import PERIODS, Sample, aggregated
from .._stores.base import Tx
from .._stores.bulk import columns_of
from .._stores.sql import UNLESS_LOCKED, among

_ACTIVITY_MINUTES = 24 * 60
_FOLD_INTERVAL = 5 * SECOND
_MOST_SAMPLES = 1000
_COLUMNS = "slot_length", "slot", "subject", "completed", "failed", "times"


async def record(worker: int, sample: Sample, tx: Tx) -> None:
    failed = sum([count for (_, _, has_failed, _, _), count in sample if has_failed])
    await tx.execute(
        "INSERT INTO asyncjobs_activity VALUES ($1, $2, $3, $4) ON CONFLICT (minute, worker)"
        " DO UPDATE SET completed = asyncjobs_activity.completed + excluded.completed,"
        " failed = asyncjobs_activity.failed + excluded.failed",
        tx.now // MINUTE,
        worker,
        sum([count for _, count in sample]) - failed,
        failed,
    )
    await tx.execute(
        "INSERT INTO asyncjobs_samples (taken_at, sample) VALUES ($1, $2)",
        tx.now,
        msgspec.json.encode(sample).decode(),
    )
    # Whoever locks this row is the only one to fold. A clock may also have been set back.
    if await tx.rows(
        "SELECT value FROM asyncjobs_meta WHERE name = 'trends_folded_at'"
        f" AND abs($1 - value) >= {_FOLD_INTERVAL}{UNLESS_LOCKED}",
        tx.now,
    ):
        await _fold(tx)


async def prune(tx: Tx) -> None:
    await tx.execute(
        "DELETE FROM asyncjobs_activity WHERE minute < $1", tx.now // MINUTE - _ACTIVITY_MINUTES
    )
    for period in PERIODS.values():
        await tx.execute(
            "DELETE FROM asyncjobs_trends WHERE slot_length = $1 AND slot < $2",
            period.slot_length,
            period.slots_at(tx.now)[0],
        )


async def _fold(tx: Tx) -> None:
    await tx.execute("UPDATE asyncjobs_meta SET value = $1 WHERE name = 'trends_folded_at'", tx.now)
    samples = await tx.rows(
        f"SELECT id, taken_at, sample FROM asyncjobs_samples ORDER BY id LIMIT {_MOST_SAMPLES}"
    )
    await tx.execute(f"DELETE FROM asyncjobs_samples WHERE id {among(1)}", [s[0] for s in samples])
    for length, _ in PERIODS.values():
        found = aggregated([sample[1:] for sample in samples], length)
        source = (
            "FROM asyncjobs_trends"
            f" WHERE slot_length = $1 AND slot {among(2)} AND subject {among(3)}"
        )
        touched = length, list({slot for slot, _ in found}), list({name for _, name in found})
        sql = f"SELECT slot, subject, completed, failed, times {source}"
        for slot, subject, completed, failed, times in await tx.rows(sql, *touched):
            each = found[slot, subject]
            each.completed += completed
            each.failed += failed
            each.add_times(times)
        await tx.execute(f"DELETE {source}", *touched)
        rows = [(length, *at, a.completed, a.failed, a.stored_times()) for at, a in found.items()]
        await tx.insert("asyncjobs_trends", columns_of(_COLUMNS, rows))
