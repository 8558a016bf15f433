"""What every node goes through: being reached, getting its outcome, and ending."""

from .._base.snapshot import Failure
from .marks import cancel_mode
from .node import BLEMISHED, CLAIMED, CLOSING, ENDED, OPEN, WAITING, Node, Outcome
from .spec import PLAIN
from .tree import Tree


def reach(tree: Tree, node: Node, input: int | None) -> None:
    state, spec, up = node.state, node.spec, node.up
    node.stage = WAITING
    if up is not None:
        node.root = up.root or up.id
        state.input, state.parent_run, state.run_at = input, up.state.run, tree.now
    elif state.run:
        state.run_at = tree.now
    if spec is not PLAIN and not state.prompt:
        if spec.delay or spec.at is not None:
            state.run_at = tree.now + spec.delay if spec.delay else spec.at
        state.deadline = tree.now + spec.expires_after if spec.expires_after else spec.expires_at
    tree.schedule(node)


def absorb_cancel(node: Node) -> int:
    """Let a cancel from above set a container's outcome, if nothing else has."""
    mode = cancel_mode(node)
    if mode and node.state.outcome is None:
        node.state.outcome = "cancelled"
    return mode


def pass_down(tree: Tree, node: Node, position: int) -> None:
    """Have the child that is under way notice a cancel."""
    child = tree.child(node, position)
    if child is not None and child.stage != ENDED:
        tree.schedule(child)


def conclude(tree: Tree, node: Node, outcome: Outcome, error: Failure | None = None) -> None:
    """All of the node's own work has stopped. `outcome` applies unless it has one."""
    state = node.state
    if state.outcome is None:
        state.outcome, state.error = outcome, error
    node.line = node.due = None
    # Members that were never reached stay dormant: only the counts say that they are cancelled.
    if never := state.total - state.completed - state.failed - state.cancelled:
        tally(tree, node, cancelled=never)
        if state.flow is not None:
            state.unreached = never
    if node.spec.callbacks:
        node.stage = CLOSING
        if state.outcome != "cancelled":
            clean = state.outcome == "completed" and not state.flawed
            state.due_role = "then" if clean else "catch"
            state.carry = node.id if clean else state.input
        tree.schedule(node)
    else:
        finish(tree, node)


def finish(tree: Tree, node: Node) -> None:
    state = node.state
    assert state.outcome is not None
    node.stage, node.status, node.finished_at = ENDED, state.outcome, tree.now
    node.due = node.twin = None
    if node.started_at is None and state.outcome == "completed":
        node.started_at = tree.now  # an empty plan
    if state.places:
        free_places(tree, node, used=False)
    if node.up is None:
        state.held = state.unparking = False
        if state.tolerated and state.outcome == "completed":
            node.status = BLEMISHED
    else:
        if node.position >= 0:
            node.up.state.ended += 1
            node.ordinal = node.up.state.ended
        tree.ended.append(node)
    tree.changed[node.id] = node


def free_places(tree: Tree, node: Node, *, used: bool) -> None:
    if node.state.places:
        node.state.places = 0
        tree.freed.setdefault("used" if used else "unused", []).append(node.id)


def tally(
    tree: Tree,
    node: Node | None,
    total: int = 0,
    completed: int = 0,
    failed: int = 0,
    cancelled: int = 0,
    tolerated: int = 0,
) -> None:
    """Change the counts of `node` and of each plan that it is a member of."""
    while node is not None:
        state = node.state
        state.total += total
        state.completed += completed
        state.failed += failed
        state.cancelled += cancelled
        state.tolerated += tolerated
        tree.changed[node.id] = node
        node = node.up if node.position >= 0 else None


def container_of(node: Node) -> Node | None:
    """The plan whose counts include this node's."""
    return node.up if node.position >= 0 else None


def unfinished_status(node: Node) -> str:
    """The status to store for a node that has not ended."""
    state, stage = node.state, node.stage
    if state.held:
        return "stopping"  # until the workspace has seen that nothing runs
    if state.outcome == "cancelled" or (state.outcome and stage == OPEN):
        return "cancelling"
    if state.cancel and stage < CLOSING:
        return "cancelling"
    if stage == CLAIMED or (stage >= OPEN and node.started_at is not None):
        return "running"
    return "pending"
