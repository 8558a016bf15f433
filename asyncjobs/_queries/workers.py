"""Which workers there are, and what each can run."""

from collections.abc import Collection
from datetime import datetime

import msgspec

from .._stores.base import Store, Tx
from .._stores.sql import among


class Profile(msgspec.Struct, frozen=True):
    """What a worker tells others about itself."""

    host: str
    pid: int
    started_at: datetime
    concurrency: int
    queues: tuple[str, ...] | None
    jobs: frozenset[str]
    schedules: tuple[str, ...]

    def can_run(self, queue: str, name: str) -> bool:
        return name in self.jobs and (self.queues is None or queue in self.queues)


async def profiles(ids: Collection[int], tx: Tx) -> dict[int, Profile]:
    rows = await tx.rows(f"SELECT id, profile FROM asyncjobs_workers WHERE id {among(1)}", [*ids])
    return {id: msgspec.json.decode(text, type=Profile) for id, text in rows}


async def roll_call(store: Store, me: int | None, tx: Tx) -> tuple[set[int], dict[int, float]]:
    """The workers that are listed, and those but `me` that look dead, as `Store.absent` says.

    The claims count too, since a worker's row may be gone while they are not.
    """
    listed, claiming = await tx.gather(
        ("SELECT id FROM asyncjobs_workers",),
        ("SELECT DISTINCT worker FROM asyncjobs_nodes WHERE worker IS NOT NULL",),
    )
    others = {id for (id,) in (*listed, *claiming)} - {me}
    return {id for (id,) in listed}, await store.absent(tx, others) if others else {}


async def live_profiles(store: Store, tx: Tx) -> dict[int, Profile]:
    listed, absent = await roll_call(store, None, tx)
    return await profiles(listed - absent.keys(), tx)
