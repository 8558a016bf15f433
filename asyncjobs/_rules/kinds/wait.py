"""Waits for a signal: a sleep that a value from the plan's mailbox cuts short."""

from typing import ClassVar, Literal, Self

from msgspec.structs import replace

from ..._base.snapshot import Failure
from ..._base.time import SECOND
from .. import lines
from ..cancel import absorb_cancel, cancel_mode
from ..lifecycle import conclude
from ..node import OPEN, Node
from ..state import kind
from ..stop import is_stopped
from ..tree import Tree
from .sleep import SleepState


@kind("wait")
class WaitState(SleepState):
    result_is_kept: bool = False
    """It has had its value, and runs again only for its callbacks."""

    passes_input_on: ClassVar[bool] = False

    def advance(self, tree: Tree, node: Node) -> None:
        if absorb_cancel(node) or self.outcome is not None:
            conclude(tree, node, "cancelled")
        elif self.result_is_kept:
            self._complete(tree, node, None)
        elif node.top.state.dispatched.mail:
            tree.wanted_mail[node.id] = node
        else:
            self.go_without(tree, node)

    def would_take(self, node: Node, sent_at: int) -> bool:
        """The times decide between a value and the timeout, not which a worker sees first."""
        return not cancel_mode(node) and (self.until is None or sent_at <= self.until)

    def take(self, tree: Tree, node: Node, value: str) -> None:
        count_mail(tree, node.top, -1)
        self._complete(tree, node, value)

    def go_without(self, tree: Tree, node: Node) -> None:
        """The mailbox has nothing for it."""
        root, spec = node.root or node.id, node.spec
        if cancel_mode(node):
            conclude(tree, node, "cancelled")
        elif not self.is_time_up(tree, node):
            node.line = lines.signal_line(root, spec.signal)
        elif is_stopped(node):
            node.line = lines.stopped_line(root)
        elif spec.default is not None:
            self._complete(tree, node, spec.default)
        else:
            message = f"the signal {spec.signal!r} was not sent in {(spec.lasts or 0) / SECOND:g} s"
            node.started_at = self.since
            conclude(tree, node, "failed", Failure("TimeoutError", message, job=node.name))

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        self.result_is_kept = old.result_is_kept  # and any other waits its whole time again

    def result(self) -> Literal["own"]:
        return "own"

    def is_cause_of_failure(self) -> bool:
        return not self.result_is_kept

    def waits_for(self, node: Node) -> str | None:
        if node.stage != OPEN:
            return None
        return f"waits for the signal {node.spec.signal!r}{self.until_text()}"

    def _complete(self, tree: Tree, node: Node, value: str | None) -> None:
        node.result, node.started_at, self.result_is_kept = value, self.since, True
        conclude(tree, node, "completed")


def wait_state(node: Node) -> WaitState:
    assert isinstance(node.state, WaitState)
    return node.state


def count_mail(tree: Tree, root: Node, change: int) -> None:
    before = root.state.dispatched
    root.state.dispatched = replace(before, mail=before.mail + change)
    tree.touch(root)
