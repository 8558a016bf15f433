"""Restarting a plan or one of its members, and when that is refused."""

from itertools import pairwise

from .._base.errors import InvalidState
from .._base.text import printable
from .cancel import cancel_mode
from .lifecycle import reach
from .node import CLOSING, DORMANT, ENDED, Node
from .rewind import refresh, rewind
from .runs import is_forgotten, is_void
from .stop import lift_stop
from .tree import Past, Tree
from .views import status_of


def can_restart(node: Node) -> bool:
    if node.top.state.dispatched.broken:
        return False
    status = status_of(node)
    if status == "completed":
        return node.state.has_failure or node.state.callbacks.owed
    return status in ("failed", "cancelled", "stopping", "stopped")


def restart(tree: Tree, node: Node) -> None:
    """Run again what did not complete. The `next_member` of each on its path must be at hand."""
    status, path = status_of(node), node.path()[::-1]
    root = path[0]
    if root.state.dispatched.broken:
        raise _refusal(node, "its stored rows are damaged; delete it, and dispatch it anew")
    if not can_restart(node):
        raise _refusal(node, f"it is {status}; only failed, stopped or cancelled work can be")
    if root.state.dispatched.stopped:
        tree.history.append((root, Past("restart", "stopped", tree.now, run=root.state.run.number)))
        lift_stop(tree, root)
        if status in ("stopping", "stopped"):
            return
    for parent, child in pairwise(path):
        if reason := _obstacle(tree, parent, child):
            raise _refusal(node, reason)

    # From the root down. A plan that completed is reopened for the one member alone.
    for each in path:
        if each.stage == ENDED:
            if each.up is not None:
                each.up.state.send_back(tree, each.up, each)
                tree.schedule(each.up)
            rewind(tree, each, reopen=each is not node and each.state.outcome == "completed")
        elif each.stage == DORMANT:
            refresh(tree, each)
    if root.stage == DORMANT:
        reach(tree, root, None)


def _obstacle(tree: Tree, parent: Node, child: Node) -> str | None:
    """Why nothing at or below `child` can be restarted."""
    state = parent.state
    if child.position < 0:
        return f"it belongs to a callback; restart {parent.name}, which fires it again"
    is_live = parent.stage not in (DORMANT, ENDED)
    if is_live and (parent.stage == CLOSING or state.outcome is not None or cancel_mode(parent)):
        return f"{parent.name} is winding down; wait until it has ended"
    if state.makes_members and (is_void(child) or is_forgotten(parent)):
        return f"{parent.name} has been rerun from its beginning since"
    return state.obstacle(tree, parent, child) if child.stage == ENDED else None


def _refusal(node: Node, reason: str) -> InvalidState:
    return InvalidState(printable(f"{node.name} cannot be restarted: {reason}"))
