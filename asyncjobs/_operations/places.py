"""The places at gates. A row is a place that is taken until its `until`, or for now if NULL.

A row whose time has come tells whoever admits next to look at its gate. A node that joins a gate's
line leaves such a row too, a knock, so changing a tree never needs a lock on a gate.
"""

from collections.abc import Collection, Sequence

from msgspec.structs import astuple

from .._rules.spec import Gate
from .._rules.tree import CHUNK
from .._stores.base import Tx
from .loading import Loader

PAUSE = "pause::"

_FREE = "UPDATE asyncjobs_places SET until = $2{} WHERE node IN $1 AND until IS NULL{}"
_FREEING = {
    "started": _FREE.format(" + per", " AND per > 0"),
    "used": _FREE.format(" + per", ""),
    "unused": _FREE.format("", ""),
}


async def save_places(tree: Loader) -> None:
    tx = tree.tx
    rows: list[tuple[object, ...]] = [(*astuple(gate), node.id, None) for node, gate in tree.taken]
    rows += [(*astuple(gate), None, tx.now) for gate in tree.knocks.values()]
    if rows:
        names = "gate", "size", "per", "node", "until"
        await tx.insert("asyncjobs_places", dict(zip(names, zip(*rows, strict=True), strict=True)))
    for how, ids in tree.freed.items():
        await free(tx, ids, how)
    tx.news.timers = True


async def free(tx: Tx, nodes: Sequence[int], how: str = "used") -> None:
    await tx.execute(_FREEING[how], nodes, tx.now)


async def take_knocks(tx: Tx, most: int) -> dict[str, int]:
    """Remove rows whose time has come. Returns their gates, each with its size."""
    rows = await tx.rows(
        "SELECT id, gate, size FROM asyncjobs_places WHERE until <= $1 ORDER BY until LIMIT $2",
        tx.now,
        most,
    )
    await tx.execute("DELETE FROM asyncjobs_places WHERE id IN $1", [id for id, _, _ in rows])
    sizes: dict[str, int] = {}
    for _, gate, size in rows:  # limits that share a name, or two deploys, may disagree
        sizes[gate] = max(size, sizes.get(gate, 0))
    return sizes


async def count_taken(tx: Tx, gates: Collection[str]) -> dict[str, int]:
    if not gates:
        return {}
    counts = await tx.rows(
        "SELECT gate, count(*) FROM asyncjobs_places"
        " WHERE gate IN $1 AND (until IS NULL OR until > $2) GROUP BY gate",
        list(gates),
        tx.now,
    )
    return dict.fromkeys(gates, 0) | {row[0]: row[1] for row in counts}


def pause_gate(queue: str) -> Gate:
    """Where a paused queue's gated jobs wait, so that they keep no place from other queues'."""
    return Gate(PAUSE + queue, CHUNK)


async def note_pause_or_resume(tx: Tx, queue: str) -> None:
    tree = Loader(tx)
    tree.knocks[PAUSE + queue] = pause_gate(queue)
    await save_places(tree)
