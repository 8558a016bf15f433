"""Sending signals.

A value is first only posted, which takes no lock: an application may keep its transaction open,
and must not hold up the workers. It is then put in the mailbox, under the plan's lock.
"""

from collections import Counter

import msgspec

from .._base.errors import InvalidState
from .._base.text import printable
from .._queries.loading import Loader
from .._queries.rows import COLUMNS, heads
from .._rules import lines
from .._rules.ids import Ref
from .._rules.kinds.wait import count_mail
from .._rules.node import ENDED, Node
from .._rules.tree import CHUNK
from .._stores.base import Tx
from .._stores.sql import FOR_UPDATE, among, exists
from .mailbox import IN_MAILBOX, POSTED
from .workspace import Workspace


class Letter(msgspec.Struct, gc=False):
    signal: str
    value: str
    key: str | None


async def send(ref: Ref, letter: Letter, tx: Tx) -> None:
    space = Workspace(tx)
    root = (await space.get(ref)).top
    if await _post(root, letter, tx):
        await _sort(space, [root.id])
        await space.save()


async def post(ref: Ref, letter: Letter, tx: Tx) -> None:
    """In an application's transaction. A worker does the rest, after the commit."""
    tx.news.timers |= await _post((await Loader(tx).get(ref)).top, letter, tx)


async def sort_posted(space: Workspace) -> bool:
    """False if other transactions had all of their plans."""
    rows = await space.tx.rows(
        f"SELECT root FROM asyncjobs_signals WHERE stage = {POSTED} ORDER BY sent_at LIMIT $1",
        CHUNK,
    )
    roots = {root for (root,) in rows}
    locked = await space.load_unless_busy([(root, root) for root in roots])
    if locked:
        await _sort(space, [root.id for root in locked])
    if len(locked) < len(roots):
        has_root = exists("asyncjobs_nodes WHERE id = asyncjobs_signals.root")
        await space.tx.execute(
            f"DELETE FROM asyncjobs_signals WHERE root {among(1)} AND NOT {has_root}", [*roots]
        )
    return bool(locked)


async def _post(root: Node, letter: Letter, tx: Tx) -> bool:
    if letter.key is not None and await _has_key(root.id, letter.key, tx):
        return False
    if root.stage == ENDED:
        problem = f"{root.name} has ended, so nothing would receive {letter.signal!r}"
        raise InvalidState(printable(problem))
    await tx.execute(
        "INSERT INTO asyncjobs_signals (root, signal, key, value, sent_at, stage)"
        f" VALUES ($1, $2, $3, $4, $5, {POSTED})",
        root.id,
        letter.signal,
        letter.key,
        letter.value,
        tx.now,
    )
    return True


async def _sort(space: Workspace, roots: list[int]) -> None:
    tx, arrived = space.tx, Counter[str]()
    for id, root, signal, key in await tx.rows(
        "SELECT id, root, signal, key FROM asyncjobs_signals"
        f" WHERE stage = {POSTED} AND root + 0 {among(1)} ORDER BY sent_at, id",
        roots,
    ):
        if key is not None and await _has_key(root, key, tx):
            await tx.execute("DELETE FROM asyncjobs_signals WHERE id = $1", id)
        else:
            await tx.execute(f"UPDATE asyncjobs_signals SET stage = {IN_MAILBOX} WHERE id = $1", id)
            count_mail(space, space.nodes[root], 1)
            arrived[lines.signal_line(root, signal)] += 1
    for line, count in arrived.items():
        await _wake_waits(space, line, count)


async def _wake_waits(space: Workspace, line: str, count: int) -> None:
    """Some of the first may turn out to be cancelled or timed out, and leave their value."""
    while True:
        rows = await heads(space.tx, {line: count + 1}, COLUMNS, FOR_UPDATE)
        waits = [n for n in await space.with_ancestors(space.adopt(rows)) if n.line == line]
        for node in waits:
            space.schedule(node)
        await space.run()
        if len(rows) <= count or any(node.line == line for node in waits):
            return
        count *= 4


async def _has_key(root: int, key: str, tx: Tx) -> bool:
    sql = f"SELECT 1 FROM asyncjobs_signals WHERE root = $1 AND key = $2 AND stage <> {POSTED}"
    return bool(await tx.rows(sql, root, key))
