"""Shared snoozes. One closes a job's rate, or all calls of a job that has none.

When its time has come, one job goes first, the probe. If that does not snooze, the rest follow.
"""

from .node import Node
from .spec import Gate, RateGate
from .tree import Tree

OF_JOB = "job::"


def shared_gate(job: Node) -> Gate:
    """What a shared snooze of this job closes."""
    gates = job.spec.gates
    return gates[-1] if gates and isinstance(gates[-1], RateGate) else Gate(OF_JOB + job.name)


def closed_by(job: Node) -> tuple[str, ...]:
    """The names of the snoozes that hold this job back."""
    return tuple({OF_JOB + job.name, shared_gate(job).name})


def close(tree: Tree, job: Node, after: int) -> None:
    gate, until = shared_gate(job), tree.now + after
    tree.snoozed[gate.name] = max(until, tree.snoozed.get(gate.name, 0))
    tree.joined[gate.name] = gate
    tree.reminders.append((gate, until))


def probe_ended(tree: Tree, job: Node, *, got_through: bool) -> None:
    """Either the rest follow now, or another goes first."""
    gate = shared_gate(job)
    tree.joined[gate.name] = gate
    if got_through:
        tree.reopened += [(name, job.id) for name in closed_by(job)]
