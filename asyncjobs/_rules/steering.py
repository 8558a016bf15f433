"""Cancelling and stopping dispatched work."""

from .node import CLAIMED, ENDED, HARD, OPEN, SOFT, Node
from .rewind import refresh
from .runs import is_unreached, runs_above
from .tree import Tree
from .views import status_of


def cancel(tree: Tree, node: Node, *, interrupt: bool, progress: float) -> bool:
    """Mark a node as cancelled. True if that is how it will end."""
    if status_of(node) in ("completed", "failed", "cancelled"):
        return False
    if is_unreached(node):
        for each in [each for each in reversed(node.path()) if is_unreached(each)]:
            refresh(tree, each)
        node.state.cancelled_in = runs_above(node)
    state = node.state
    if state.held:
        lift_hold(tree, node)
    if state.outcome == "failed" and node.stage == OPEN:
        return False  # the failure came first, and its `catch` is due
    state.cancel = max(state.cancel, HARD if interrupt else SOFT)
    node.twin = None  # an equal call that comes now must run, not share this one's end
    tree.marked.append(node)
    tree.schedule(node)
    if state.outcome not in (None, "cancelled"):
        return False
    if state.frozen_progress is None:
        state.frozen_progress = progress
    return interrupt or node.stage != CLAIMED


def stop(tree: Tree, root: Node) -> bool:
    """Put a hold on a dispatched plan. False if it has ended or is being cancelled."""
    if root.stage == ENDED or root.state.cancel or root.state.outcome == "cancelled":
        return False
    root.state.held, root.state.unparking = True, False
    tree.marked.append(root)
    tree.schedule(root)
    return True


def lift_hold(tree: Tree, root: Node) -> None:
    root.state.held, root.state.unparking = False, True
    tree.schedule(root)
