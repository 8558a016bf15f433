"""Chains: members in order, each with the result of the one before."""

from ..cancel import absorb_cancel, adopt_outcome, pass_down
from ..lifecycle import conclude, release_permits
from ..node import DORMANT, ENDED, WAITING, Node
from ..rewind import release, withdraw
from ..runs import is_unreached
from ..state import State, kind
from ..tickets import spend_ticket
from ..tree import Tree


@kind("chain")
class ChainState(State):
    cursor: int = 0
    """The position of the next step."""
    next_input: int | None = None

    def open(self, tree: Tree, node: Node) -> None:
        State.open(self, tree, node)
        self.next_input = self.input

    def advance(self, tree: Tree, node: Node) -> None:
        cancelled = absorb_cancel(node) or self.cancel.members
        if self.active:
            if cancelled:
                pass_down(tree, node, self.cursor - 1)
            return
        while self.has_next_step():
            if (step := tree.child(node, self.cursor)) is None:
                return
            self.cursor += 1
            if self.release_step(tree, node, step):
                return
            self.take_result(step)
        conclude(tree, node, "completed")

    def has_next_step(self) -> bool:
        return self.cursor < self.size

    def release_step(self, tree: Tree, node: Node, step: Node) -> bool:
        return release(tree, node, step, self.next_input)

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        if member.state.outcome == "completed":
            self.take_result(member)
        else:
            self.cursor = self.size
        adopt_outcome(tree, node, member)

    def take_result(self, step: Node) -> None:
        done = step.state
        if done.passes_input_on:
            self.source = self.source or done.source
            return
        self.next_input, self.source = step.id, done.source or step.id
        self.has_failure = done.has_failure
        self.take_exit_status(done.exit_status)

    def take_exit_status(self, exit_status: str | None) -> None:
        self.exit_status = exit_status

    def next_member(self, after: Node) -> int | None:
        return after.position + 1 if 0 <= after.position < self.size - 1 else None

    def result_member(self) -> int | None:
        return self.size - 1

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        if member.position >= self.cursor:
            return  # it is on its way there
        withdraw(tree, member)
        if self.active:  # a job that has not started, or `obstacle` would have said so
            step = tree.at_hand(node, self.cursor - 1)
            assert step is not None
            release_permits(tree, step, used=False)
            spend_ticket(tree, step)
            step.stage, step.line, step.due, self.active = DORMANT, None, None, 0
            tree.touch(step)
        self.cursor, self.next_input = member.position, member.state.input

    def obstacle(self, tree: Tree, node: Node, member: Node) -> str | None:
        later = tree.at_hand(node, member.position + 1)
        if later is None or is_unreached(later):
            return None
        can_go_back = later.stage == ENDED or (later.state.has_function and later.stage == WAITING)
        if can_go_back and later.started_at is None:
            return None
        return f"a later step, {later.name}, has started; dispatch it anew"
