"""An operator's action on a page of nodes, each of which is looked at again under its lock."""

import contextlib
from collections.abc import Sequence

from .._base.errors import InvalidState
from .._queries.actions import Action, applies
from .._queries.loading import Loader
from .._queries.snapshots import snapshots
from .._rules import steering as rules
from .._rules.ids import Ref
from .._rules.node import Node
from .._rules.restart import restart
from .._stores.base import Tx
from . import steering
from .erase import erase
from .workspace import Workspace


async def act(action: Action, refs: Sequence[Ref], as_of: int, tx: Tx) -> int:
    """Returns to how many it was done."""
    space, tokens = Workspace(tx), {ref.id: ref.token for ref in refs}
    await space.lock({ref.root for ref in refs})
    nodes = [
        node
        for node in await space.load(sorted(tokens))
        if node.token == tokens[node.id] and applies(action, node, as_of, tx.now)
    ]
    if action == "restart":
        return await _restart(space, nodes)
    if action == "delete":
        tx.news.ended += [node.id for node in nodes]
        await erase(tx, [node.id for node in nodes])
        return len(nodes)
    done = len(nodes)
    for node, now in zip(nodes, await snapshots(Loader(tx), nodes, with_args=False), strict=True):
        if action == "run":
            rules.update(space, node, tx.now, None, None)
        elif not rules.cancel(space, node, interrupt=True, progress=now.progress):
            done -= 1
    await space.apply()
    return done


async def _restart(space: Workspace, nodes: list[Node]) -> int:
    roots, members = [n for n in nodes if n.up is None], [n.ref for n in nodes if n.up is not None]
    done = 0
    for root in roots:
        with contextlib.suppress(InvalidState):
            restart(space, root)
            done += 1
    await space.apply()
    for ref in members:  # one at a time, as each may bring others along
        with contextlib.suppress(InvalidState):
            await steering.resume(ref, space.tx)
            done += 1
    return done
