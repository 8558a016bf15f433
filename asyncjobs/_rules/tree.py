"""The nodes that one operation has at hand, and everything that the rules ask of it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import msgspec

from .._base.snapshot import Failure
from .node import DORMANT, FlowState, Node, State
from .spec import Blueprint, Gate

CHUNK = 250
"""How many members one transaction loads for release or cancel. A timer goes on with the rest."""

# Chains may overdraw by this many chunks, so that those of a chunk can all take their first step.
_OVERDRAFT = 8


class Record(msgspec.Struct, omit_defaults=True, gc=False):
    """A piece of history that the node itself no longer shows."""

    kind: Literal["attempt", "run", "restart"]
    status: str
    finished_at: int
    started_at: int | None = None
    run: int = 0
    parent_run: int = 0
    attempt: int = 0
    exit_status: str | None = None
    error: Failure | None = None
    note: str | None = None


class Tree:
    def __init__(self, now: int) -> None:
        self.now = now
        self.nodes: dict[int, Node] = {}
        self._children: dict[tuple[int, int], Node] = {}
        self.budget = CHUNK

        # What the rules have yet to look at.
        self.agenda: dict[int, Node] = {}
        self.ended: list[Node] = []

        # What they need before they can go on.
        self.wanted: list[tuple[Node, int, int]] = []
        self.wanted_visits: dict[int, tuple[Node, str]] = {}
        self.wanted_parked: dict[int, Node] = {}

        # What is to be saved.
        self.created: list[Node] = []
        self.changed: dict[int, Node] = {}
        self.records: list[tuple[Node, Record]] = []
        self.knocks: dict[str, Gate] = {}
        self.taken: list[tuple[Node, Gate]] = []
        self.freed: dict[Literal["started", "used", "unused"], list[int]] = {}
        self.marked: list[Node] = []
        """Nodes with a new mark, which workers that have jobs below them must act on."""

    @property
    def has_members(self) -> bool:
        return bool(self._children)

    def register(self, node: Node) -> None:
        self.nodes[node.id] = node
        if node.parent is not None:
            self._children[node.parent, node.position] = node

    def touch(self, node: Node) -> None:
        self.changed[node.id] = node

    def schedule(self, node: Node) -> None:
        self.agenda[node.id] = self.changed[node.id] = node

    def at_hand(self, node: Node, position: int) -> Node | None:
        return self._children.get((node.id, position))

    def child(self, node: Node, position: int) -> Node | None:
        """One child. None means that `node` is scheduled again once the child is at hand."""
        child = self._children.get((node.id, position))
        if child is None:
            self._want(node, range(position, position + self._has_credit()))
        return child

    def children(self, node: Node, positions: range) -> list[Node]:
        """As many of these children as are at hand, from the first on. Empty as `child` is None."""
        found = []
        for position in positions:
            if (child := self._children.get((node.id, position))) is None:
                break
            found.append(child)
        if not found:
            self._want(node, positions[: max(self.budget, 0)])
        return found

    def want_visit(self, flow: Node, step: str) -> None:
        """Ask for a new visit. It counts, or a loop that ran no job would never commit."""
        if self._has_credit():
            self.budget -= 1
            self.wanted_visits[flow.id] = flow, step
        else:
            self.postpone(flow)

    def postpone(self, node: Node) -> None:
        """Leave the rest of this node's work to a later transaction."""
        node.due = self.now

    def _has_credit(self) -> bool:
        return self.budget > -_OVERDRAFT * CHUNK

    def _want(self, node: Node, positions: range) -> None:
        if positions:
            self.budget -= len(positions)
            ends = positions[0], positions[-1]
            self.wanted.append((node, min(ends), max(ends)))
        else:
            self.postpone(node)

    def graft(
        self, plan: Blueprint, keys: Iterator[tuple[int, int]], up: Node | None, position: int
    ) -> Node:
        """Make dormant nodes for a blueprint. `keys` gives each its id and token."""
        parent = None if up is None else up.id
        if plan.staged is None:
            id, token = next(keys)
            node = Node(
                None, parent, position, "pending", DORMANT, None, None, None, 0, None, None, None,
                None, None, State(), id, token, plan.kind, plan.name, plan.queue, plan.priority,
                self.now, plan.spec, plan.args,
            )  # fmt: skip
            self.created.append(node)
        else:
            node = self.nodes[plan.staged]
            node.parent, node.position, node.stage, node.due = parent, position, DORMANT, None
            self.touch(node)
        node.up = up
        self.register(node)
        if plan.kind != "job":
            state = node.state
            state.total = plan.jobs
            for member in plan.members:
                self.graft(member, keys, node, state.size)
                state.size += 1
            if plan.kind == "flow":
                state.flow = first_flow_state(node)
        for index, callback in enumerate(plan.callbacks):
            self.graft(callback, keys, node, -1 - index)
        return node


def first_flow_state(node: Node) -> FlowState:
    return FlowState(todo=[route.step for route in node.spec.routes[:1]])
