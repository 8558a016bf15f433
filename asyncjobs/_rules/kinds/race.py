"""Races: a batch that ends with the first member to complete."""

from typing import Literal, Self

from ..._base.snapshot import Failure
from ..cancel import cancel_members
from ..lifecycle import conclude
from ..node import Node
from ..state import kind
from ..tree import Tree
from .batch import BatchState


@kind("race")
class RaceState(BatchState):
    winner: int | None = None
    only_member: int | None = None
    """The winner of an earlier run, which alone runs again."""
    first_error: Failure | None = None

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        ended = member.state
        if ended.outcome != "completed":
            self.first_error = ended.error if self.first_error is None else self.first_error
        elif self.outcome is None:
            self.outcome, self.winner = "completed", member.position
            self.source, self.exit_status = ended.source or member.id, ended.exit_status
            self.has_failure = ended.has_failure
            cancel_members(tree, node)

    def member_kept(self, tree: Tree, node: Node, member: Node) -> None:
        self.member_ended(tree, node, member)
        tree.schedule(node)

    def all_ended(self, tree: Tree, node: Node) -> None:
        conclude(
            tree, node, "cancelled" if self.first_error is None else "failed", self.first_error
        )

    def fails_with_member(self, node: Node) -> bool:
        return False

    def result_member(self) -> int | None:
        return self.winner if self.winner is not None else self.only_member

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        # Even if it was undone: the losers' time has run on, so a timeout would win at once.
        self.only_member = old.result_member()
        if self.only_member is not None:
            self.cursor, self.restarted = old.size, (self.only_member,)

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        if self.only_member is None:
            BatchState.send_back(self, tree, node, member)

    def obstacle(self, tree: Tree, node: Node, member: Node) -> str | None:
        is_loser = self.result_member() not in (None, member.position)
        return f"it has lost {node.name}" if is_loser else None

    def spared_by_undo(self) -> int | None:
        return self.winner if self.outcome == "completed" else None

    def result(self) -> Literal["source"]:
        return "source"
