"""What users do to dispatched work: cancel, stop and restart."""

from itertools import pairwise

from .._base.errors import InvalidState
from .._base.text import printable
from .lifecycle import free_places, reach
from .marks import cancel_mode
from .node import CLAIMED, CLOSING, DORMANT, ENDED, HARD, OPEN, SOFT, WAITING, Node
from .rewind import rewind, withdraw
from .tree import Record, Tree
from .views import is_unreached, status_of


def cancel(tree: Tree, node: Node, *, interrupt: bool, progress: float) -> bool:
    """Mark a node as cancelled. True if that is how it will end."""
    if status_of(node) in ("completed", "failed", "cancelled"):
        return False
    if node.stage == ENDED:  # from an earlier run, and waiting to be released again
        rewind(tree, node)
    state = node.state
    if state.held:
        _lift_hold(tree, node)
    if state.outcome == "failed" and node.stage == OPEN:
        return False  # the failure came first, and its `catch` is due
    state.cancel = max(state.cancel, HARD if interrupt else SOFT)
    tree.marked.append(node)
    tree.schedule(node)
    if state.outcome not in (None, "cancelled"):
        return False
    if state.frozen_progress is None:
        state.frozen_progress = progress
    return interrupt or node.stage != CLAIMED


def stop(tree: Tree, root: Node) -> bool:
    """Put a hold on a dispatched plan. False if it has ended or is being cancelled."""
    if root.stage == ENDED or root.state.cancel or root.state.outcome == "cancelled":
        return False
    root.state.held, root.state.unparking = True, False
    tree.marked.append(root)
    tree.schedule(root)
    return True


def can_restart(node: Node) -> bool:
    status = status_of(node)
    if status == "completed":
        return node.state.flawed or node.state.owed
    return status in ("failed", "cancelled", "stopped")


def restart(tree: Tree, node: Node) -> None:
    """Run again what did not complete. The step after each node on its path must be at hand."""
    if not can_restart(node):
        raise _refusal(
            node, f"it is {status_of(node)}; only failed, stopped or cancelled work can be"
        )
    path, status = node.path(), status_of(node)
    root = path[-1]
    if root.state.held:
        tree.records.append((root, Record("restart", "stopped", tree.now, run=root.state.run)))
        _lift_hold(tree, root)
        if status == "stopped" or any(each.line and each.kind == "flow" for each in path):
            return  # a flow that stopped itself knows where to resume

    for child, above in pairwise(path):
        _check_can_reopen(tree, node, child, above)
    ended = [each for each in path if each.stage in (DORMANT, ENDED)]
    was_flaw = ended[-1].state.outcome != "completed"
    below = None
    for each in ended:
        if each.stage == ENDED:
            withdraw(tree, each)
            if below is not None and each.state.flow is not None:
                each.state.flow.todo, each.state.flow.finished = [below.position], False
            # A plan that completed is reopened for this one member alone.
            rewind(tree, each, below if each.state.outcome == "completed" else None)
        below = each

    highest = ended[-1]
    if (parent := highest.up) is None:
        reach(tree, highest, None)
        return
    state = parent.state
    if parent.kind == "batch":
        state.again += (highest.position,)
        state.flaws -= was_flaw
    else:
        if state.active:
            _retract(tree, parent)
        state.cursor, state.carry = highest.position, highest.state.input
    tree.schedule(parent)


def _lift_hold(tree: Tree, root: Node) -> None:
    root.state.held, root.state.unparking = False, True
    tree.schedule(root)


def _check_can_reopen(tree: Tree, node: Node, child: Node, parent: Node) -> None:
    state = parent.state
    if child.position < 0:
        raise _refusal(
            node, f"it belongs to a callback; restart {parent.name}, which fires it again"
        )
    if parent.stage not in (DORMANT, ENDED):
        if parent.stage == CLOSING or state.outcome is not None or cancel_mode(parent):
            raise _refusal(node, f"{parent.name} is winding down; wait until it has ended")
        if parent.stage == WAITING or (state.flow is None and child.position >= state.cursor):
            raise _refusal(node, f"{parent.name} is being restarted; wait until it reaches this")
    if child.stage != ENDED:
        return
    if parent.kind == "job" and child.position != state.size - 1:
        raise _refusal(node, f"{parent.name} has run again and returned another plan")
    if state.flow is not None:
        is_latest = parent.stage == ENDED and child.position == state.flow.current
        if not is_latest or child.position in state.flow.abandoned:
            raise _refusal(node, f"{parent.name} has gone on from this step; restart the flow")
    elif parent.kind == "chain" and (later := tree.at_hand(parent, child.position + 1)):
        under_way = later.stage != ENDED and (later.kind != "job" or later.stage != WAITING)
        if not is_unreached(later) and (under_way or later.started_at is not None):
            raise _refusal(node, f"a later step, {later.name}, has started; dispatch it anew")


def _retract(tree: Tree, chain: Node) -> None:
    """Take a chain's current step, a job that has not started, back out of its line."""
    step = tree.at_hand(chain, chain.state.cursor - 1)
    assert step is not None
    free_places(tree, step, used=False)
    step.stage, step.line, step.due = DORMANT, None, None
    chain.state.active = 0
    tree.touch(step)


def _refusal(node: Node, reason: str) -> InvalidState:
    return InvalidState(printable(f"{node.name} cannot be restarted: {reason}"))
