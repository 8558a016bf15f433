"""The order of `ordered` jobs. Each takes a ticket when it is reached, and the oldest goes first.

A permit lasts for one attempt. The ticket outlasts retries, snoozes, crashes and a failure.
"""

from itertools import pairwise

from .node import Node
from .spec import OrderGate
from .tree import Tree


def take_ticket(tree: Tree, node: Node) -> None:
    """A failed job that is restarted still has its earlier one too, and so goes first."""
    if isinstance(gate := node.spec.gates[0], OrderGate):
        tree.new_tickets[node.id] = gate.name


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


def is_superseded(job: Node) -> bool:
    """Whether a plan around a failed job has gone on without it, as a flow does to a new visit."""
    return any(
        up.state.makes_members and 0 <= node.position < up.state.size - 1
        for node, up in pairwise(job.path())
    )
