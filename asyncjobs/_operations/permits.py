"""Permits as rows. One is out until its `until`, or for now if that is NULL.

A row whose time has come tells whoever admits next to look at its gate. A node that joins a gate's
line leaves such a row too, a notice, at no `cost`. So changing a tree never locks a gate.
"""

from collections.abc import Sequence

from .._queries.loading import Loader
from .._rules import lines
from .._rules.spec import RateGate
from .._rules.tree import Release
from .._stores.base import Tx
from .._stores.bulk import columns_of
from .._stores.sql import among
from .snoozes import save_snoozes

_RELEASE = (
    f"UPDATE asyncjobs_permits SET until = $2{{}} WHERE node {among(1)} AND until IS NULL{{}}"
)
_RELEASES: dict[Release, str] = {
    "started": _RELEASE.format(" + period", " AND period > 0"),
    "used": _RELEASE.format(" + period", " AND worker IS NULL"),
    "unused": _RELEASE.format("", ""),
    "collected": _RELEASE.format("", " AND substr(gate, 1, 8) = 'collect:'"),
}
_WAITS_AT_A_RATE = f"substr(line, 1, 6) = '{lines.GATED}rate:'"
_COLUMNS = "gate", "size", "cost", "period", "node", "until", "nested"


async def save_permits(tree: Loader) -> None:
    tx = tree.tx
    rows: list[tuple[object, ...]] = [
        (g.name, g.size, g.cost, g.period if isinstance(g, RateGate) else 0, node.id, None, 0)
        for node, g in tree.granted
    ]
    rows += [
        (name, gate.size, 0, 0, None, tx.now, int(name in tree.nested))
        for name, gate in tree.joined.items()
    ]
    rows += [(gate.name, gate.size, 0, 0, None, time, 0) for gate, time in tree.reminders]
    if rows:
        await tx.insert("asyncjobs_permits", columns_of(_COLUMNS, rows))
    for how, ids in tree.released.items():
        await release(tx, ids, how)
    tx.news.timers |= bool(tree.joined or tree.reminders)
    await save_snoozes(tree)


async def release(tx: Tx, nodes: Sequence[int], how: Release = "used") -> None:
    await tx.execute(_RELEASES[how], nodes, tx.now)
    tx.news.timers = True


async def notice_deleted(tx: Tx, nodes: Sequence[int]) -> None:
    """Before they go. Behind one that waits for many of a rate's places, others may fit now."""
    tree = Loader(tx)
    for node in await tree.select(f"id {among(1)} AND {_WAITS_AT_A_RATE}", nodes):
        if (rate := node.spec.gates[-1]).cost > 1:
            tree.joined[rate.name] = rate
    if tree.joined:
        await save_permits(tree)


async def leave_with_worker(tx: Tx, holders: Sequence[int], job: int, worker: int) -> None:
    """A job is being deleted while it runs. Its permits, and its plans', last until it stops."""
    await tx.execute(
        "UPDATE asyncjobs_permits SET node = $2, worker = $3"
        f" WHERE node {among(1)} AND until IS NULL",
        holders,
        job,
        worker,
    )


async def release_left_with(tx: Tx, column: str, ids: Sequence[int]) -> None:
    """Undo `leave_with_worker`, by "node" or by "worker"."""
    await tx.execute(
        "UPDATE asyncjobs_permits SET until = $2 + period"
        f" WHERE until IS NULL AND worker IS NOT NULL AND {column} {among(1)}",
        ids,
        tx.now,
    )
    tx.news.timers = True
