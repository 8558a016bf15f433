"""A stop is one mark on the root. Jobs that it holds back stand in a line of that root's."""

from msgspec.structs import replace

from .node import ENDED, Node
from .tree import Past, Tree


def stop(tree: Tree, root: Node) -> bool:
    """False if the plan has ended or is being cancelled."""
    state = root.state
    if root.stage == ENDED or state.cancel.own or state.outcome == "cancelled":
        return False
    if not state.dispatched.stopped:
        tree.history.append((root, Past("stop", "stopped", tree.now, run=state.run.number)))
    state.dispatched = replace(state.dispatched, stopped=True, resuming=False)
    root.unique_key = None  # an equal call that comes now must run, not share this one's stop
    tree.marked.append(root)
    tree.schedule(root)
    return True


def lift_stop(tree: Tree, root: Node) -> None:
    root.state.dispatched = replace(root.state.dispatched, stopped=False, resuming=True)
    tree.schedule(root)


def is_stopped(node: Node) -> bool:
    return node.top.state.dispatched.stopped and not is_in_finally(node)


def is_in_finally(node: Node) -> bool:
    return any(each.role == "finally" for each in node.path())
