"""`then`, `catch` and `finally_`: one at a time, once a plan's own work has stopped."""

from .lifecycle import finish, pass_down
from .marks import cancel_mode
from .node import Node
from .rewind import release
from .tree import Tree


def advance_callbacks(tree: Tree, node: Node) -> None:
    state, roles = node.state, node.spec.callbacks
    node.due = None
    cancelled = cancel_mode(node)
    if state.active:
        if cancelled and roles[state.callback] != "finally":
            pass_down(tree, node, -1 - state.callback)
        return
    while state.callback < len(roles):
        role = roles[state.callback]
        if role == "finally" or (role == state.due_role and not cancelled):
            if (callback := tree.child(node, -1 - state.callback)) is not None:
                release(tree, node, callback, state.input if role == "finally" else state.carry)
                _count_shield(tree, callback, 1)
            return
        state.owed |= role == state.due_role
        state.callback += 1
    finish(tree, node)


def callback_ended(tree: Tree, node: Node, callback: Node) -> None:
    state, ended = node.state, callback.state
    state.callback += 1
    _count_shield(tree, callback, -1)
    if ended.outcome == "completed":
        state.carry = callback.id
        return
    state.due_role = None
    if ended.outcome == "cancelled":
        state.owed |= callback.role != "finally"
    elif state.outcome == "completed":
        state.outcome, state.error = "failed", ended.error


def _count_shield(tree: Tree, callback: Node, change: int) -> None:
    if callback.role == "finally":
        top = callback.top
        top.state.shields += change
        tree.touch(top)
