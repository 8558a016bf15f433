"""A plan's history: what its rows show now, and what was set aside when they changed.

It comes from several sources, each of which an index gives in order, a page at a time.
"""

from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any, Final, NamedTuple

import msgspec

from .._base.snapshot import HistoryEntry, Status
from .._base.time import optional_datetime, to_datetime
from .._rules.ids import Ref
from .._rules.node import DORMANT, ENDED, Node
from .._rules.rewind import latest_run
from .._rules.tree import Past
from .._rules.views import exit_status_of, status_of
from .._stores.base import Operation, Tx
from .loading import Loader
from .secrets import masked_errors

Read = Callable[[Operation[Any]], Awaitable[Any]]

_PAGE = 250
_STILL_OPEN = 2**62
_STEERED: Final = ("restart", "stop")
_decode_past = msgspec.json.Decoder(Past).decode


class _Item(NamedTuple):
    order: tuple[int, ...]
    entry: HistoryEntry
    subject: Node
    returned_plan: tuple[Ref, int] | None
    """If it is about a container that a job returned: that, and its run."""


_Page = tuple[list[_Item], Any]
"""Items, and where the next page starts: None after the last."""


async def history(
    ref: Ref, read: Read, *, under_way: bool = True, to_show: bool = False
) -> AsyncIterator[HistoryEntry]:
    """Finding the members that are `under_way` takes a look at all of them.

    What is `to_show` to operators has the stops too, and masked errors.
    """
    pages = [_own, _ended, _set_aside, *[_under_way] * under_way]
    sources = [_items(ref, read, page, to_show) for page in pages]
    heads = {source: item for source in sources if (item := await anext(source, None))}
    while heads:
        source = min(heads, key=lambda each: heads[each].order)
        _, entry, _, returned_plan = heads.pop(source)
        if returned_plan is not None:  # what it did is what its job did
            async for inner in history(
                returned_plan[0], read, under_way=under_way, to_show=to_show
            ):
                if inner.kind != "restart" and inner.run == returned_plan[1] + 1:
                    yield replace(inner, run=entry.run)
        if to_show or entry.kind != "stop":
            yield entry
        if item := await anext(source, None):
            heads[source] = item


async def _items(
    ref: Ref, read: Read, page_of: Callable[[Loader, Node, Any], Awaitable[_Page]], mask: bool
) -> AsyncIterator[_Item]:
    async def look(start: Any, tx: Tx) -> _Page:
        tree = Loader(tx)
        items, following = await page_of(tree, await tree.get(ref), start)
        if mask:
            errors = iter(await masked_errors(tree, [(i.subject, i.entry.error) for i in items]))
            items = [i._replace(entry=replace(i.entry, error=next(errors))) for i in items]
        return items, following

    start = 0
    while start is not None:
        items, start = await read(partial(look, start))
        for item in sorted(items, key=lambda item: item.order):
            yield item


async def _own(tree: Loader, plan: Node, _: int) -> _Page:
    """Its restarts, its own attempts, and its callbacks as they stand."""
    stored = await tree.tx.rows("SELECT record FROM asyncjobs_history WHERE node = $1", plan.id)
    own = [_decode_past(text) for (text,) in stored] + [_present(plan)] * (plan.stage != DORMANT)
    items = [_item(plan, plan, p) for p in own if p.kind in _STEERED or plan.kind == "job"]
    callbacks = await tree.select(f"parent = $1 AND position < 0 AND stage <> {DORMANT}", plan.id)
    return items + [_item(plan, each, _present(each)) for each in callbacks], None


async def _ended(tree: Loader, plan: Node, after: int) -> _Page:
    page = await tree.select(
        "parent = $1 AND end_order > $2 ORDER BY end_order LIMIT $3", plan.id, after, _PAGE
    )
    following = page[-1].end_order if len(page) == _PAGE else None
    return [_item(plan, each, _present(each)) for each in page], following


async def _under_way(tree: Loader, plan: Node, start: int) -> _Page:
    if plan.stage == ENDED:
        return [], None
    page = await tree.select(
        f"parent = $1 AND position >= $2 AND position < $3 AND stage NOT IN ({DORMANT}, {ENDED})",
        plan.id,
        start,
        end := start + 2 * _PAGE,
    )
    following = end if end < plan.state.size else None
    return [_item(plan, each, _present(each)) for each in page], following


async def _set_aside(tree: Loader, plan: Node, after: Any) -> _Page:
    rows = await tree.tx.rows(
        "SELECT parent_run, finished_at, id, node, record FROM asyncjobs_history WHERE parent = $1"
        " AND (parent_run, finished_at, id) > ($2, $3, $4)"
        " ORDER BY parent, parent_run, finished_at, id LIMIT $5",
        plan.id,
        *(after or (0, 0, 0)),
        _PAGE,
    )
    members = {each.id: each for each in await tree.load({row[3] for row in rows})}
    found = [(members[row[3]], _decode_past(row[4])) for row in rows if row[3] in members]
    items = [_item(plan, member, past) for member, past in found if past.kind != "restart"]
    return items, tuple(rows[-1][:3]) if len(rows) == _PAGE else None


def _present(node: Node) -> Past:
    if node.stage == ENDED:
        return latest_run(node)
    run = node.state.run
    attempt = node.state.attempt(node)
    past = Past(
        "run", status_of(node), _STILL_OPEN, node.started_at, run.number, run.parents, attempt
    )
    past.ready_at = node.state.run_at or node.created_at
    return past


def _item(plan: Node, subject: Node, past: Past) -> _Item:
    is_own, is_steering = subject is plan, past.kind in _STEERED
    is_latest = past.kind == "run" and past.run == subject.state.run.number
    is_abandoned = is_latest and not is_own and plan.state.is_abandoned(subject)
    name = plan.name if is_own else subject.state.step or subject.name
    run = past.run if is_own else past.parent_run
    exit_status = exit_status_of(subject, past.status, past.exit_status)
    entry = HistoryEntry(
        kind=(
            past.kind if past.kind in _STEERED
            else "attempt" if is_own or past.kind == "attempt"
            else "callback" if subject.position < 0
            else "step"
        ),
        name=past.kind if is_steering else name,
        status=Status("abandoned" if is_abandoned else past.status),
        run=run + 1,
        attempt=past.attempt,
        exit_status=None if is_steering else exit_status,
        error=past.error,
        note=past.note,
        started_at=optional_datetime(past.finished_at if is_steering else past.started_at),
        finished_at=None if past.finished_at == _STILL_OPEN else to_datetime(past.finished_at),
        ready_at=optional_datetime(past.ready_at),
        worker=past.worker,
    )  # fmt: skip
    place = subject.position if subject.position >= 0 else _STILL_OPEN - subject.position
    opens_run = is_steering and past.status != "stopped"
    order = run, not opens_run, past.finished_at, past.run, place, past.attempt
    is_returned = plan.kind == "job" and subject.position >= 0
    returned_plan = (subject.ref, past.run) if is_returned and subject.kind != "job" else None
    return _Item(order, entry, subject, returned_plan)
