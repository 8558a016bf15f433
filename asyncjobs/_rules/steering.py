"""What a caller may do to stored work, besides stopping and restarting it."""

from msgspec.structs import replace

from .._base.errors import InvalidState
from .._base.text import printable
from .gates import collect_gate
from .kinds.batch import BatchState
from .lifecycle import release_permits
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
    if state.outcome in ("failed", "completed") and node.stage == OPEN:
        return False  # the failure or the win came first, and its callbacks are due
    mode = max(state.cancel.own, INTERRUPT if interrupt else LET_FINISH)
    state.cancel = replace(state.cancel, own=mode)
    node.unique_key = None  # an equal call that comes now must run, not share this one's end
    tree.marked.append(node)
    tree.schedule(node)
    if state.outcome not in (None, "cancelled"):
        return False
    if state.cancel.progress is None:
        state.cancel = replace(state.cancel, progress=progress)
    return interrupt or node.stage != CLAIMED or state.has_steps


def update(tree: Tree, node: Node, at: int | None, priority: int | None, queue: str | None) -> None:
    """Change when, how urgently or where a node that waits is to start."""
    state, status = node.state, status_of(node)
    if node.stage != WAITING or state.has_started_work() or status == "cancelling":
        if status != "pending":
            reason = f"it is {status}; only work that waits to start can be"
        elif node.stage == OPEN and node.kind in ("sleep", "wait"):
            reason = f"a {node.kind} keeps its time; to end one early, race it against a signal"
        elif node.stage == OPEN:
            reason = "its members are in their queues already; update those, from members()"
        else:
            reason = "its plan has not reached it yet"
        raise InvalidState(printable(f"{node.name} cannot be updated: {reason}"))
    if not state.has_function and (priority is not None or queue is not None):
        raise InvalidState(
            printable(f"{node.name} is a {node.kind}: only jobs have a queue and a priority")
        )
    if queue not in (None, node.queue) and collect_gate(node):
        raise InvalidState(printable(f"{node.name} is collected, with the calls of its own queue"))
    if at is not None:
        state.run_at = max(at, tree.now)
    if priority is not None:
        node.priority = priority
    if queue not in (None, node.queue):
        node.queue = queue or node.queue
        release_permits(tree, node, used=False)  # no worker may serve that queue
    tree.schedule(node)


def growing_batch(node: Node) -> BatchState:
    """The state of a batch that can take more members."""
    if type(node.state) is not BatchState:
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


def debounce(tree: Tree, node: Node, call: Blueprint) -> None:
    """Put a bare call off, for itself or for an equal one, whose arguments it then takes."""
    state, spec, now = node.state, call.spec, tree.now
    assert node.stage == WAITING and spec.debounce is not None
    wait, max_wait = spec.debounce
    quiet_at = now + wait if max_wait is None else min(now + wait, node.created_at + max_wait)
    asked_for = now + (spec.delay or 0) if spec.at is None else spec.at
    state.run_at = max(quiet_at, asked_for)
    state.deadline = now + spec.expires_after if spec.expires_after else spec.expires_at
    if (spec.gates, call.queue) != (node.spec.gates, node.queue):  # other arguments, other keys
        release_permits(tree, node, used=False)
    node.queue, node.priority, node.args = call.queue, call.priority, call.args
    if (spec := replace(spec, tenant=node.tenant, tags=node.spec.tags)) != node.spec:
        node.spec = tree.new_specs[node.id] = spec
    tree.schedule(node)
