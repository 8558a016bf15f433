"""Batches: members side by side."""

from typing import ClassVar, Literal, Self

from msgspec.structs import replace

from ..cancel import absorb_cancel, adopt_outcome
from ..lifecycle import append, conclude, tally
from ..node import ENDED, Node
from ..rewind import release, withdraw
from ..spec import Blueprint
from ..state import State, kind
from ..tree import NewIds, Tree


@kind("batch")
class BatchState(State):
    cursor: int = 0
    """The position of the next member to release."""
    restarted: tuple[int, ...] = ()
    """Members behind the cursor that were restarted, and wait to be released."""
    released: int = 0
    told_of_cancel: int = 0
    """How many of the released members a cancel has been passed to."""
    members_failed: int = 0
    failures: int = 0
    """Those of them that were not just cancelled, which is what `max_failures` bounds."""
    added: int = 0
    """How many of its members came after it was dispatched."""

    is_concurrent: ClassVar[bool] = True

    def advance(self, tree: Tree, node: Node) -> None:
        absorb_cancel(node)
        if self.outcome is not None and not self._pass_cancel_down(tree, node):
            return
        while room := self._room(node):
            if self.restarted:
                member = tree.child(node, self.restarted[0])
                members = [] if member is None else [member]
                self.restarted = self.restarted[len(members) :]
            else:
                members = tree.children(node, range(self.cursor, self.size)[:room])
                self.cursor += len(members)
                if self.outcome is not None:
                    self.told_of_cancel += len(members)  # they meet it as they are reached
            if not members:
                return
            for member in members:
                if release(tree, node, member, self.input):
                    self.released += 1
                else:
                    self.member_kept(tree, node, member)
        if not self.active:
            self.all_ended(tree, node)

    def member_kept(self, tree: Tree, node: Node, member: Node) -> None:
        """It completed in an earlier run."""

    def all_ended(self, tree: Tree, node: Node) -> None:
        if self.members_failed and self.outcome is None:
            self.has_failure = True
            tally(tree, node, allowed_failures=1)
        conclude(tree, node, "completed")

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        if node.spec.max_failures is not None:
            self.failures += member.state.outcome == "failed"
        if node.spec.allow_failures and self.failures <= (node.spec.max_failures or 0):
            self.members_failed += member.state.outcome != "completed"
        else:
            adopt_outcome(tree, node, member)

    def add(self, tree: Tree, node: Node, more: Blueprint, ids: NewIds) -> None:
        """Take the members of another batch."""
        before = self.size
        if more.staged is not None:
            tree.moved.append((more.staged.id, node, self.size))
            self.size += more.staged.size
            tally(tree, node, more.jobs - sum([member.jobs for member in more.members]))
            tree.schedule(node)
        for member in more.members:
            append(tree, node, member, ids)
        self.added += self.size - before

    def fails_with_member(self, node: Node) -> bool:
        return not node.spec.allow_failures

    def keep_across_runs(self, old: Self) -> None:
        self.added = old.added

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        if reopen:  # its other members stay as they ended, and so stay counted
            self.run = replace(self.run, resumed_in=old.run.resumed_in)
            self.cursor, self.members_failed = old.size, old.members_failed
            self.failures, self.failed, self.cancelled = old.failures, old.failed, old.cancelled
            self.allowed_failures = old.allowed_failures - old.has_failure

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        if member.position < self.cursor:
            withdraw(tree, member)
            self.restarted = tuple(sorted((*self.restarted, member.position)))
            self.members_failed -= member.state.outcome != "completed"
            self.failures = max(0, self.failures - (member.state.outcome == "failed"))

    def result(self) -> Literal["members", "source"]:
        return "members"

    def _room(self, node: Node) -> int:
        """How many members it may release now."""
        limit, waiting = node.spec.concurrency, len(self.restarted) + self.size - self.cursor
        if limit is None:
            return waiting
        # The members that opening releases count as reached however few transactions there have
        # been, so under a cancel they are still released, for their `finally_`. No others are.
        used = self.active if self.outcome is None else self.released
        return max(0, min(waiting, limit - used))

    def _pass_cancel_down(self, tree: Tree, node: Node) -> bool:
        """To the members under way, newest first. False if there is more to do."""
        while self.active and self.told_of_cancel < self.cursor:
            members = tree.children(node, range(self.cursor - self.told_of_cancel - 1, -1, -1))
            if not members:
                return False
            self.told_of_cancel += len(members)
            for member in members:
                if member.stage != ENDED:
                    tree.schedule(member)
        return True
