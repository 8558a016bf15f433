"""What a caller may do to stored work, besides stopping and restarting it."""

from msgspec.structs import replace

from .._base.errors import InvalidState
from .._base.text import printable
from .kinds.batch import BatchState
from .node import CLAIMED, OPEN, WAITING, Node
from .rewind import refresh
from .runs import is_cancel_coming, is_unreached, restarts_above
from .spec import Blueprint
from .state import INTERRUPT, LET_FINISH
from .stop import lift_stop
from .tree import Tree
from .views import status_of


def cancel(tree: Tree, node: Node, *, interrupt: bool, progress: float) -> bool:
    """Mark a node as cancelled. True if that is how it will end."""
    if status_of(node) in ("completed", "failed", "cancelled"):
        return False
    if is_unreached(node):
        for each in [each for each in reversed(node.path()) if is_unreached(each)]:
            refresh(tree, each)
        node.state.cancel = replace(node.state.cancel, restarts_above=restarts_above(node))
    state = node.state
    if state.dispatched.stopped:
        lift_stop(tree, node)
    if state.outcome == "failed" and node.stage == OPEN:
        return False  # the failure came first, and its `catch` is due
    mode = max(state.cancel.own, INTERRUPT if interrupt else LET_FINISH)
    state.cancel = replace(state.cancel, own=mode)
    node.unique_key = None  # an equal call that comes now must run, not share this one's end
    tree.marked.append(node)
    tree.schedule(node)
    if state.outcome not in (None, "cancelled"):
        return False
    if state.cancel.progress is None:
        state.cancel = replace(state.cancel, progress=progress)
    return interrupt or node.stage != CLAIMED


def growing_batch(node: Node) -> BatchState:
    """The state of a batch that can take more members."""
    if not isinstance(node.state, BatchState):
        raise InvalidState(printable(f"{node.name} is a {node.kind}: only a batch can grow"))
    has_outcome = node.state.outcome is not None and not is_unreached(node)
    if has_outcome or is_cancel_coming(node) or status_of(node) == "cancelled":
        raise InvalidState(
            printable(f"{node.name} has its outcome and cannot grow: dispatch the plans instead")
        )
    return node.state


def merge(tree: Tree, node: Node, call: Blueprint) -> None:
    """Let a unique call that has not started serve an equal one too, as early as either asks."""
    state, spec, now = node.state, call.spec, tree.now
    assert node.stage == WAITING
    own_time = max(now, state.run_at or now)
    time = max(now, now + (spec.delay or 0) if spec.at is None else spec.at)
    deadline = now + spec.expires_after if spec.expires_after else spec.expires_at
    before = state.run_at, state.deadline, node.queue, node.priority
    if (time, -call.priority) < (own_time, -node.priority):
        node.queue = call.queue
    if time < own_time:
        state.run_at = time
    node.priority = max(node.priority, call.priority)
    state.deadline = deadline and state.deadline and max(deadline, state.deadline)
    if before != (state.run_at, state.deadline, node.queue, node.priority):
        tree.schedule(node)
