"""The list of workers, and rescuing the jobs of those that have died."""

from datetime import datetime

import msgspec

from .._base.time import SECOND
from .._rules.attempts import Report
from .._rules.tree import CHUNK
from .._stores.base import Store, Tx
from .shift import settle

MINUTE = 60 * SECOND
ACTIVITY_MINUTES = 24 * 60


class Profile(msgspec.Struct, frozen=True):
    """What a worker tells others about itself."""

    host: str
    pid: int
    started_at: datetime
    concurrency: int
    queues: tuple[str, ...] | None
    jobs: tuple[str, ...]
    schedules: tuple[str, ...]


async def register(worker: int, profile: Profile, holds_lock: bool, tx: Tx) -> None:
    await tx.execute(
        "INSERT INTO asyncjobs_workers VALUES ($1, $2, $3, $4)"
        " ON CONFLICT (id) DO UPDATE SET profile = excluded.profile",
        worker,
        msgspec.json.encode(profile).decode(),
        tx.wall,
        int(holds_lock),
    )


async def deregister(worker: int, tx: Tx) -> None:
    await tx.execute("DELETE FROM asyncjobs_workers WHERE id = $1", worker)


async def roll_call(store: Store, me: int | None, tx: Tx) -> tuple[bool, dict[int, float]]:
    """Whether `me` is listed, and the other workers that look dead, as `Store.absent` gives them.

    The claims count too, since a worker's row may be gone while they are not.
    """
    listed = {id for (id,) in await tx.rows("SELECT id FROM asyncjobs_workers")}
    claiming = await tx.rows("SELECT DISTINCT worker FROM asyncjobs_nodes WHERE worker IS NOT NULL")
    others = (listed | {id for (id,) in claiming}) - {me}
    return me in listed, await store.absent(tx, others) if others else {}


async def claims_of(store: Store, worker: int, tx: Tx) -> list[Report] | None:
    """Some of a dead worker's claims, as the reports that it could not make.

    None if it has come back to life, and so may be claiming more.
    """
    if not await store.absent(tx, [worker]):
        return None
    rows = await tx.rows(
        "SELECT id, coalesce(root, id), claim FROM asyncjobs_nodes WHERE id IN"
        " (SELECT id FROM asyncjobs_nodes WHERE worker IS NOT NULL AND worker = $1 LIMIT $2)",
        worker,
        CHUNK,
    )
    return [Report(id, root, claim, "crashed") for id, root, claim in rows]


async def rescue(reports: list[Report], tx: Tx) -> int:
    rescued = await settle(reports, tx)
    tx.news.marked.update(report.root for report in reports)  # in case it was only frozen
    return rescued


async def record_activity(worker: int, completed: int, failed: int, tx: Tx) -> None:
    await tx.execute(
        "INSERT INTO asyncjobs_activity VALUES ($1, $2, $3, $4) ON CONFLICT (minute, worker)"
        " DO UPDATE SET completed = asyncjobs_activity.completed + excluded.completed,"
        " failed = asyncjobs_activity.failed + excluded.failed",
        tx.now // MINUTE,
        worker,
        completed,
        failed,
    )


async def prune_activity(tx: Tx) -> None:
    await tx.execute(
        "DELETE FROM asyncjobs_activity WHERE minute < $1", tx.now // MINUTE - ACTIVITY_MINUTES
    )
