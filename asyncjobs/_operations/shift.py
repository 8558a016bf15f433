"""A worker's one transaction: record outcomes, serve timers and gates, and claim."""

from collections.abc import Collection, Sequence

import msgspec

from .._base.time import SECOND
from .._rules.attempts import Report, apply_report
from .._rules.node import CLAIMED
from .._stores.base import Tx
from .alike import complete_alike
from .claim import Claims, Taker, Verdict, claim, claim_successors, look_above, review
from .erase import drop_orphans
from .gates import admit_waiting
from .survey import next_wake, survey
from .timers import wake_due
from .workspace import Workspace

_CONTENDED_PAUSE = 0.005


class Order(msgspec.Struct):
    taker: Taker
    reports: list[Report]
    review_all: bool
    serves_timers: bool = True


class Shift(msgspec.Struct):
    claims: Claims
    paused: set[str]
    wake_in: float | None
    """Seconds until there is more to do, if nothing else happens."""
    verdicts: dict[int, Verdict] | None = None
    reviewed: Collection[int] | None = None
    """The roots that `verdicts` covers; None for all."""


async def work_shift(order: Order, tx: Tx) -> Shift:
    claims, found = None, None
    if reports := await complete_alike(order.reports, tx):
        space, counted = await _apply_reports(reports, tx)
        if not (order.review_all or tx.news.marked or space.marked) and space.has_members:
            found = await survey(tx)
            if not _is_due(next_wake(found), tx):
                claims = claim_successors(space, order.taker, found)
        await _save_reports(space, reports, counted)
        if claims is not None:
            await look_above(space, claims)
    if found is None or tx.news.timers or tx.news.ready:
        found = await survey(tx)

    unhindered, set_aside = True, False
    verdicts, reviewed = None, None if order.review_all else tx.news.marked
    if claims is None:
        if order.serves_timers and _is_due(found.next_timer, tx):
            unhindered = await wake_due(tx)
            found = await survey(tx)
        if order.serves_timers and _is_due(found.next_place, tx):
            unhindered &= await admit_waiting(tx)
            found = await survey(tx)
        if order.review_all or reviewed:
            verdicts = await review(tx, order.taker.worker, reviewed)
        # Last, because a transaction that has locked jobs this way must wait for no other lock.
        claims, set_aside = await claim(tx, order.taker, found.ready)

    wake_at, wake_in = tx.now if set_aside else next_wake(found), None
    if wake_at is not None and (wake_at <= tx.now or tx.time_passes):
        wake_in = max(0.0 if unhindered else _CONTENDED_PAUSE, (wake_at - tx.now) / SECOND)
    return Shift(claims, found.paused, wake_in, verdicts, reviewed)


async def settle(reports: Sequence[Report], tx: Tx) -> int:
    """Apply reports, and say how many counted: one whose claim was lost does nothing."""
    space, counted = await _apply_reports(reports, tx)
    await _save_reports(space, reports, counted)
    return counted


async def hand_in(worker: int, reports: Sequence[Report], kept: Collection[int], tx: Tx) -> None:
    """A worker's last word: its outcomes, and every other claim but `kept` given back.

    It may hold claims that it never heard of, made by a shift whose answer it did not get.
    """
    rows = await tx.rows(
        "SELECT id, coalesce(root, id), claim FROM asyncjobs_nodes"
        " WHERE worker IS NOT NULL AND worker = $1",
        worker,
    )
    rest = [Report(id, root, claim, "unstarted") for id, root, claim in rows if id not in kept]
    if reports or rest:
        await settle([*reports, *rest], tx)


async def _apply_reports(reports: Sequence[Report], tx: Tx) -> tuple[Workspace, int]:
    space = Workspace(tx)
    ids = [report.job for report in reports]
    await space.lock({*ids, *[report.root for report in reports]})
    jobs = {node.id: node for node in await space.load(ids)}
    plans = [plan for r in reports if r.continuation or r.added for plan in r.blueprints()]
    keys = await space.keys_for(plans) if plans else iter(())
    counted = 0
    for report in reports:
        node = jobs.get(report.job)
        if node is not None and node.stage == CLAIMED and node.claim == report.claim:
            apply_report(space, node, report, keys)
            counted += 1
    await space.run()
    return space, counted


async def _save_reports(space: Workspace, reports: Sequence[Report], counted: int) -> None:
    await space.save()
    if counted < len(reports):
        await drop_orphans(space.tx, [report.job for report in reports])


def _is_due(time: int | None, tx: Tx) -> bool:
    return time is not None and time <= tx.now
