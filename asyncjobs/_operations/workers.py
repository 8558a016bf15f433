"""The list of workers, and rescuing the jobs of those that have died."""

from collections.abc import Collection

import msgspec

from .._queries.workers import Profile, roll_call
from .._rules.attempts import Report
from .._stores.base import Store, Tx
from .._stores.sql import among
from . import permits
from .exchange import settle


async def register(worker: int, profile: Profile, holds_lock: bool, tx: Tx) -> None:
    await tx.execute(
        "INSERT INTO asyncjobs_workers (id, profile, beat, holds_lock) VALUES ($1, $2, $3, $4)"
        " ON CONFLICT (id) DO UPDATE SET profile = excluded.profile",
        worker,
        msgspec.json.encode(profile).decode(),
        tx.wall,
        int(holds_lock),
    )


async def deregister(workers: list[int], tx: Tx) -> None:
    await tx.execute(f"DELETE FROM asyncjobs_workers WHERE id {among(1)}", workers)
    await permits.release_left_with(tx, "worker", workers)


async def stalled(
    store: Store, suspects: Collection[int] | None, tx: Tx
) -> tuple[dict[int, float], list[tuple[str, Report]]]:
    """The suspects, or any workers, that look dead, as `Store.absent` gives them.

    With them come the reports that they could not make, each with its job's name, oldest first.
    """
    _, absent = await roll_call(store, None, tx)
    dead = {id: wait for id, wait in absent.items() if suspects is None or id in suspects}
    rows = await tx.rows(
        "SELECT worker, started_at, name, id, coalesce(root, id), claim_id FROM asyncjobs_nodes"
        " WHERE id IN (SELECT id FROM asyncjobs_nodes"
        f" WHERE worker IS NOT NULL AND worker {among(1)})",
        list(dead),
    )
    reports: list[tuple[str, Report]] = []
    before = None
    for worker, started_at, name, id, root, claim_id in sorted(map(tuple, rows)):
        if before is not None and before[0] == worker:
            reports[-1][1].was_newest = False
        is_newer = (worker, started_at) != before
        reports.append((name, Report(id, root, claim_id, "crashed", was_newest=is_newer)))
        before = worker, started_at
    return dead, reports


async def rescue(reports: list[Report], tx: Tx) -> int:
    rescued = await settle(reports, tx)
    tx.news.marked.update(report.root for report in reports)  # in case it was only frozen
    return rescued
