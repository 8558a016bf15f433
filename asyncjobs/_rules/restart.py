"""Restarting a plan or one of its members, and when that is refused."""

from itertools import pairwise

from msgspec.structs import replace

from .._base.errors import InvalidState
from .._base.text import printable
from .cancel import cancel_mode
from .lifecycle import reach
from .node import CLOSING, DORMANT, ENDED, Node
from .rewind import refresh, rewind
from .runs import is_forgotten, is_undone, is_void
from .stop import lift_stop
from .tree import Past, Tree
from .views import status_of


def can_restart(node: Node) -> bool:
    if node.top.state.dispatched.broken:
        return False
    status = status_of(node)
    if status == "completed":
        return _is_unfinished(node) or _is_chosen_step(node)
    return status in ("failed", "cancelled", "stopping", "stopped")


def restart(tree: Tree, node: Node) -> None:
    """Run again what did not complete. The `next_member` of each on its path must be at hand."""
    status, path = status_of(node), node.path()[::-1]
    root = path[0]
    if root.state.dispatched.broken:
        raise _refusal(node, "its stored rows are damaged; delete it, and dispatch it anew")
    if not can_restart(node):
        raise _refusal(node, f"it is {status}; only failed, stopped or cancelled work can be")
    if node.state.refusal is not None and node.stage == ENDED:
        raise _refusal(node, node.state.refusal)
    if root.state.dispatched.stopped:
        tree.history.append((root, Past("restart", "stopped", tree.now, run=root.state.run.number)))
        lift_stop(tree, root)
        if status in ("stopping", "stopped"):
            return
    for parent, child in pairwise(path):
        if reason := _obstacle(tree, parent, child):
            raise _refusal(node, reason)

    for each in path:
        each.state.refusal = None  # the caller has chosen where to resume
    if any(parent.state.replace_member(tree, parent, child) for parent, child in pairwise(path)):
        return
    path = _down_to_undone(path)
    if node is path[-1] and status == "completed" and not _is_unfinished(node):
        node.state.undos = replace(node.state.undos, is_undone=True)  # so that it starts over
    node = path[-1]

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


def _is_unfinished(node: Node) -> bool:
    state = node.state
    return state.has_failure or state.callbacks.owed or state.undos.failed > 0


def _is_chosen_step(node: Node) -> bool:
    return (up := node.container) is not None and up.state.may_redo_members(up)


def _down_to_undone(path: list[Node]) -> list[Node]:
    """A sequence in which something earlier was undone resumes there, and not at the member."""
    for index, (parent, child) in enumerate(pairwise(path)):
        state = parent.state
        undone = not state.is_concurrent and state.undos.earliest
        if undone and undone < (child.position, True):
            return path[: index + 1]
        if is_undone(child):  # it starts over when it is reached, so nothing in it can be chosen
            return path[: index + 1]
    return path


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
    is_asked = child.stage == ENDED or state.is_concurrent
    return state.obstacle(tree, parent, child) if is_asked else None


def _refusal(node: Node, reason: str) -> InvalidState:
    return InvalidState(printable(f"{node.name} cannot be restarted: {reason}"))
