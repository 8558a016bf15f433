"""The nodes that one operation has at hand, and everything that the rules ask of it."""

from collections.abc import Callable, Iterator
from typing import Literal

import msgspec

from .._base.snapshot import Failure
from .node import DORMANT, Node, member_key
from .spec import Blueprint, Gate, Spec
from .state import KINDS
from .turns import Decision

CHUNK = 250
"""How many members one transaction loads for release or cancel. A timer goes on with the rest."""

# Chains may overdraw by this many chunks, so that those of a chunk can all take their first step.
_OVERDRAFT = 8

type NewIds = Iterator[tuple[int, int]]
"""An id and a token for each node to be made."""
Release = Literal["started", "used", "unused", "collected"]


class Past(msgspec.Struct, omit_defaults=True, gc=False):
    """A piece of history that the node itself no longer shows."""

    kind: Literal["attempt", "run", "restart", "stop"]
    status: str
    finished_at: int
    started_at: int | None = None
    run: int = 0
    parent_run: int = 0
    attempt: int = 0
    exit_status: str | None = None
    error: Failure | None = None
    note: str | None = None
    ready_at: int | None = None
    worker: str | None = None


class BrokenPlan(Exception):
    """A stored row cannot be read, or the rules cannot be applied to it."""

    def __init__(self, root: int, node: int, cause: str) -> None:
        super().__init__(cause)
        self.root, self.node = root, node


class Tree:
    def __init__(self, now: int) -> None:
        self.now = now
        self.nodes: dict[int, Node] = {}
        self._children: dict[tuple[int, int], Node] = {}
        self.budget = CHUNK

        # What the rules have yet to look at.
        self.agenda: dict[int, Node] = {}
        self.ended: list[Node] = []
        self.decisions: dict[int, tuple[Decision, NewIds]] = {}

        # What they need before they can go on.
        self.wanted: list[tuple[Node, int, int]] = []
        self.wanted_steps: dict[int, tuple[Node, str, Callable[[Blueprint, NewIds], None]]] = {}
        self.resuming: dict[int, Node] = {}
        self.wanted_mail: dict[int, Node] = {}
        self.wanted_undos: dict[int, Node] = {}

        # What is to be saved.
        self.created: list[Node] = []
        self.changed: dict[int, Node] = {}
        self.new_specs: dict[int, Spec] = {}
        self.moved: list[tuple[int, Node, int]] = []
        """A hidden node, the batch that its members go to, and their first position there."""
        self.history: list[tuple[Node, Past]] = []
        self.undo_news: list[tuple[Literal["due", "failed", "done", "dropped"], Node]] = []
        self.output: list[tuple[int, Node, int, str]] = []
        """Each entry's position, its job, the attempt and the value."""
        self.joined: dict[str, Gate] = {}
        """The gates whose lines have grown."""
        self.nested: set[str] = set()
        """Those of them whose new waiter is inside a plan that holds a permit."""
        self.granted: list[tuple[Node, Gate]] = []
        self.released: dict[Release, list[int]] = {}
        self.reminders: list[tuple[Gate, int]] = []
        """Gates to look at again, and when."""
        self.new_tickets: dict[int, str] = {}
        """By node id, the gates at which ordered jobs take their places."""
        self.spent_tickets: list[int] = []
        self.holding_back: list[Node] = []
        """Members that have just failed, and keep their tickets."""
        self.past_failures: list[Node] = []
        """Plans that are done with their failed jobs, whose tickets are spent too."""
        self.snoozed: dict[str, int] = {}
        """What a shared snooze closes, and until when."""
        self.reopened: list[tuple[str, int]] = []
        """What a job went first at without snoozing, and that job."""

        # What others must hear of.
        self.marked: list[Node] = []
        """Newly cancelled or stopped, which workers that have jobs below them must act on."""
        self.failed: list[Node] = []
        """Failed for good, with no attempt to log that."""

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

    def want_step(self, node: Node, step: str, use: Callable[[Blueprint, NewIds], None]) -> None:
        """Ask for a blueprint in the node's `args`. It counts, or a loop could go on for ever."""
        if self._has_credit():
            self.budget -= 1
            self.wanted_steps[node.id] = node, step, use
        else:
            self.postpone(node)

    def postpone(self, node: Node) -> None:
        """Leave the rest of this node's work to a later transaction."""
        node.due = self.now

    def graft(self, plan: Blueprint, ids: NewIds, up: Node | None, position: int) -> Node:
        """Make dormant nodes for a blueprint."""
        parent = None if up is None else up.id
        if plan.staged is None:
            id, token = next(ids)
            node = Node(
                None, parent, position, "pending", DORMANT, None, None, None, 0, None, None, None,
                None, None, plan.queue, plan.priority, KINDS[plan.kind](total=plan.jobs), id, token,
                plan.kind, plan.name, self.now, plan.spec, plan.args,
            )  # fmt: skip
            node.state.start(node)
            self.created.append(node)
        else:
            node = self.nodes[plan.staged.id]
            node.parent, node.position, node.stage, node.due = parent, position, DORMANT, None
            node.state.total = plan.jobs
            self.touch(node)
        if plan.key is not None and up is not None:
            node.key = member_key(up, plan.key)
        node.up = up
        self.register(node)
        for member in plan.members:
            self.graft(member, ids, node, node.state.size)
            node.state.size += 1
        if plan.callbacks:
            for index, callback in enumerate(plan.callbacks):
                self.graft(callback, ids, node, -1 - index)
        return node

    def _has_credit(self) -> bool:
        return self.budget > -_OVERDRAFT * CHUNK

    def _want(self, node: Node, positions: range) -> None:
        if positions:
            self.budget -= len(positions)
            ends = positions[0], positions[-1]
            self.wanted.append((node, min(ends), max(ends)))
        else:
            self.postpone(node)
