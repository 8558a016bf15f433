"""A cancel is one mark on one node. This says what the marks above a node mean for it."""

from msgspec.structs import replace

from .node import ENDED, Node
from .state import INTERRUPT
from .tree import Tree


def cancel_mode(node: Node) -> int:
    """0 if no cancel reaches this node, else `LET_FINISH` or `INTERRUPT`."""
    mode = node.state.cancel.own
    while (up := node.up) is not None:
        above = up.state.cancel
        if node.position >= 0:
            if node.state.is_shielded:
                break
            if above.own or above.members:
                mode = max(mode, above.own, above.members)
        elif node.is_clean_up:
            break
        else:
            mode = max(mode, above.own)
        node = up
    return mode


def interrupted_plans(node: Node) -> list[int]:
    """The ids of those on a job's path whose cancel scopes are to be cancelled.

    It does not stop at what is shielded, as that has a shielded scope.
    """
    ids = [node.id] if node.state.cancel.own == INTERRUPT else []
    while (up := node.up) is not None:
        above = up.state.cancel
        if above.own == INTERRUPT or (node.position >= 0 and above.members == INTERRUPT):
            ids.append(up.id)
        node = up
    return ids


def absorb_cancel(node: Node) -> int:
    """Let a cancel from above set a container's outcome, if nothing else has."""
    mode = cancel_mode(node)
    if mode and node.state.outcome is None:
        node.state.outcome = "cancelled"
    return mode


def pass_down(tree: Tree, node: Node, position: int) -> None:
    """Have the child that is under way notice a cancel."""
    child = tree.child(node, position)
    if child is not None and child.stage != ENDED:
        tree.schedule(child)


def cancel_members(tree: Tree, node: Node, mode: int = INTERRUPT) -> None:
    node.state.cancel = replace(node.state.cancel, members=mode)
    if node.state.active:
        tree.marked.append(node)


def adopt_outcome(tree: Tree, node: Node, member: Node) -> None:
    """A member that failed or was cancelled gives its parent the same outcome."""
    state, ended = node.state, member.state
    if state.outcome is not None or (ended.outcome == "completed" and not ended.is_cancel_defied()):
        return
    if ended.outcome == "failed":
        state.outcome, state.error = "failed", ended.error
        cancel_members(tree, node)
    else:
        state.outcome = "cancelled"
        cancel_members(tree, node, max(ended.cancel.own, ended.cancel.members) or INTERRUPT)
