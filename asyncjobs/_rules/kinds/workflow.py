"""Workflows: a sequence whose next step is chosen by code, in a turn that a worker claims."""

from collections.abc import Iterator
from typing import ClassVar, Self

from ..._base.snapshot import Failure
from .. import lines
from ..cancel import absorb_cancel, pass_down
from ..lifecycle import append, conclude, tally
from ..node import ENDED, WAITING, Node
from ..output import emit
from ..rewind import release, withdraw
from ..state import State, kind
from ..stop import is_in_finally, is_stopped, stop
from ..tree import NewIds, Tree
from ..turns import Decision
from .job import JobState


@kind("workflow")
class WorkflowState(JobState):
    is_under_way: bool = False
    """It is past its delay and its gates in this run."""
    to_release: int | None = None
    """The step to run before the code goes on: a new one, or that at which a restart resumes."""
    at_step: str | None = None
    last_failed: bool = False
    cancelled_at: int | None = None
    """The step at whose `await` the code gets `CancelledError`. Later ones are shielded."""
    raised: bool = False
    """It failed by an exception of its own, and not by a step's."""
    ends_as_before: bool = False
    """A plan around it was restarted, and it cannot be."""
    unreached: int = 0

    has_steps: ClassVar[bool] = True

    def has_started_work(self) -> bool:
        return self.returned or (self.is_under_way and not self.raised)

    def is_winding_down(self) -> bool:
        return self.cancelled_at is not None

    def open(self, tree: Tree, node: Node) -> None:
        if self.returned:
            JobState.open(self, tree, node)
        else:
            State.open(self, tree, node)

    def advance(self, tree: Tree, node: Node) -> None:
        if self.returned:
            JobState.advance(self, tree, node)
            return
        if self.ends_as_before:
            conclude(tree, node, "failed")
            return
        if absorb_cancel(node) and self.cancelled_at is None:
            self.cancelled_at = self.last_member()
        if self.active:
            if self.cancelled_at == self.cursor - 1:
                pass_down(tree, node, self.cancelled_at)
            return
        if (decided := tree.decisions.pop(node.id, None)) and self._is_current(decided[0]):
            self._follow(tree, node, *decided)
        elif self.to_release is not None:
            self._release(tree, node, self.to_release)
        elif self.outcome is not None and self.cancelled_at is None:
            conclude(tree, node, self.outcome)  # its code has begun nothing
        else:
            self._wait_for_turn(node)

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        if self.returned:
            JobState.member_ended(self, tree, node, member)
        self.last_failed, self.at_step = member.state.outcome != "completed", None
        self.refusal = member.state.refusal if self.last_failed else None

    def release_step(self, tree: Tree, node: Node, step: Node) -> bool:
        if step.stage == ENDED:
            withdraw(tree, step)
        is_released = release(tree, node, step, step.state.input)
        cancelled_at = self.cancelled_at
        step.state.is_shielded = cancelled_at is not None and step.position > cancelled_at
        self.at_step = step.name if is_released else None
        return is_released

    def next_member(self, after: Node) -> int | None:
        return JobState.next_member(self, after) if self.is_returned(after) else None

    def fails_with_member(self, node: Node) -> bool:
        return self.returned

    def failed_unstarted(self) -> None:
        self.raised = True

    def is_cause_of_failure(self) -> bool:
        return self.raised

    def never_reached(self, jobs: int) -> None:
        self.unreached = jobs

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        # Its steps stay as they ended, and so stay counted.
        self.failed, self.cancelled = old.failed - old.raised, old.cancelled - old.unreached
        self.allowed_failures = old.allowed_failures
        self.abandoned, self.cancelled_at = old.abandoned, old.cancelled_at
        self.to_release, earliest = old.to_release, old.undos.earliest
        if old.refusal is not None and not old.returned:
            self.outcome, self.error, self.refusal = old.outcome, old.error, old.refusal
            self.failed, self.raised, self.last_failed = old.failed, old.raised, old.last_failed
            self.undos, self.is_under_way, self.ends_as_before = old.undos, True, True
            return
        if old.returned:
            JobState.rewind(self, node, old, reopen=reopen)
        if earliest is not None and earliest[0] not in self.returned_positions():
            # A step that was undone as a whole is made anew, so that its `uuid()` is new too.
            position, is_partly = earliest
            self._resume_at(position, again=is_partly)
        elif not old.returned and (old.last_failed or old.cancelled_at == old.last_member()):
            self.to_release = old.last_member()
            if self.cancelled_at == self.to_release:
                self.cancelled_at = None

    def keep_across_runs(self, old: Self) -> None:
        self.abandoned = ((0, old.size - 1),) if old.size else ()

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        if self.is_returned(member):
            if member.position >= self.cursor:
                withdraw(tree, member)
            JobState.send_back(self, tree, node, member)
            return
        withdraw(tree, member)
        completed = self.completed
        self._resume_at(member.position, again=True)
        tally(tree, node.container, 0, self.completed - completed)

    def obstacle(self, tree: Tree, node: Node, member: Node) -> str | None:
        if self.is_returned(member):
            return JobState.obstacle(self, tree, node, member)
        if self.is_abandoned(member):
            return f"{node.name} has abandoned this step"
        if node.stage != ENDED and not self._has_diverged(node):
            return f"{node.name} has gone on from this step; wait until it has ended"
        return None

    def may_redo_members(self, node: Node) -> bool:
        return (node.stage == ENDED and self.outcome != "completed") or self._has_diverged(node)

    def replace_member(self, tree: Tree, node: Node, member: Node) -> bool:
        """The stored step may be what its code no longer fits, so the code chooses."""
        if not self._has_diverged(node):
            return False
        self._resume_at(member.position, again=False)
        self.error = None
        tree.schedule(node)
        return True

    def keeps_as_ended(self, node: Node, member: Node) -> bool:
        return True

    def result_member(self) -> int | None:
        return self.size - 1 if self.returned_plan else None

    def positions(self) -> range:
        return range(self.size)

    def attempt(self, node: Node) -> int:
        return int(node.started_at is not None)

    def current_step(self) -> str | None:
        return self.at_step or self.step

    def live_ranges(self, start: int) -> Iterator[range]:
        """The positions from `start` on that are not abandoned."""
        for first, last in (*self.abandoned, (self.size, self.size)):
            if start < first:
                yield range(start, first)
            start = max(start, last + 1)

    def is_returned(self, member: Node) -> bool:
        return member.position in self.returned_positions()

    def fail(self, tree: Tree, node: Node, error: Failure | None) -> None:
        """By a fault of its own."""
        self.raised = self.outcome is None
        tally(tree, node, failed=self.raised)
        conclude(tree, node, "failed", error)

    def _has_diverged(self, node: Node) -> bool:
        return node.stage == WAITING and self.error is not None and self.error.type == "Diverged"

    def _is_current(self, decision: Decision) -> bool:
        seen = decision.after, decision.saw_cancel
        is_cancel_unseen = self.outcome is not None and self.cancelled_at is None
        return seen == (self.last_member(), self.cancelled_at is not None) and not is_cancel_unseen

    def _follow(self, tree: Tree, node: Node, decision: Decision, ids: NewIds) -> None:
        self.crashes, self.crashed_ahead, self.error = 0, False, None
        if decision.what == "diverged":
            self._stop_or_end(tree, node, decision.error)
            return
        self.progress, self.message = decision.progress, decision.message
        if decision.output:
            emit(tree, node, 1, decision.output)
        if decision.what == "awaited":
            assert decision.plan is not None
            step = append(tree, node, decision.plan, ids)
            step.state.turn = decision.turn
            self._release(tree, node, step.position)
            return
        has_cleaned_up = self.cancelled_at not in (None, self.last_member())
        if cause := "its cancel" if has_cleaned_up else decision.went_on_after:
            self.refusal = (
                f"{node.name} ran further steps after {cause}, and nothing tells what they took "
                "back; choose one of its members(), and resume there with member.restart()"
            )
        if self.cancelled_at is not None:
            self.outcome = self.outcome or "cancelled"
            conclude(tree, node, "cancelled")
        elif decision.what == "returned":
            self.refusal, self.exit_status = None, decision.exit_status
            self.take_return(tree, node, decision.result, decision.plan, ids)
        elif decision.is_steps_error:
            conclude(tree, node, "failed", decision.error)
        else:
            self.fail(tree, node, decision.error)

    def _release(self, tree: Tree, node: Node, position: int) -> None:
        self.is_under_way = True
        if (step := tree.child(node, position)) is not None:
            self.to_release, self.cursor = None, position + 1
            if not self.release_step(tree, node, step):
                self._wait_for_turn(node)

    def _wait_for_turn(self, node: Node) -> None:
        node.stage = WAITING
        self.is_under_way |= self.last_member() is not None  # so a cancel reaches its clean-up
        if is_stopped(node):
            node.line = lines.stopped_line(node.root or node.id)
        else:
            # It keeps its permits between turns, and no worker must take them back.
            holds_permits = bool(self.permits) and not self.is_under_way
            node.line = lines.job_line(self.ready_line(node, holds_permits), node.queue, node.name)

    def _stop_or_end(self, tree: Tree, node: Node, error: Failure | None) -> None:
        """Its code no longer fits its steps. It ends only if a user wants that, or must."""
        is_given_up = any(each.state.cancel.own for each in node.path())
        if not (is_given_up or is_in_finally(node)) and stop(tree, node.top, error):
            self.error = error
            self._wait_for_turn(node)
        else:
            self.fail(tree, node, error)

    def _resume_at(self, position: int, *, again: bool) -> None:
        """Run that step again, or else have the code choose one in its place."""
        self.abandon_from(position + again)
        self.to_release, self.last_failed = position if again else None, False
        if self.cancelled_at is not None and self.cancelled_at >= position:
            self.cancelled_at = None
        self.completed -= self.returned
        self.returned = self.returned_plan = False
        self.hoisted, self.exit_status = 0, None


def workflow_state(node: Node) -> WorkflowState:
    assert isinstance(node.state, WorkflowState)
    return node.state
