"""From being reached to starting: expiry, a delay, a stop and gates, in that order."""

from .._base.snapshot import Failure
from . import lines
from .cancel import absorb_cancel, cancel_members, cancel_mode
from .lifecycle import conclude, fail_unstarted, release_permits
from .node import CLOSING, Node
from .spec import DebounceGate
from .stop import is_stopped
from .tickets import follow_debounced
from .tree import Tree


def wait(tree: Tree, node: Node) -> None:
    """Put a node that has been reached where it waits now, or open it."""
    state, gates = node.state, node.spec.gates
    if state.has_started_work():
        state.open(tree, node)
        return
    was_in = node.line
    is_early = state.run_at is not None and state.run_at > tree.now
    is_gated = state.permits < len(gates)
    if is_gated and gates[-1].cost > 1 and node.line == lines.GATED + gates[-1].name:
        tree.joined[gates[-1].name] = gates[-1]  # if it leaves, cheaper ones behind it may fit
    node.due = state.deadline if node.started_at is None else None

    # A container that could open does so even under a cancel, and its first members are reached.
    # Their `finally_` then runs whether the cancel came just before this or just after.
    if (state.has_function or is_early or is_gated) and cancel_mode(node):
        conclude(tree, node, "cancelled")
    elif node.due is not None and is_expired(node, tree.now) and not cancel_mode(node):
        fail_unstarted(tree, node, _expiry(node))
    elif is_early:
        assert state.run_at is not None
        release_permits(tree, node, used=False)  # if it was ready, and has been put off
        node.line = state.delay_line(node)
        node.due = min(state.run_at, node.due or state.run_at)
    elif (state.has_function or (node.line or "").startswith(lines.GATED)) and is_stopped(node):
        release_permits(tree, node, used=False)
        node.line = lines.stopped_line(node.root or node.id)
    elif is_gated:
        gate = gates[state.permits]
        node.line = lines.GATED + gate.name
        tree.joined[gate.name] = gate
        if node.up is not None and any(each.state.permits for each in node.up.path()):
            tree.nested.add(gate.name)
    else:
        if gates and not state.has_function:  # a rate counts it from now
            tree.released.setdefault("started", []).append(node.id)
        state.open(tree, node)
    if gates and type(gates[0]) is DebounceGate and node.line != was_in:
        follow_debounced(tree, node, was_in)


def watch_deadline(tree: Tree, node: Node) -> None:
    """An open container expires if none of its jobs starts in time."""
    state = node.state
    if is_expired(node, tree.now) and not absorb_cancel(node) and state.outcome is None:
        state.outcome, state.error = "failed", _expiry(node)
        cancel_members(tree, node)
        tree.failed.append(node)
    node.due = state.deadline if node.started_at is None and state.outcome is None else None


def is_expired(node: Node, now: int) -> bool:
    deadline = node.state.deadline
    return deadline is not None and deadline <= now and node.started_at is None


def may_start(node: Node, now: int) -> bool:
    """Whether a job in a ready line may run: marks above it may not have been passed down yet."""
    if node.state.permits < len(node.spec.gates):
        return False
    each: Node | None = node
    while each is not None:
        state = each.state
        if state.cancel.own or state.cancel.members or state.dispatched.stopped or state.deadline:
            expired = (each.stage < CLOSING and is_expired(each, now) for each in node.path())
            return not (is_called_off(node) or is_stopped(node) or any(expired))
        each = each.up
    return True


def is_called_off(node: Node) -> bool:
    return bool(cancel_mode(node)) and not node.state.is_winding_down()


def _expiry(node: Node) -> Failure:
    return Failure("Expired", "it had not started when it expired", job=node.name)
