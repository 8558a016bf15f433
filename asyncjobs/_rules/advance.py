"""The driver: applies the rules until nothing changes, or until they need more nodes."""

from .callbacks import advance_callbacks, callback_ended
from .containers import advance_batch, advance_chain, member_ended, step_ended
from .flows import advance_flow, visit_ended
from .lifecycle import absorb_cancel
from .marks import is_expired
from .node import CLAIMED, CLOSING, HARD, OPEN, WAITING, Node
from .tree import Tree
from .waiting import approach, expiry

_ADVANCE = {
    "job": advance_chain,
    "chain": advance_chain,
    "batch": advance_batch,
    "flow": advance_flow,
}
_ENDED = {"job": step_ended, "chain": step_ended, "batch": member_ended, "flow": visit_ended}


def run_rules(tree: Tree) -> None:
    while tree.ended or tree.agenda:
        ended, tree.ended = tree.ended, []
        for child in ended:
            _tell_parent(tree, child)
        agenda, tree.agenda = tree.agenda, {}
        for node in agenda.values():
            _advance(tree, node)


def _advance(tree: Tree, node: Node) -> None:
    """Do whatever is next for a node. It is always safe to call: it looks only at the state."""
    if node.stage == WAITING:
        approach(tree, node)
    if node.stage == OPEN:
        _watch_deadline(tree, node)
        _ADVANCE[node.kind](tree, node)
    elif node.stage == CLOSING:
        advance_callbacks(tree, node)
    elif node.stage == CLAIMED:
        node.due = None
    if node.state.unparking:
        tree.wanted_parked[node.id] = node


def _tell_parent(tree: Tree, child: Node) -> None:
    parent = child.up
    assert parent is not None
    parent.state.active -= 1
    if child.position < 0:
        callback_ended(tree, parent, child)
    else:
        absorb_cancel(parent)
        _ENDED[parent.kind](tree, parent, child)
    tree.schedule(parent)


def _watch_deadline(tree: Tree, node: Node) -> None:
    state = node.state
    if is_expired(node, tree.now) and not absorb_cancel(node) and state.outcome is None:
        state.outcome, state.error, state.cut = "failed", expiry(node), HARD
    node.due = state.deadline if node.started_at is None and state.outcome is None else None
