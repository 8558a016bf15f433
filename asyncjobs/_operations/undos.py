"""The stored list of what there is to undo: a row for each plan and each scope above it."""

from itertools import groupby

from .._queries.loading import Loader
from .._rules.lifecycle import scopes_of
from .._rules.undo import end_undos, start_undo
from .._stores.bulk import columns_of
from .._stores.sql import among

_NEXT = (
    "SELECT id, node FROM asyncjobs_undos WHERE scope = $1 AND failed = $2 AND id < $3"
    " AND position <> $4 AND position >= $5 ORDER BY scope, failed, id DESC LIMIT 1"
)
_BEYOND_ALL = 2**62
_DELETE = f"DELETE FROM asyncjobs_undos WHERE node {among(1)}"
_CHANGES = {
    "due": _DELETE,
    "done": _DELETE,
    "dropped": f"{_DELETE} AND failed = 0",
    "failed": f"UPDATE asyncjobs_undos SET failed = 1 WHERE node {among(1)}",
}


async def save_undos(tree: Loader) -> None:
    news, tree.undo_news, tx = tree.undo_news, [], tree.tx
    for what, group in groupby(news, key=lambda each: each[0]):
        plans = [plan for _, plan in group]
        # Only one that has been restarted can be listed already.
        if ids := [plan.id for plan in plans if what != "due" or plan.state.run.number]:
            await tx.execute(_CHANGES[what], ids)
        if what == "due" and (
            rows := [(n.id, scope.id, at, 0) for n in plans for scope, at in scopes_of(n)]
        ):
            names = "node", "scope", "position", "failed"
            await tx.insert("asyncjobs_undos", columns_of(names, rows))


async def supply_undos(tree: Loader) -> None:
    await save_undos(tree)
    scopes, tree.wanted_undos = tree.wanted_undos, {}
    for scope in scopes.values():
        undos, spared = scope.state.undos, scope.state.spared_by_undo()
        rows = await tree.tx.rows(
            _NEXT,
            scope.id,
            int(undos.is_retrying),
            undos.row or _BEYOND_ALL,
            # What a race's `then` has done stands with its winner.
            *((_BEYOND_ALL, -_BEYOND_ALL) if spared is None else (spared, 0)),
        )
        if rows:
            [plan] = await tree.load([rows[0][1]])
            position = -len(plan.spec.callbacks)
            await tree.fetch_children([(plan.id, position, position)])
            start_undo(tree, scope, plan, rows[0][0])
        else:
            end_undos(tree, scope)
