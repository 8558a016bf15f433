"""A worker's one transaction: it hands in reports, serves timers and gates, and claims."""

from collections.abc import Collection, Sequence

import msgspec

from .._base.time import SECOND
from .._queries.loading import by_ids, by_ranges
from .._queries.survey import SHORT_SURVEY, SURVEY, read_survey, survey
from .._rules.attempts import Report, apply_report
from .._rules.node import CLAIMED
from .._stores.base import Query, Rows, Tx
from .._stores.sql import FOR_UPDATE, ROOTS_FIRST_FOR_UPDATE
from . import permits
from .admission import admit_waiting, take_permits_back
from .claim import Claims, ClaimStatus, add_what_jobs_need, claim, review
from .demand import Claimant, Demand
from .erase import drop_orphans
from .member_keys import without_known_members
from .signals import sort_posted
from .timers import wake_due
from .workspace import Workspace

_CONTENDED_PAUSE = 0.005
_FEW_REPORTS = 100  # for more, packing the rows into one answer costs more than the trips it saves


class Offer(msgspec.Struct):
    """The worker's side of an exchange."""

    claimant: Claimant
    demand: Demand
    reports: list[Report] = []
    review_all: bool = False
    serves_timers: bool = True


class Reply(msgspec.Struct):
    claims: Claims
    paused: set[str]
    wake_in: float | None
    """Seconds until there is more to do, if nothing else happens."""
    statuses: dict[int, ClaimStatus] | None
    reviewed: Collection[int] | None
    """The roots that `statuses` covers; None for all."""
    last_snooze: int | None = None


def first_queries(offer: Offer) -> list[Query]:
    """What `exchange` gathers before all else."""
    if len(offer.reports) > _FEW_REPORTS:
        return []
    return [_survey_for(offer), *(_what_follows_from(offer.reports) if offer.reports else ())]


async def exchange(offer: Offer, tx: Tx) -> Reply:
    claimant, space = offer.claimant, Workspace(tx)
    _, [rows] = await _apply_reports(space, offer.reports, _survey_for(offer))
    found, unhindered = read_survey(rows, tx.now), True

    async def go_on() -> Workspace:
        """Save what has been done, for a step that must see it in the store."""
        nonlocal found
        if not (space.changed or space.nodes or space.joined or space.reminders):
            return space
        await space.save()
        found = await survey(tx)
        return Workspace(tx)

    if offer.serves_timers:
        if found.has_post:
            unhindered &= await sort_posted(space := await go_on())
            space = await go_on()
        if _is_due(found.next_timer, tx):
            unhindered &= await wake_due(space := await go_on())
            space = await go_on()
        if unserved := claimant.unserved(found):
            unhindered &= await take_permits_back(space := await go_on(), unserved)
        if space.has_gate_news or _is_due(found.next_permit, tx):
            await space.save()
            is_done, found = await admit_waiting(space := Workspace(tx), claimant)
            unhindered &= is_done
    statuses, reviewed = None, None if offer.review_all else tx.news.marked
    if offer.review_all or reviewed or space.marked:
        space = await go_on()
        statuses = await review(tx, claimant.id, reviewed)

    claims = await claim(space, claimant, offer.demand, found)
    await space.save()
    await add_what_jobs_need(space, claims)

    at_once = space.has_gate_news or found.has_post
    times = [found.next_wake, space.next_due, tx.now if at_once else None]
    times += [time for _, time in space.reminders]
    wake_at, wake_in = min((time for time in times if time is not None), default=None), None
    if wake_at is not None and (wake_at <= tx.now or tx.time_passes):
        wake_in = max(0.0 if unhindered else _CONTENDED_PAUSE, (wake_at - tx.now) / SECOND)
    return Reply(claims, found.paused, wake_in, statuses, reviewed, found.last_snooze)


async def settle(reports: Sequence[Report], tx: Tx) -> int:
    """Apply reports, and say how many counted: one whose claim was lost does nothing."""
    space = Workspace(tx)
    counted, _ = await _apply_reports(space, reports)
    await space.save()
    return counted


async def hand_in(worker: int, reports: Sequence[Report], kept: Collection[int], tx: Tx) -> None:
    """A worker's last word: its outcomes, and every other claim but `kept` given back.

    It may hold claims that it never heard of, made by an exchange whose answer it did not get.
    """
    rows = await tx.rows(
        "SELECT id, coalesce(root, id), claim_id FROM asyncjobs_nodes"
        " WHERE worker IS NOT NULL AND worker = $1",
        worker,
    )
    rest = [Report(id, root, claim, "unstarted") for id, root, claim in rows if id not in kept]
    await settle([*reports, *rest], tx)


async def _apply_reports(
    space: Workspace, reports: Sequence[Report], *also: Query
) -> tuple[int, Sequence[Rows]]:
    """Returns how many counted, and the answers to queries that went along with the loading."""
    tx = space.tx
    if not reports:
        return 0, await tx.gather(*also)
    ids = [report.job for report in reports]
    queries = [*also, *_what_follows_from(reports)]
    if len(reports) > _FEW_REPORTS:
        answers: Sequence[Rows] = [await tx.rows(*query) for query in queries]
    else:
        answers = await tx.gather(*queries)
    for rows in answers[len(also) :]:
        space.adopt(rows)
    jobs = {node.id: node for node in await space.with_ancestors(list(space.nodes.values()))}
    counting = [r for r in reports if (n := jobs.get(r.job)) and n.claim_id == r.claim_id]
    plans = [plan for report in counting if report.has_plans for plan in report.blueprints()]
    if plans and any(report.added for report in counting):
        counting = await without_known_members(space, counting)
        plans = [plan for report in counting for plan in report.blueprints()]
    new_ids = await space.ids_for(plans) if plans else iter(())
    counted = 0
    for report in counting:
        if (node := jobs[report.job]).stage == CLAIMED:
            if report.what != "completed" and report.node is not None:
                node.args = report.node.args  # it may be claimed again at once
            apply_report(space, node, report, new_ids)
            counted += 1
    await space.run()
    if len(counting) < len(reports):
        await drop_orphans(tx, ids)
        stopped = [report.job for report in reports if report.what != "running"]
        await permits.release_left_with(tx, "node", stopped)
    return counted, answers[: len(also)]


def _what_follows_from(reports: Sequence[Report]) -> list[Query]:
    """The jobs, the plans around them and the steps after them, to load in one go."""
    ids, steps = {report.root for report in reports}, []
    for report in reports:
        node = report.node
        ids.add(report.job)
        while node is not None and (up := node.up) is not None:
            ids.add(up.id)
            if node is report.node and (position := up.state.next_member(node)) is not None:
                steps.append((up.id, position, position))
            node = up
    queries = [by_ids(list(ids), ROOTS_FIRST_FOR_UPDATE)]
    return [*queries, by_ranges(steps, FOR_UPDATE)] if steps else queries


def _survey_for(offer: Offer) -> Query:
    return SURVEY if offer.demand.total > 0 else SHORT_SURVEY


def _is_due(time: int | None, tx: Tx) -> bool:
    return time is not None and time <= tx.now
