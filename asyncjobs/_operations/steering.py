"""Cancel, stop, restart, update, add and pause."""

from .._queries.actions import load_for_restart
from .._queries.loading import Loader
from .._queries.snapshots import snapshots
from .._rules import steering
from .._rules.ids import Ref
from .._rules.node import ENDED, Node
from .._rules.restart import can_restart
from .._rules.restart import restart as restart_node
from .._rules.spec import Blueprint
from .._rules.stop import stop as stop_root
from .._stores.base import Tx
from .member_keys import new_members
from .tickets import void_lost_turns
from .workspace import Workspace


async def cancel(ref: Ref, interrupt: bool, tx: Tx) -> bool:
    space = Workspace(tx)
    node = await space.get(ref)
    [now] = await snapshots(Loader(tx), [node], with_args=False)
    will_end_cancelled = steering.cancel(space, node, interrupt=interrupt, progress=now.progress)
    await space.apply()
    return will_end_cancelled


async def stop(ref: Ref, tx: Tx) -> bool:
    space = Workspace(tx)
    is_stopped = stop_root(space, (await space.get(ref)).top)
    await space.apply()
    return is_stopped


async def restart(ref: Ref, tx: Tx) -> None:
    space = Workspace(tx)
    await _restart(space, await space.get(ref))


async def resume(ref: Ref, tx: Tx) -> bool:
    """Restart work if it can be restarted. False if it has ended, and stays so."""
    space = Workspace(tx)
    node = await space.get(ref)
    if not can_restart(node):
        return node.stage != ENDED
    await _restart(space, node)
    return True


async def update(ref: Ref, at: int | None, priority: int | None, queue: str | None, tx: Tx) -> None:
    space = Workspace(tx)
    steering.update(space, await space.get(ref), at, priority, queue)
    await space.apply()


async def add(ref: Ref, more: Blueprint, tx: Tx) -> None:
    space = Workspace(tx)
    node = await space.get(ref)
    [more] = await new_members(tx, [(node, more)])
    steering.growing_batch(node).add(space, node, more, await space.ids_for([more]))
    await space.apply()


async def set_paused(queue: str, paused: bool, tx: Tx) -> None:
    if paused:
        await tx.execute("INSERT INTO asyncjobs_pauses VALUES ($1) ON CONFLICT DO NOTHING", queue)
    else:
        await tx.execute("DELETE FROM asyncjobs_pauses WHERE queue = $1", queue)
    tx.news.timers = tx.news.changed = True


async def _restart(space: Workspace, node: Node) -> None:
    await load_for_restart(space, node)
    restart_node(space, node)
    await space.apply()
    await void_lost_turns(space.tx, node.top.id)
