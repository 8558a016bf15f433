"""Finding results. Only jobs store one: a container's is its last step's, or all its members'."""

from collections.abc import Collection, Sequence
from typing import Any, TypeAlias

import msgspec

from .._base.snapshot import Failure, Snapshot, Status
from .._rules.node import BLEMISHED, HIDDEN, Ref
from .._rules.views import cancellation, status_of
from .._stores.base import Tx
from .loading import Loader
from .nodes import decode_spec, decode_state, small
from .snapshots import snapshots


class Value(msgspec.Struct, gc=False):
    """What a job returned. `data` is None if it is large, and has to be read by itself."""

    id: int
    job: str
    data: str | None


class Members(msgspec.Struct, gc=False):
    """A batch's result, to be put together from its members'."""

    id: int
    size: int
    as_tuple: bool


Stored: TypeAlias = Value | Members | Failure | None

_SELECT = f"SELECT id, name, {small('result')}, status, kind, state, spec FROM asyncjobs_nodes n"


async def results(tx: Tx, ids: Collection[int]) -> dict[int, Stored]:
    """The results of nodes whose own work has completed."""
    rows = await tx.rows(f"{_SELECT} WHERE id IN $1", list(ids)) if ids else ()
    return dict(zip([row[0] for row in rows], await _follow(tx, rows), strict=True))


async def results_at_hand(tree: Loader, ids: Collection[int]) -> dict[int, Stored]:
    """The same, without reading back what jobs have returned in this very transaction."""
    fresh = [node for id in ids if (node := tree.nodes.get(id)) and node.result]
    found: dict[int, Stored] = {node.id: Value(node.id, node.name, node.result) for node in fresh}
    if len(found) < len(ids):
        found |= await results(tree.tx, [id for id in ids if id not in found])
    return found


async def member_results(
    batch: int, start: int, count: int, tx: Tx, *, final: bool = True
) -> list[Stored]:
    """The results of some members, in order. Unless `final`, only up to the first that has none."""
    rows = await tx.rows(
        f"{_SELECT} WHERE parent = $1 AND position >= $2 ORDER BY position LIMIT $3",
        batch,
        start,
        count,
    )
    completed = [row[3] == "completed" for row in rows]
    if not final and False in completed:
        rows = rows[: completed.index(False)]
    found = iter(await _follow(tx, [row for row in rows if row[3] == "completed"]))
    return [next(found) if row[3] == "completed" else _failure(row) for row in rows]


async def endings(
    waiters: Collection[tuple[Ref, bool]], tx: Tx
) -> dict[tuple[Ref, bool], Stored | Snapshot | Ref]:
    """For each waiter whose wait is over: the result if it wants that and there is one, else the
    snapshot, or the `Ref` itself if the work is gone."""
    rows = await tx.rows(
        "SELECT id, token, status FROM asyncjobs_nodes WHERE id IN $1",
        [ref.id for ref, _ in waiters],
    )
    statuses = {(id, token): status for id, token, status in rows if status != HIDDEN}
    tree = Loader(tx)
    members = {n.id: n for n in await tree.load({r.id for r, _ in waiters if r.id != r.root})}

    answers: dict[tuple[Ref, bool], Any] = {}
    completed, ended = [], []
    for waiter in waiters:
        ref, wants_result = waiter
        status = statuses.get(ref[:2])
        if status is not None and ref.id != ref.root:
            status = status_of(members[ref.id]) if ref.id in members else None
        if status is None:
            answers[waiter] = ref
        elif wants_result and status in ("completed", BLEMISHED):
            completed.append(waiter)
        elif status == BLEMISHED or Status(status).is_final:
            ended.append(waiter)
    found = await results(tx, {ref.id for ref, _ in completed})
    answers |= {waiter: found[waiter[0].id] for waiter in completed}
    if ended:
        nodes = await tree.load([ref.id for ref, _ in ended])
        answers |= zip(ended, await snapshots(tree, nodes), strict=True)
    return answers


async def _follow(tx: Tx, rows: Sequence[Sequence[Any]]) -> list[Stored]:
    found: list[Stored] = []
    elsewhere = {}
    for id, name, data, _, kind, state_text, spec in rows:
        if data:
            found.append(Value(id, name, data))
            continue
        state = decode_state(state_text)
        if kind == "batch":
            found.append(Members(id, state.size, decode_spec(spec).as_tuple))
        elif kind == "job" and not state.continued:
            found.append(Value(id, name, None))
        else:
            if state.source is not None:
                elsewhere[len(found)] = state.source
            found.append(None)
    if elsewhere:
        sources = await results(tx, set(elsewhere.values()))
        for index, source in elsewhere.items():
            found[index] = sources.get(source)
    return found


def _failure(row: Sequence[Any]) -> Failure:
    _, name, _, status, _, state, _ = row
    error = decode_state(state).error
    return error if status == "failed" and error is not None else cancellation(name)
