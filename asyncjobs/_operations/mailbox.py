"""A dispatched plan's mailbox, as the rules draw on it. `signals.py` fills it."""

from typing import Final

from .._queries.loading import Loader
from .._rules.kinds.wait import wait_state
from .._rules.node import OPEN, Node
from .._stores.sql import first_rows, texts

POSTED: Final = 0  # written without the plan's lock, and not yet counted
IN_MAILBOX: Final = 1
TAKEN: Final = 2  # only its key is left

_FIRST = f"root = $2 AND signal = w.value AND stage = {IN_MAILBOX} ORDER BY id LIMIT 1"
_OLDEST = (
    f"SELECT s.id, s.signal, s.sent_at, s.key FROM {texts(1)}"
    f" {first_rows('asyncjobs_signals', 's', _FIRST)}"
)


async def supply_mail(tree: Loader) -> None:
    """One value for each plan. The rules run before the next, so a race takes no second one."""
    by_root: dict[int, list[Node]] = {}
    for id, node in sorted(tree.wanted_mail.items()):
        if node.stage == OPEN:
            by_root.setdefault(node.top.id, []).append(node)
        else:
            del tree.wanted_mail[id]
    for root, waits in by_root.items():
        if not await _deliver_oldest(tree, root, waits):
            for node in waits:
                wait_state(tree.wanted_mail.pop(node.id)).go_without(tree, node)


async def _deliver_oldest(tree: Loader, root: int, waits: list[Node]) -> bool:
    tx = tree.tx
    if not waits[0].top.state.dispatched.mail:
        return False
    rows = await tx.rows(_OLDEST, list({node.spec.signal for node in waits}), root)
    for id, signal, sent_at, key in sorted(map(tuple, rows)):
        for node in waits:
            if node.spec.signal == signal and wait_state(node).would_take(node, sent_at):
                value = await tx.value("SELECT value FROM asyncjobs_signals WHERE id = $1", id)
                await tx.execute(
                    "DELETE FROM asyncjobs_signals WHERE id = $1"
                    if key is None
                    else f"UPDATE asyncjobs_signals SET stage = {TAKEN}, value = '' WHERE id = $1",
                    id,
                )
                wait_state(node).take(tree, node, value)
                return True
    return False
