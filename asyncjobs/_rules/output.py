"""A dispatched plan's output, which is numbered under its root's lock so that it has no gaps."""

from collections.abc import Sequence

from msgspec.structs import replace

from .node import Node
from .tree import Tree


def emit(tree: Tree, node: Node, attempt: int, values: Sequence[str]) -> None:
    root = node.top
    before = root.state.dispatched
    tree.output += [(n, node, attempt, value) for n, value in enumerate(values, before.output + 1)]
    root.state.dispatched = replace(before, output=before.output + len(values))
    tree.touch(root)
