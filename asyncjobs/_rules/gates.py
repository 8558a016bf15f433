"""Who is admitted at a gate."""

from collections.abc import Callable, Sequence

import msgspec

from . import lines
from .lifecycle import release_permits
from .node import Node
from .spec import CollectGate, Gate, LimitGate
from .tree import Tree

_PRIORITIES_KEPT = 16


class Memory(msgspec.Struct, omit_defaults=True, gc=False):
    """What a gate keeps from one admission to the next, while it has a permit out or is closed."""

    cost: int = 1
    """That of the latest permit, from which to guess how many waiters fit."""
    last_tenants: dict[int, str] = {}
    """For each priority, the tenant that was served last."""


class GateState(msgspec.Struct, gc=False):
    taken: int = 0
    """The cost of the permits that are out."""
    memory: Memory = msgspec.field(default_factory=Memory)
    is_closed: bool = False
    """It admits nobody for now, whatever room it has."""
    admits_one: bool = False

    def has_room_for(self, gate: Gate) -> bool:
        return not self.is_closed and self.taken + gate.cost <= gate.size

    def how_many_fit(self, size: int) -> int:
        """About."""
        fit = 0 if self.is_closed else -((self.taken - size) // self.memory.cost)
        return min(fit, 1) if self.admits_one else fit

    def note_served(self, priority: int, tenant: str) -> None:
        last = self.memory.last_tenants
        if last.pop(priority, None) or tenant:
            last[priority] = tenant
        if len(last) > _PRIORITIES_KEPT:
            del last[next(iter(last))]


def next_gates(node: Node) -> Sequence[Gate]:
    """A limit and a rate are taken together: one held while waiting would delay other jobs."""
    rest = node.spec.gates[node.state.permits :]
    return rest if rest and isinstance(rest[0], LimitGate) else rest[:1]


def collect_gate(node: Node) -> CollectGate | None:
    gates = node.spec.gates
    return gates[0] if gates and isinstance(gates[0], CollectGate) else None


def serve(
    tree: Tree, node: Node, at: str, states: dict[str, GateState], is_served: Callable[[Node], bool]
) -> bool:
    """Admit a node that is first at a gate, or send it to wait elsewhere.

    False if it stays. All behind it then stay too, so that a large cost is not overtaken.
    """
    gates = next_gates(node)
    full = [gate.name for gate in gates if not states[gate.name].has_room_for(gate)]
    if node.state.has_function and not is_served(node):
        park(tree, node)
    elif at in full:
        return False
    elif full:
        node.line = lines.GATED + full[0]
        tree.touch(node)
    else:
        for gate in gates:
            state = states[gate.name]
            state.taken += gate.cost
            state.memory.cost, state.is_closed = max(1, gate.cost), state.admits_one
            tree.granted.append((node, gate))
        node.state.permits += len(gates)
        tree.schedule(node)
    states[at].note_served(node.priority, node.tenant)
    return True


def park(tree: Tree, job: Node) -> None:
    """No worker would start this job, so it must not keep a permit from those that can run."""
    release_permits(tree, job, used=False)
    job.line = lines.job_line(lines.PARKED, job.queue, job.name)
    tree.touch(job)
