"""What a restart above a node means for it, before its own row has been brought up to date.

A restart rewinds only the nodes on one path. Their other members are dealt with one by one as
each is released, so that restarting a batch of a million is as quick as restarting a job.
"""

from .cancel import cancel_mode
from .node import DORMANT, ENDED, Node


def is_void(node: Node) -> bool:
    """Whether nothing that it did before counts: callbacks fire anew, and `rerun` goes deep."""
    if (up := node.up) is None:
        return False
    if node.position < 0:
        return node.state.run.parents < up.state.run.number and not _is_owed_undo(node)
    return node.state.run.parents < up.state.run.started_over_in


def is_undone(node: Node) -> bool:
    """Whether it was undone, or came after a step that was, and so has to start over."""
    state = node.state
    if state.undos.is_undone:
        return True
    if node.up is None or (undone := node.up.state.run.undone) is None:
        return False
    return node.position > undone[0] and state.run.parents < undone[1]


def is_forgotten(node: Node) -> bool:
    """Whether it is void, or will be once the plans above it are released."""
    while (up := node.up) is not None:
        if node.position >= 0 and up.state.makes_members:
            return False  # new members are made, and the old ones are history
        if _is_owed_undo(node):
            return False
        if is_void(node):
            return True
        node = up
    return False


def is_unreached(node: Node) -> bool:
    """Whether the node has yet to be reached in the current run, whatever it did before."""
    if node.stage != ENDED or (up := node.up) is None:
        return node.stage == DORMANT
    if is_forgotten(node):
        return True
    if _is_owed_undo(node):
        return False
    if node.position >= 0:
        if node.state.outcome == "completed" or up.state.keeps_as_ended(up, node):
            return False
        if node.state.run.parents < up.state.run.resumed_in:
            return True
    return up.stage == ENDED and is_unreached(up)


def restarts_above(node: Node) -> int:
    return sum(each.state.run.number for each in node.path()[1:])


def is_cancelled_ahead(node: Node) -> bool:
    """Whether it was cancelled before being reached, and nothing has been restarted since."""
    mark = node.state.cancel
    return node.stage == DORMANT and bool(mark.own) and mark.restarts_above == restarts_above(node)


def is_cancel_coming(node: Node) -> bool:
    """Like `cancel_mode`, for a node whose row or whose ancestors' may be from an earlier run."""
    while (up := node.up) is not None and is_unreached(node):
        if is_cancelled_ahead(node):
            return True
        if node.is_shielded:
            return False
        if node.position >= 0 and up.state.cancel.members and not is_unreached(up):
            return True
        node = up
    return bool(cancel_mode(node))


def _is_owed_undo(node: Node) -> bool:
    """An undo that did not complete stands, whatever becomes of its plan, until it is retried."""
    return node.role == "undo" and node.state.outcome in ("failed", "cancelled")
