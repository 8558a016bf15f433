"""`then`, `catch` and `finally_`: one at a time, once a plan's own work has stopped."""

from msgspec.structs import replace

from .cancel import cancel_mode, pass_down
from .lifecycle import finish, owes_undos
from .node import Node
from .rewind import release
from .stop import count_clean_up
from .tree import Tree
from .undo import undo_next


def advance_callbacks(tree: Tree, node: Node) -> None:
    state, roles = node.state, node.spec.callbacks
    node.due = None
    cancelled = cancel_mode(node)
    if state.active:
        if cancelled and roles[state.callbacks.next] in ("then", "catch"):
            pass_down(tree, node, -1 - state.callbacks.next)
        return
    if owes_undos(node):
        undo_next(tree, node)
        return
    while (at := state.callbacks).next < len(roles):
        role = roles[at.next]
        if role == "finally" or (role == at.due and not cancelled):
            if (callback := tree.child(node, -1 - at.next)) is not None:
                release(tree, node, callback, state.input if role == "finally" else at.input)
                count_clean_up(tree, callback, 1)
            return
        state.callbacks = replace(at, next=at.next + 1, owed=at.owed or role == at.due)
    finish(tree, node)


def callback_ended(tree: Tree, node: Node, callback: Node) -> None:
    state, ended, at = node.state, callback.state, node.state.callbacks
    if ended.outcome == "completed":
        state.callbacks = replace(at, next=at.next + 1, input=callback.id)
        return
    owed = at.owed or (ended.outcome == "cancelled" and callback.role != "finally")
    state.callbacks = replace(at, next=at.next + 1, due=None, owed=owed)
    if ended.outcome == "failed" and state.outcome == "completed":
        state.outcome, state.error = "failed", ended.error
