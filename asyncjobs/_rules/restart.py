"""Restarting a plan or one of its members, and when that is refused."""

from itertools import pairwise

from .._base.errors import InvalidState
from .._base.text import printable
from .lifecycle import free_places, reach
from .marks import cancel_mode
from .node import CLOSING, DORMANT, ENDED, OPEN, WAITING, Node
from .rewind import refresh, resume_flow_at, rewind, withdraw
from .runs import is_forgotten, is_unreached, is_void
from .steering import lift_hold
from .tree import Record, Tree
from .views import status_of


def can_restart(node: Node) -> bool:
    status = status_of(node)
    if status == "completed":
        return node.state.flawed or node.state.owed
    return status in ("failed", "cancelled", "stopped")


def restart(tree: Tree, node: Node) -> None:
    """Run again what did not complete. The step after each node on its path must be at hand."""
    status, path = status_of(node), node.path()[::-1]
    if not can_restart(node):
        raise _refusal(node, f"it is {status}; only failed, stopped or cancelled work can be")
    root = path[0]
    if root.state.held:
        tree.records.append((root, Record("restart", "stopped", tree.now, run=root.state.run)))
        lift_hold(tree, root)
        if status == "stopped":
            return
    for parent, child in pairwise(path):
        if reason := _obstacle(tree, parent, child):
            raise _refusal(node, reason)

    # From the root down. A plan that completed is reopened for the one member alone.
    for each in path:
        if each.stage == ENDED:
            if each.up is not None:
                _send_back(tree, each.up, each)
            rewind(tree, each, reopen=each is not node and each.state.outcome == "completed")
        elif each.stage == DORMANT:
            refresh(tree, each)
    if root.stage == DORMANT:
        reach(tree, root, None)


def _send_back(tree: Tree, parent: Node, member: Node) -> None:
    """Have a plan come to one of its ended members again."""
    state = parent.state
    if state.flow is None and member.position >= state.cursor:
        return  # it is on its way there
    withdraw(tree, member)
    if state.flow is not None:
        resume_flow_at(state.flow, member.position)
        if parent.stage == OPEN:
            del state.flow.todo[:-1]  # it stopped itself and is in the same run, so nothing reruns
    elif parent.kind == "batch":
        state.again = tuple(sorted((*state.again, member.position)))
        state.flaws -= member.state.outcome != "completed"
    else:
        if state.active:
            _retract(tree, parent)
        state.cursor, state.carry = member.position, member.state.input
    tree.schedule(parent)


def _retract(tree: Tree, chain: Node) -> None:
    """Take a chain's current step, a job that has not started, back out of its line."""
    step = tree.at_hand(chain, chain.state.cursor - 1)
    assert step is not None
    free_places(tree, step, used=False)
    step.stage, step.line, step.due = DORMANT, None, None
    chain.state.active = 0
    tree.touch(step)


def _obstacle(tree: Tree, parent: Node, child: Node) -> str | None:
    """Why nothing at or below `child` can be restarted."""
    state = parent.state
    if child.position < 0:
        return f"it belongs to a callback; restart {parent.name}, which fires it again"
    is_live = parent.stage not in (DORMANT, ENDED)
    if is_live and (parent.stage == CLOSING or state.outcome is not None or cancel_mode(parent)):
        return f"{parent.name} is winding down; wait until it has ended"
    if parent.kind in ("job", "flow") and (is_void(child) or is_forgotten(parent)):
        return f"{parent.name} has been rerun from its beginning since"
    if child.stage != ENDED:
        return None
    if state.flow is not None:
        is_at_rest = not is_live or parent.line is not None
        is_latest = is_at_rest and child.position == state.flow.current
        if not is_latest or child.position in state.flow.abandoned:
            return f"{parent.name} has gone on from this step; restart the flow"
    elif parent.kind == "chain" and (later := tree.at_hand(parent, child.position + 1)):
        under_way = later.stage != ENDED and (later.kind != "job" or later.stage != WAITING)
        if not is_unreached(later) and (under_way or later.started_at is not None):
            return f"a later step, {later.name}, has started; dispatch it anew"
    return None


def _refusal(node: Node, reason: str) -> InvalidState:
    return InvalidState(printable(f"{node.name} cannot be restarted: {reason}"))
