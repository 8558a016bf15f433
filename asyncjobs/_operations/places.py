"""The places at gates. A row is a place that is taken until its `until`, or for now if NULL.

A row whose time has come tells whoever admits next to look at its gate. A node that joins a gate's
line leaves such a row too, a knock, so changing a tree never needs a lock on a gate.
"""

from collections.abc import Sequence

from msgspec.structs import astuple

from .._stores.base import Tx
from .loading import Loader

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
