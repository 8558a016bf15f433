"""Who is admitted at a gate."""

from collections.abc import Callable, Sequence

from . import lines
from .lifecycle import release_permits
from .node import Node
from .spec import Gate, LimitGate
from .tree import Tree


def next_gates(node: Node) -> Sequence[Gate]:
    """A limit and a rate are taken together: one held while waiting would delay other jobs."""
    rest = node.spec.gates[node.state.permits :]
    return rest if rest and isinstance(rest[0], LimitGate) else rest[:1]


def serve(
    tree: Tree, node: Node, at: str, taken: dict[str, int], is_served: Callable[[Node], bool]
) -> bool:
    """Admit a node that is first at a gate, or send it to wait elsewhere. False if it stays.

    `taken` counts the permits that are out, for each of its next gates.
    """
    gates = next_gates(node)
    full = [gate.name for gate in gates if taken[gate.name] >= gate.size]
    if node.state.has_function and not is_served(node):
        park(tree, node)
    elif at in full:
        return False
    elif full:
        node.line = lines.GATED + full[0]
        tree.touch(node)
    else:
        for gate in gates:
            taken[gate.name] += 1
            tree.granted.append((node, gate))
        node.state.permits += len(gates)
        tree.schedule(node)
    return True


def park(tree: Tree, job: Node) -> None:
    """No worker would start this job, so it must not keep a permit from those that can run."""
    release_permits(tree, job, used=False)
    job.line = lines.job_line(lines.PARKED, job.queue, job.name)
    tree.touch(job)
