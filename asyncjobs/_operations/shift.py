"""A worker's one transaction: record outcomes, serve timers and gates, and claim."""

from collections.abc import Collection, Sequence

import msgspec

from .._base.time import SECOND
from .._rules.attempts import Report, apply_report
from .._rules.node import CLAIMED
from .._stores.base import Tx
from .claim import Abilities, Claims, Demand, Verdict, claim, review
from .erase import drop_orphans
from .gates import admit_waiting
from .survey import next_wake, survey
from .timers import wake_due
from .workspace import Workspace

_CONTENDED_PAUSE = 0.005


class Order(msgspec.Struct):
    worker: int
    abilities: Abilities
    reports: list[Report]
    demand: Demand
    review_all: bool


class Shift(msgspec.Struct):
    claims: Claims
    paused: set[str]
    wake_in: float | None
    """Seconds until there is more to do, if nothing else happens."""
    verdicts: dict[int, Verdict] | None = None
    reviewed: Collection[int] | None = None
    """The roots that `verdicts` covers; None for all."""


async def work_shift(order: Order, tx: Tx) -> Shift:
    if order.reports:
        await settle(order.reports, tx)
    found = await survey(tx)
    unhindered = True
    if found.next_timer is not None and found.next_timer <= tx.now:
        unhindered = await wake_due(tx)
        found = await survey(tx)
    if found.next_place is not None and found.next_place <= tx.now:
        unhindered &= await admit_waiting(tx)
        found = await survey(tx)

    verdicts, reviewed = None, None if order.review_all else tx.news.marked
    if order.review_all or reviewed:
        verdicts = await review(tx, order.worker, reviewed)

    # Last, because a transaction that has locked jobs this way must wait for no other lock.
    claims, set_aside = await claim(tx, order.worker, order.abilities, order.demand, found.ready)
    wake_at = tx.now if set_aside else next_wake(found)
    soonest = 0.0 if unhindered else _CONTENDED_PAUSE
    wake_in = None
    if wake_at is not None and (wake_at <= tx.now or tx.time_passes):
        wake_in = max(soonest, (wake_at - tx.now) / SECOND)
    return Shift(claims, found.paused, wake_in, verdicts, reviewed)


async def settle(reports: Sequence[Report], tx: Tx) -> int:
    """Apply reports, and say how many counted: one whose claim was lost does nothing."""
    space = Workspace(tx)
    await space.lock({report.root for report in reports})
    ids = [report.job for report in reports]
    jobs = {node.id: node for node in await space.load(ids)}
    keys = await space.keys_for(
        [plan for r in reports if r.continuation or r.added for plan in r.blueprints()]
    )
    counted = 0
    for report in reports:
        node = jobs.get(report.job)
        if node is not None and node.stage == CLAIMED and node.claim == report.claim:
            apply_report(space, node, report, keys)
            counted += 1
    await space.apply()
    if counted < len(reports):
        await drop_orphans(tx, ids)
    return counted
