"""A stop is one mark on the root. Jobs that it holds back stand in a line of that root's."""

from msgspec.structs import replace

from .._base.snapshot import Failure
from .node import ENDED, Node
from .tree import Past, Tree


def stop(tree: Tree, root: Node, divergence: Failure | None = None) -> bool:
    """False if the plan has ended or is being cancelled."""
    state = root.state
    if root.stage == ENDED or state.cancel.own or state.outcome == "cancelled":
        return False
    if not state.dispatched.stopped:
        tree.history.append((root, Past("stop", "stopped", tree.now, run=state.run.number)))
    state.dispatched = replace(state.dispatched, stopped=True, resuming=False)
    if divergence is not None:
        state.dispatched = replace(state.dispatched, divergence=divergence)
    root.unique_key = None  # an equal call that comes now must run, not share this one's stop
    tree.marked.append(root)
    tree.schedule(root)
    return True


def lift_stop(tree: Tree, root: Node) -> None:
    before = root.state.dispatched
    root.state.dispatched = replace(before, stopped=False, resuming=True, divergence=None)
    tree.schedule(root)


def is_stopped(node: Node) -> bool:
    return node.top.state.dispatched.stopped and not is_in_finally(node)


def is_in_finally(node: Node) -> bool:
    return any(each.is_clean_up for each in node.path())


def count_clean_up(tree: Tree, callback: Node, change: int) -> None:
    if callback.is_clean_up:
        root = callback.top
        before = root.state.dispatched
        root.state.dispatched = replace(before, finalizers=before.finalizers + change)
        tree.touch(root)
