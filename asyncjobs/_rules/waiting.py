"""From being reached to being ready: expiry, holds, delays and gates, in that order."""

from .._base.snapshot import Failure
from . import lines
from .lifecycle import conclude, free_places, tally
from .marks import cancel_mode, is_expired, is_held
from .node import OPEN, Node
from .tree import Tree

SUSPECT_AFTER = 2
"""With this many crashes a job runs apart from others like it, which finds the one to blame."""


def approach(tree: Tree, node: Node) -> None:
    """Put a waiting node where it belongs now."""
    state = node.state
    if state.returned:  # restarted after its function had returned
        if state.continued:
            open_up(node)
        else:
            conclude(tree, node, "completed")
        return

    is_job = node.kind == "job"
    early = state.run_at is not None and state.run_at > tree.now
    gates = node.spec.gates
    node.due = state.deadline if node.started_at is None else None
    # A container that could open does so even under a cancel, and its first members are reached.
    # Their `finally_` then runs whether the cancel came just before this or just after.
    if (is_job or early or state.places < len(gates)) and cancel_mode(node):
        conclude(tree, node, "cancelled")
    elif node.due is not None and is_expired(node, tree.now) and not cancel_mode(node):
        if is_job:
            tally(tree, node, failed=1)
        conclude(tree, node, "failed", expiry(node))
    elif early:
        assert state.run_at is not None
        prefix = lines.BACKOFF if state.postponed == "backoff" else lines.DELAYED
        node.line = lines.job_line(prefix, node.queue, node.name) if is_job else None
        node.due = min(state.run_at, node.due or state.run_at)
    elif (is_job or (node.line or "").startswith(lines.GATED)) and is_held(node):
        free_places(tree, node, used=False)
        node.line = lines.held_line(node.root or node.id)
    elif state.places < len(gates):
        gate = gates[state.places]
        node.line = lines.GATED + gate.name
        tree.knocks[gate.name] = gate
    elif is_job:
        prefix = lines.SUSPECT if state.crashes >= SUSPECT_AFTER else lines.READY
        node.line = lines.job_line(prefix, node.queue, node.name)
    else:
        open_up(node)


def admit(tree: Tree, node: Node) -> None:
    """Give a node a place at the gate that it waits at."""
    tree.taken.append((node, node.spec.gates[node.state.places]))
    node.state.places += 1
    tree.schedule(node)


def open_up(node: Node) -> None:
    state = node.state
    node.stage, node.line = OPEN, None
    if node.kind == "job":
        state.cursor = state.size - 1  # earlier ones are from before a rerun
    if state.flow is not None:
        if state.flow.current is None:
            state.flow.input = state.input
    else:
        state.carry = state.input


def expiry(node: Node) -> Failure:
    return Failure("Expired", "it had not started when it expired", job=node.name)
