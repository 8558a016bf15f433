"""Cancel and stop are each one mark on one node. These say what the marks above a node mean."""

from .node import CLOSING, HARD, Node


def cancel_mode(node: Node) -> int:
    """0 if no cancel reaches this node, else `SOFT` or `HARD`."""
    mode = node.state.cancel
    while (up := node.up) is not None:
        above = up.state
        if node.position >= 0:
            if above.cancel or above.cut:
                mode = max(mode, above.cancel, above.cut)
        elif node.role == "finally":
            break
        else:
            mode = max(mode, above.cancel)
        node = up
    return mode


def cancelled_branch(node: Node) -> Node | None:
    """The highest of `node` and its ancestors that a hard cancel reaches from its parent."""
    highest = None
    while (up := node.up) is not None and node.role != "finally":
        if up.state.cancel == HARD or (node.position >= 0 and up.state.cut == HARD):
            highest = node
        node = up
    return highest


def is_shielded(node: Node) -> bool:
    return any(each.role == "finally" for each in node.path())


def is_held(node: Node) -> bool:
    return node.top.state.held and not is_shielded(node)


def is_expired(node: Node, now: int) -> bool:
    deadline = node.state.deadline
    return deadline is not None and deadline <= now and node.started_at is None


def may_start(node: Node, now: int) -> bool:
    """Whether a job in a ready line may run: marks above it may be ahead of their sweep."""
    each: Node | None = node
    while each is not None:
        state = each.state
        if state.cancel or state.cut or state.held or state.deadline is not None:
            expired = (each.stage < CLOSING and is_expired(each, now) for each in node.path())
            return not (cancel_mode(node) or is_held(node) or any(expired))
        each = each.up
    return True
