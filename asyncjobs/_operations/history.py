"""A plan's history: what its rows show now, and what was set aside when they changed."""

from dataclasses import replace

import msgspec

from .._base.snapshot import HistoryEntry, Status
from .._base.time import optional_datetime, to_datetime
from .._rules.node import CLAIMED, DORMANT, ENDED, Node, Ref
from .._rules.rewind import run_record
from .._rules.tree import Record
from .._rules.views import exit_status_of, status_of
from .._stores.base import Tx
from .loading import Loader

_decode_record = msgspec.json.Decoder(Record).decode

_STILL_OPEN = 2**62


async def history(ref: Ref, tx: Tx) -> list[HistoryEntry]:
    tree = Loader(tx)
    node = await tree.get(ref)
    return await _history(tree, node)


async def _history(tree: Loader, node: Node) -> list[HistoryEntry]:
    has_past = "EXISTS (SELECT 1 FROM asyncjobs_history h WHERE h.node = n.id)"
    children = await tree.select(f"parent = $1 AND (stage <> {DORMANT} OR {has_past})", node.id)
    subjects = {each.id: each for each in (node, *children)}
    stored = await tree.tx.rows(
        "SELECT node, record FROM asyncjobs_history WHERE node IN $1", list(subjects)
    )
    records = [(subjects[id], _decode_record(text)) for id, text in stored]
    records += [(each, _current(each)) for each in subjects.values() if each.stage != DORMANT]

    def is_shown(subject: Node, record: Record) -> bool:
        if record.kind == "restart":
            return subject is node
        return subject is not node or node.kind == "job"

    def order(pair: tuple[Node, Record]) -> tuple[int, ...]:
        subject, record = pair
        place = subject.position if subject.position >= 0 else _STILL_OPEN - subject.position
        run = record.run if subject is node else record.parent_run
        opens_run = record.kind == "restart" and record.status != "stopped"
        return run, not opens_run, record.finished_at, record.run, place, record.attempt

    shown = sorted((pair for pair in records if is_shown(*pair)), key=order)
    # What a returned plan did is what its job did.
    returned = [c for c in children if node.kind == "job" and c.kind != "job" and c.position >= 0]
    inner = {plan.id: await _history(tree, plan) for plan in returned}
    entries = []
    for subject, record in shown:
        entry = _entry(node, subject, record)
        entries += [
            replace(each, run=entry.run)
            for each in inner.get(subject.id, ())
            if each.kind != "restart" and each.run == record.run + 1
        ]
        entries.append(entry)
    return entries


def _current(node: Node) -> Record:
    if node.stage == ENDED:
        return run_record(node)
    state = node.state
    return Record(
        "run",
        status_of(node),
        _STILL_OPEN,
        node.started_at,
        run=state.run,
        parent_run=state.parent_run,
        attempt=state.attempts + (node.stage == CLAIMED),
    )


def _entry(owner: Node, subject: Node, record: Record) -> HistoryEntry:
    flow = owner.state.flow
    is_last = record.kind == "run" and record.run == subject.state.run
    is_abandoned = flow is not None and is_last and subject.position in flow.abandoned
    is_restart = record.kind == "restart"
    if is_restart:
        name = "restart"
    else:
        name = subject.name if subject is owner else subject.state.step or subject.name
    return HistoryEntry(
        kind=(
            "restart" if is_restart
            else "attempt" if subject is owner or record.kind == "attempt"
            else "callback" if subject.position < 0
            else "step"
        ),
        name=name,
        status=Status("abandoned" if is_abandoned and subject is not owner else record.status),
        run=1 + (record.run if subject is owner else record.parent_run),
        attempt=record.attempt,
        exit_status=(
            None if is_restart else exit_status_of(record.status, record.exit_status, subject.kind)
        ),
        error=record.error,
        note=record.note,
        started_at=optional_datetime(record.finished_at if is_restart else record.started_at),
        finished_at=None if record.finished_at == _STILL_OPEN else to_datetime(record.finished_at),
    )  # fmt: skip
