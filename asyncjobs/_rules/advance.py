"""The driver: applies the rules until nothing changes, or until they need more nodes."""

from .callbacks import advance_callbacks, callback_ended
from .cancel import absorb_cancel
from .node import CLAIMED, CLOSING, OPEN, WAITING, Node
from .stop import count_clean_up
from .tree import BrokenPlan, Tree
from .undo import undo_ended, undo_next
from .waits import wait, watch_deadline


def run_rules(tree: Tree) -> None:
    while tree.ended or tree.agenda:
        try:
            ended, tree.ended = tree.ended, []
            for node in ended:
                _tell_parent(tree, node)
            agenda, tree.agenda = tree.agenda, {}
            for node in agenda.values():
                _advance(tree, node)
        except Exception as error:
            raise BrokenPlan(node.top.id, node.id, repr(error)) from error


def _advance(tree: Tree, node: Node) -> None:
    """Do whatever is next for a node. It is always safe to call: it looks only at the state."""
    if node.stage == WAITING:
        (undo_next if node.state.undos.is_retrying else wait)(tree, node)
    if node.stage == OPEN:
        watch_deadline(tree, node)
        node.state.advance(tree, node)
    elif node.stage == CLOSING:
        advance_callbacks(tree, node)
    elif node.stage == CLAIMED:
        node.due = None
    if node.state.dispatched.resuming:
        tree.resuming[node.id] = node


def _tell_parent(tree: Tree, child: Node) -> None:
    parent = child.up
    assert parent is not None
    parent.state.active -= 1
    if child.position < 0:
        count_clean_up(tree, child, -1)
        (undo_ended if child.role == "undo" else callback_ended)(tree, parent, child)
    else:
        absorb_cancel(parent)
        if child.state.refusal is not None and parent.state.fails_with_member(parent):
            parent.state.refusal = child.state.refusal
        parent.state.member_ended(tree, parent, child)
    tree.schedule(parent)
