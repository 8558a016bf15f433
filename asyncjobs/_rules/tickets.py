"""The order of `ordered` jobs. Each takes a ticket when it is reached, and the oldest goes first.

A permit lasts for one attempt. The ticket outlasts retries, snoozes, crashes and a failure.

A failed job holds back all but the jobs of its own plan without which it could never run again:
clean-up, and after a restart the steps before it. Those take a *pass* beside their ticket. While
the oldest ticket is a failed job's, the oldest pass of its plan goes.
"""

from itertools import pairwise

from . import lines
from .node import Node
from .spec import OrderGate
from .tree import Tree


def take_ticket(tree: Tree, node: Node) -> None:
    """A failed job that is restarted still has its earlier one too, and so goes first."""
    if type(gate := node.spec.gates[0]) is OrderGate:
        tree.new_tickets[node.id] = gate.name


def follow_debounced(tree: Tree, node: Node, was_in: str | None) -> None:
    """A debounced call has moved from one line to another. Until it starts, it may step back."""
    gate, line = node.spec.gates[0], node.line or ""
    if line == lines.GATED + gate.name:
        tree.new_tickets[node.id] = gate.name
    elif line.startswith((lines.DELAYED, lines.STOPPED)) and was_in and node.started_at is None:
        spend_ticket(tree, node)


def spend_ticket(tree: Tree, node: Node) -> None:
    if node.spec.gates and isinstance(gate := node.spec.gates[0], OrderGate):
        tree.new_tickets.pop(node.id, None)
        tree.spent_tickets.append(node.id)
        tree.joined[gate.name] = gate


def holds_back_the_rest(node: Node) -> bool:
    """For a job that has its outcome. One that expired did nothing that others must wait for."""
    gate, has_failed = node.spec.gates[0], node.state.outcome == "failed"
    is_strict = isinstance(gate, OrderGate) and not gate.skip_failed
    return is_strict and has_failed and node.started_at is not None


def takes_over(job: Node, failed: Node) -> bool:
    """Whether a job gets a failed one's ticket, as it runs instead: in a flow's next visit, say."""
    theirs = {up.id: node.position for node, up in pairwise(failed.path())}
    return any(0 <= theirs.get(up.id, -1) < node.position for node, up in later_members(job))


def later_members(job: Node) -> list[tuple[Node, Node]]:
    """Those on its path that were made after others, each with the plan that made it."""
    return [(n, up) for n, up in pairwise(job.path()) if up.state.makes_members and n.position > 0]


def has_dealt_with_failures(plan: Node) -> bool:
    """One of these that completes is done with its failed members: no restart runs them."""
    return plan.kind in ("flow", "workflow", "race") and plan.state.outcome == "completed"


def cleans_up(job: Node) -> bool:
    """If so, its plan cannot end, and so cannot be restarted, until it has run."""
    return any(each.role not in (None, "then") for each in job.path())


def is_restarted(job: Node) -> bool:
    return any(each.state.run.number for each in job.path())


def comes_before(job: Node, failed: Node) -> bool:
    """Whether a restart reaches the failed job only after this one, which was undone, say."""
    theirs = {up.id: node.position for node, up in pairwise(failed.path())}
    if job.id in theirs:  # the failed one is in its callback
        return True
    for node, up in pairwise(job.path()):
        if (other := theirs.get(up.id)) is not None:
            is_in_turn = not up.state.is_concurrent or up.spec.concurrency is not None
            return other < min(node.position, 0) or (is_in_turn and 0 <= node.position < other)
    return False


def has_lost_its_turn(failed: Node) -> bool:
    """After a restart, a `catch` may never run again, and a `finally_` only after all the rest."""
    path = failed.path()
    return any(each.role in ("catch", "finally") for each in path) and any(
        node.state.run.parents != up.state.run.number for node, up in pairwise(path)
    )
