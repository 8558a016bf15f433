"""Finding results. Only jobs store one: a container's is its last step's, or all its members'."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any, TypeAlias

import msgspec

from .._base.errors import InvalidState
from .._base.snapshot import Failure, Snapshot, Status
from .._rules.marks import cancel_mode
from .._rules.node import BLEMISHED, HIDDEN, Node, Ref
from .._rules.views import cancellation, status_of
from .._stores.base import Tx
from .loading import Loader
from .nodes import SMALL_RESULT, decode_spec, decode_state
from .snapshots import snapshots, standing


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

_SELECT = f"SELECT id, name, {SMALL_RESULT}, status, kind, state, spec FROM asyncjobs_nodes n"
_MEMBERS = f"{_SELECT} WHERE parent = $1 AND position >= $2 ORDER BY position LIMIT $3"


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


async def member_results(batch: int, start: int, count: int, tx: Tx) -> list[Stored]:
    """The results of some members of a batch that has completed, in order."""
    return await _results_or_failures(tx, await tx.rows(_MEMBERS, batch, start, count))


async def ready_results(
    ref: Ref, start: int, count: int, in_callback: bool, tx: Tx
) -> tuple[list[Stored], Status]:
    """Members' results in order, up to the first that has none yet, and the plan's status."""
    tree = Loader(tx)
    plan = await tree.get(ref)
    if plan.kind in ("job", "flow"):
        raise InvalidState(
            f"a {plan.kind} has one result: await the handle, or go on to its members()"
        )
    rows = await tx.rows(_MEMBERS, plan.id, start, count)
    ended = [row[0] for row in rows if row[3] in ("failed", "cancelled")]
    allowed = {each.id for each in await tree.load(ended) if _is_allowed_failure(plan, each)}
    ready = takewhile(lambda row: row[3] == "completed" or row[0] in allowed, rows)
    return await _results_or_failures(tx, list(ready)), standing(plan, in_callback)


def _is_allowed_failure(plan: Node, member: Node) -> bool:
    if not plan.spec.allow_failures:
        return False
    # One that was cancelled along with its batch is no entry of a result, as there will be none.
    goes_on = plan.state.outcome == "completed" or not (plan.state.outcome or cancel_mode(plan))
    status = status_of(member)
    return status == "failed" or (status == "cancelled" and goes_on)


async def _results_or_failures(tx: Tx, rows: Sequence[Sequence[Any]]) -> list[Stored]:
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
        status = statuses.get((ref.id, ref.token))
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
