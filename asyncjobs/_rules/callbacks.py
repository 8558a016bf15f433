"""`then`, `catch` and `finally_`: one at a time, once a plan's own work has stopped."""

from msgspec.structs import replace

from .cancel import cancel_mode, pass_down
from .lifecycle import finish
from .node import Node
from .rewind import release
from .tree import Tree


def advance_callbacks(tree: Tree, node: Node) -> None:
    state, roles = node.state, node.spec.callbacks
    node.due = None
    cancelled = cancel_mode(node)
    if state.active:
        if cancelled and roles[state.callbacks.next] != "finally":
            pass_down(tree, node, -1 - state.callbacks.next)
        return
    while (at := state.callbacks).next < len(roles):
        role = roles[at.next]
        if role == "finally" or (role == at.due and not cancelled):
            if (callback := tree.child(node, -1 - at.next)) is not None:
                release(tree, node, callback, state.input if role == "finally" else at.input)
                _count_finalizer(tree, callback, 1)
            return
        state.callbacks = replace(at, next=at.next + 1, owed=at.owed or role == at.due)
    finish(tree, node)


def callback_ended(tree: Tree, node: Node, callback: Node) -> None:
    state, ended, at = node.state, callback.state, node.state.callbacks
    _count_finalizer(tree, callback, -1)
    if ended.outcome == "completed":
        state.callbacks = replace(at, next=at.next + 1, input=callback.id)
        return
    owed = at.owed or (ended.outcome == "cancelled" and callback.role != "finally")
    state.callbacks = replace(at, next=at.next + 1, due=None, owed=owed)
    if ended.outcome == "failed" and state.outcome == "completed":
        state.outcome, state.error = "failed", ended.error


def _count_finalizer(tree: Tree, callback: Node, change: int) -> None:
    if callback.role == "finally":
        root = callback.top
        before = root.state.dispatched
        root.state.dispatched = replace(before, finalizers=before.finalizers + change)
        tree.touch(root)
