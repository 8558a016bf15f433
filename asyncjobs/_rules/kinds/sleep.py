"""Sleeps: a timer, and the result of the step before."""

from typing import ClassVar, Self

from ..._base.time import to_datetime
from ..cancel import absorb_cancel
from ..lifecycle import conclude
from ..node import OPEN, Node
from ..state import State, kind
from ..tree import Tree


@kind("sleep")
class SleepState(State):
    since: int | None = None
    until: int | None = None

    passes_input_on: ClassVar[bool] = True

    def start(self, node: Node) -> None:
        self.total = 0

    def open(self, tree: Tree, node: Node) -> None:
        State.open(self, tree, node)
        if self.since is None:
            lasts = node.spec.lasts
            self.since = tree.now
            self.until = node.spec.until if lasts is None else tree.now + lasts
        self.run_at = self.until

    def advance(self, tree: Tree, node: Node) -> None:
        if absorb_cancel(node) or self.outcome is not None:
            conclude(tree, node, "cancelled")
        elif self.is_time_up(tree, node):
            self.source, node.started_at = self.input, self.since
            conclude(tree, node, "completed")

    def is_time_up(self, tree: Tree, node: Node) -> bool:
        """If not, it sets the timer."""
        if self.until is not None and self.until > tree.now:
            node.due = min(self.until, node.due or self.until)
        return self.until is not None and self.until <= tree.now

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        self.since, self.until = old.since, old.until

    def waits_for(self, node: Node) -> str | None:
        return f"sleeps{self.until_text()}" if node.stage == OPEN else None

    def until_text(self) -> str:
        if self.until is None:
            return ""
        return f" until {to_datetime(self.until):%Y-%m-%d %H:%M:%S} UTC"
