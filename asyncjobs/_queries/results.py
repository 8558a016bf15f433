"""Finding results. Only jobs store one: a container's is its last step's, or all its members'."""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

import msgspec

from .._base.errors import InvalidState
from .._base.snapshot import Failure, Snapshot, Status
from .._rules.cancel import cancel_mode
from .._rules.ids import Ref
from .._rules.node import HIDDEN, WITH_ALLOWED_FAILURES, Node
from .._rules.views import cancellation, status_of
from .._stores.base import Rows, Tx
from .._stores.sql import among, exists, json_text
from .loading import Loader
from .rows import SMALL_RESULT
from .snapshots import snapshots, standing


class Value(msgspec.Struct, gc=False):
    """What a job returned. `data` is None if it is large, and has to be read by itself."""

    id: int
    token: int
    job: str
    """Or, for a signal's value, the name of its type."""
    data: str | None


class Members(msgspec.Struct, gc=False):
    """A batch's result, to be put together from its members'."""

    id: int
    token: int
    size: int
    as_tuple: bool


type Result = Value | Members | Failure | None
type Waiter = tuple[Ref, bool]
"""What is waited for, and whether its result is wanted."""

_SENDER = f"CASE WHEN kind = 'wait' THEN {json_text('spec', 'value_type')} ELSE name END"
_SELECT = f"SELECT id, token, {_SENDER}, {SMALL_RESULT}, status FROM asyncjobs_nodes n"
_BY_IDS = f"{_SELECT} WHERE id {among(1)}"
_MEMBERS = (
    f"{_SELECT} WHERE parent = $1 AND position >= $3"
    f" AND {exists('asyncjobs_nodes WHERE id = $1 AND token = $2')} ORDER BY position LIMIT $4"
)
_STATUS = 4


async def results(tree: Loader, ids: Collection[int]) -> dict[int, Result]:
    """The results of nodes whose own work has completed. One at hand is not read back."""
    found: dict[int, Result] = {}
    for id in ids:
        if (node := tree.nodes.get(id)) and node.result:
            found[id] = Value(id, node.token, node.spec.value_type or node.name, node.result)
    if len(found) < len(ids):
        rows = await tree.tx.rows(_BY_IDS, [id for id in ids if id not in found])
        found |= await _follow(tree, rows)
    return found


async def member_results(batch: Members, start: int, count: int, tx: Tx) -> list[Result]:
    """The results of some members of a batch that has completed, in order."""
    rows = await tx.rows(_MEMBERS, batch.id, batch.token, start, count)
    return await _results_or_failures(Loader(tx), rows)


async def ready_results(
    ref: Ref, start: int, count: int, in_callback: bool, tx: Tx
) -> tuple[list[Result], Status]:
    """Members' results in order, up to the first that has none yet, and the plan's status."""
    tree = Loader(tx)
    plan = await tree.get(ref)
    if plan.state.makes_members:
        raise InvalidState(
            f"a {plan.kind} has one result: await the handle, or go on to its members()"
        )
    rows = await tx.rows(_MEMBERS, plan.id, plan.token, start, count)
    ended = [row[0] for row in rows if row[_STATUS] in ("failed", "cancelled")]
    allowed = {each.id for each in await tree.load(ended) if _is_allowed_failure(plan, each)}
    ready = takewhile(lambda row: row[_STATUS] == "completed" or row[0] in allowed, rows)
    return await _results_or_failures(tree, list(ready)), standing(plan, in_callback)


async def endings(waiters: Collection[Waiter], tx: Tx) -> dict[Waiter, Result | Snapshot | Ref]:
    """For each waiter whose wait is over: the result if it wants that and there is one, else the
    snapshot, or the `Ref` itself if the work is gone."""
    rows = await tx.rows(_BY_IDS, [ref.id for ref, _ in waiters])
    by_ref = {(row[0], row[1]): row for row in rows if row[_STATUS] != HIDDEN}
    answers: dict[Waiter, Any] = {}
    tree: Loader = Loader(tx)
    members = {n.id: n for n in await tree.load({r.id for r, _ in waiters if r.id != r.root})}
    completed, ended = {}, []
    for waiter in waiters:
        ref, wants_result = waiter
        row = by_ref.get((ref.id, ref.token))
        if row is None or (ref.id != ref.root and ref.id not in members):
            answers[waiter] = ref
            continue
        status = row[_STATUS] if ref.id == ref.root else status_of(members[ref.id])
        if wants_result and status in ("completed", WITH_ALLOWED_FAILURES):
            completed[waiter] = row
        elif status == WITH_ALLOWED_FAILURES or Status(status).is_final:
            ended.append(waiter)
    found = await _follow(tree, list(completed.values()))
    answers |= {waiter: found[waiter[0].id] for waiter in completed}
    if ended:
        nodes = await tree.load([ref.id for ref, _ in ended])
        answers |= zip(ended, await snapshots(tree, nodes), strict=True)
    return answers


def _is_allowed_failure(plan: Node, member: Node) -> bool:
    if plan.state.fails_with_member(plan):
        return False
    # One that was cancelled along with its batch is no entry of a result, as there will be none.
    goes_on = plan.state.outcome == "completed" or not (plan.state.outcome or cancel_mode(plan))
    status = status_of(member)
    return status == "failed" or (status == "cancelled" and goes_on)


async def _results_or_failures(tree: Loader, rows: Sequence[Sequence[Any]]) -> list[Result]:
    found = await _follow(tree, [row for row in rows if row[_STATUS] == "completed"])
    await tree.fetch([row[0] for row in rows if row[_STATUS] == "failed"])
    for id, _, name, _, status in rows:
        if status != "completed":
            error = tree.nodes[id].state.error if status == "failed" else None
            found[id] = cancellation(name) if error is None else error
    return [found[row[0]] for row in rows]


async def _follow(tree: Loader, rows: Rows) -> dict[int, Result]:
    """From rows of `_SELECT` to their results, which may be in other rows."""
    found: dict[int, Result] = {row[0]: Value(*row[:_STATUS]) for row in rows}
    await tree.fetch(without_data := [row[0] for row in rows if not row[3]])
    sources = {}
    for node in [tree.nodes[id] for id in without_data]:
        if (where := node.state.result()) == "members":
            found[node.id] = Members(node.id, node.token, node.state.size, node.spec.as_tuple)
        elif where == "source":
            sources[node.id] = node.state.source
    if sources:
        elsewhere = await results(tree, {id for id in sources.values() if id is not None})
        found |= {id: elsewhere.get(source or 0) for id, source in sources.items()}
    return found
