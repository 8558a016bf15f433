"""Cancel, stop, restart, add and pause."""

from collections.abc import Sequence

from .._base.errors import InvalidState
from .._base.text import printable
from .._rules import steering
from .._rules.containers import append
from .._rules.node import ENDED, Node, Ref
from .._rules.restart import can_restart
from .._rules.restart import restart as restart_node
from .._rules.runs import is_cancel_coming, is_unreached
from .._rules.spec import Blueprint
from .._rules.views import status_of
from .._stores.base import Tx
from .loading import Loader
from .places import note_pause_or_resume
from .snapshots import snapshots
from .workspace import Workspace


async def cancel(ref: Ref, interrupt: bool, tx: Tx) -> bool:
    space = Workspace(tx)
    node = await space.get(ref)
    [snapshot] = await snapshots(Loader(tx), [node], with_args=False)
    will_end_cancelled = steering.cancel(
        space, node, interrupt=interrupt, progress=snapshot.progress
    )
    await space.apply()
    return will_end_cancelled


async def stop(ref: Ref, tx: Tx) -> bool:
    space = Workspace(tx)
    is_held = steering.stop(space, (await space.get(ref)).top)
    await space.apply()
    return is_held


async def restart(ref: Ref, tx: Tx) -> None:
    space = Workspace(tx)
    await _restart(space, await space.get(ref))


async def resume(ref: Ref, tx: Tx) -> bool:
    """Restart work if it can be restarted. False if it has completed, and stays so."""
    space = Workspace(tx)
    node = await space.get(ref)
    if not can_restart(node):
        return node.stage != ENDED
    await _restart(space, node)
    return True


async def _restart(space: Workspace, node: Node) -> None:
    steps = [each for each in node.path() if each.up is not None and each.up.kind == "chain"]
    await space.fetch_children([(s.parent or 0, s.position + 1, s.position + 1) for s in steps])
    restart_node(space, node)
    await space.apply()


async def add(ref: Ref, plans: Sequence[Blueprint], tx: Tx) -> None:
    space = Workspace(tx)
    node = await space.get(ref)
    check_can_grow(node)
    keys = await space.keys_for(plans)
    for plan in plans:
        append(space, node, plan, keys)
    await space.apply()


def check_can_grow(node: Node) -> None:
    if node.kind != "batch":
        raise InvalidState(printable(f"{node.name} is a {node.kind}: only a batch can grow"))
    has_outcome = node.state.outcome is not None and not is_unreached(node)
    if has_outcome or is_cancel_coming(node) or status_of(node) == "cancelled":
        raise InvalidState(
            printable(f"{node.name} has its outcome and cannot grow: dispatch the plans instead")
        )


async def set_paused(queue: str, paused: bool, tx: Tx) -> None:
    if paused:
        await tx.execute("INSERT INTO asyncjobs_pauses VALUES ($1) ON CONFLICT DO NOTHING", queue)
    else:
        await tx.execute("DELETE FROM asyncjobs_pauses WHERE queue = $1", queue)
    tx.news.timers = tx.news.changed = True
    await note_pause_or_resume(tx, queue)
