"""Flows: which visit comes next, how a flow ends, and where it would resume."""

# msgspec gives each struct its own copy of an empty default.
# ruff: noqa: RUF012

from fnmatch import fnmatchcase
from functools import partial
from typing import ClassVar, Self

from msgspec.structs import replace

from ..._base.snapshot import Failure
from .. import lines
from ..cancel import absorb_cancel, adopt_outcome, pass_down
from ..lifecycle import append, conclude
from ..node import DORMANT, ENDED, OPEN, Node
from ..rewind import release, withdraw
from ..spec import FAILED_EXIT, Blueprint, Ending, Route
from ..state import State, kind
from ..stop import is_in_finally, is_stopped
from ..tree import NewIds, Tree


@kind("flow")
class FlowState(State):
    todo: list[int | str] = []
    """What to start next: a visit again, by its position, or a new visit, by its step's name."""
    visiting: int = 0
    at_step: str | None = None
    latest: int | None = None
    """The latest visit to have ended, reruns apart."""
    is_run_over: bool = False
    """This run starts nothing more, and `todo` is where the next one resumes."""
    is_finished: bool = False
    """It has been through its last step, so all that is in `todo` is reruns."""
    next_input: int | None = None
    inputs: dict[str, int | None] = {}
    open_failures: dict[str, int] = {}
    """The latest visit of each step that has failed and not completed since, the earliest first."""
    errors: dict[str, Failure | None] = {}
    reruns: dict[str, int] = {}
    """The latest visit of each completed step that has `rerun`."""
    abandoned: list[int] = []
    unreached: int = 0
    """How many of its cancelled jobs are in visits that it did not get back to."""

    makes_members: ClassVar[bool] = True
    names_its_failures: ClassVar[bool] = True

    def start(self, node: Node) -> None:
        self.total, self.todo = 0, [route.step for route in node.spec.routes[:1]]

    def open(self, tree: Tree, node: Node) -> None:
        State.open(self, tree, node)
        if self.latest is None:
            self.next_input = self.input

    def advance(self, tree: Tree, node: Node) -> None:
        cancelled = absorb_cancel(node) or self.cancel.members
        if self.active:
            if cancelled:
                pass_down(tree, node, self.visiting)
            return
        if node.line is not None:  # it stopped itself
            if cancelled:
                conclude(tree, node, "cancelled")
                return
            if is_stopped(node):
                return
            node.line = None
        while self.todo and not self.is_run_over and node.line is None:
            todo = self.todo[0]
            if isinstance(todo, str):
                tree.want_step(node, todo, partial(self._begin_visit, tree, node, todo))
                return
            if (visit := tree.child(node, todo)) is None:
                return
            if visit.stage == ENDED:
                withdraw(tree, visit)
            self.visiting, self.at_step = todo, visit.state.step
            if release(tree, node, visit, visit.state.input):
                return
            self._follow(tree, node, visit)
        if node.line is None:
            conclude(tree, node, "completed")

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        if member.state.outcome == "cancelled" or member.state.is_cancel_defied():
            adopt_outcome(tree, node, member)
        self._follow(tree, node, member)

    def fails_with_member(self, node: Node) -> bool:
        return False

    def never_reached(self, jobs: int) -> None:
        self.unreached = jobs

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        # Its visits stay as they ended, and so stay counted.
        self.failed, self.cancelled = old.failed, old.cancelled - old.unreached
        self.allowed_failures = old.allowed_failures
        self.todo, self.visiting, self.at_step = old.todo, old.visiting, old.at_step
        self.latest, self.is_finished, self.abandoned = old.latest, old.is_finished, old.abandoned
        self.next_input, self.inputs, self.reruns = old.next_input, old.inputs, old.reruns
        self.open_failures, self.errors = old.open_failures, old.errors
        if old.undos.earliest is not None:
            self._resume_at_undone(old.undos.earliest[0])
        elif not self.is_finished:
            for target in self.todo[-1:]:
                self._resume_at(target)
        elif old.has_failure and self.latest is not None:
            self._resume_at(self.latest)
        else:
            self.source, self.exit_status = old.source, old.exit_status
            self.todo = [*sorted(self.reruns.values())]

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        withdraw(tree, member)
        self._resume_at(member.position)
        if node.stage == OPEN:
            del self.todo[:-1]  # it stopped itself and is in the same run, so nothing reruns

    def obstacle(self, tree: Tree, node: Node, member: Node) -> str | None:
        is_at_rest = node.stage in (DORMANT, ENDED) or node.line is not None
        if is_at_rest and member.position == self.latest and not self.is_abandoned(member):
            return None
        return f"{node.name} has gone on from this step; restart the flow"

    def keeps_as_ended(self, node: Node, member: Node) -> bool:
        return True

    def result_member(self) -> int | None:
        return self.latest

    def current_step(self) -> str | None:
        return self.at_step

    def is_abandoned(self, member: Node) -> bool:
        return member.position in self.abandoned

    def _begin_visit(self, tree: Tree, node: Node, step: str, plan: Blueprint, ids: NewIds) -> None:
        visit = append(tree, node, plan, ids)
        visit.state.step = step
        visit.state.run = replace(visit.state.run, parents=self.run.number)
        visit.state.input = self.inputs[step] = self.next_input
        self.todo[0] = visit.position

    def _resume_at(self, target: int | str) -> None:
        """Go to a visit again, or to a new one, after the `rerun` visits before it."""
        earlier = [
            visit
            for step, visit in self.reruns.items()
            if (visit < target if isinstance(target, int) else step != target)
        ]
        self.todo, self.is_finished = [*sorted(earlier), target], False

    def _resume_at_undone(self, visit: int) -> None:
        """All that came after it is done again, in new visits."""
        visit = min([visit, *(each for each in self.todo[-1:] if isinstance(each, int))])
        later = {step for step, failed in self.open_failures.items() if failed > visit}
        self.abandoned = self.abandoned + [self.open_failures.pop(step) for step in later]
        self.errors = {step: error for step, error in self.errors.items() if step not in later}
        self.reruns = {step: rerun for step, rerun in self.reruns.items() if rerun < visit}
        self._resume_at(visit)

    def _follow(self, tree: Tree, node: Node, visit: Node) -> None:
        """Go on from a visit that has ended. It stays first in `todo` if it is where to resume."""
        ended, step = visit.state, visit.state.step
        assert step is not None
        completed, is_rerun = ended.outcome == "completed", len(self.todo) > 1 or self.is_finished
        if not is_rerun:
            self.latest = visit.position
        if not completed and (is_rerun or self.outcome is not None):
            adopt_outcome(tree, node, visit)
            self.is_run_over = True
            return
        if visit.position == self.latest:
            self.source = (ended.source or visit.id) if completed else None
            self.has_failure = completed and ended.has_failure
        if is_rerun:
            del self.todo[0]
            return
        if completed:
            self.next_input = visit.id
            self.open_failures.pop(step, None)
            self.errors.pop(step, None)
            if visit.spec.rerun:
                self.reruns[step] = visit.position
        else:
            self.next_input = ended.input
            self.open_failures[step], self.errors[step] = visit.position, ended.error
            self.reruns.pop(step, None)

        route = next(route for route in node.spec.routes if route.step == step)
        exit_status = (ended.exit_status or "COMPLETED") if completed else FAILED_EXIT
        target = target_of(route, exit_status)
        if isinstance(target, str):
            self.todo = [target]  # even under a cancel, for that step's `finally_`
        elif self.outcome is not None:
            self.is_run_over = True
        else:
            self._leave(tree, node, route, target, exit_status)

    def _leave(
        self, tree: Tree, node: Node, route: Route, ending: Ending | None, exit_status: str
    ) -> None:
        how = ending.how if ending else "fail" if self.open_failures else "end"
        if how == "stop" and is_in_finally(node):
            how = "fail"  # nothing can stop a `finally_`
        self.exit_status = ending.exit_status if ending else None
        if how == "end":
            self.abandoned += self.open_failures.values()
            self.open_failures, self.errors, self.todo, self.is_finished = {}, {}, [], True
            return

        earliest = next(iter(self.open_failures), None)
        resume = (ending.restart_at if ending else None) or earliest
        if resume is not None or how == "fail":
            resume = resume or route.step
            self.todo = [self.open_failures.get(resume, resume)]
            self.next_input = self.inputs.get(resume, self.next_input)
        elif isinstance(route.next, str):
            self.todo = [route.next]
        elif route.next is not None and route.next.how == "fail":
            self.todo, self.next_input = [route.step], self.inputs[route.step]
        else:
            self.todo, self.is_finished = [], True
            self.exit_status = route.next.exit_status if route.next else None

        if how == "stop":
            root = node.top
            root.state.dispatched = replace(root.state.dispatched, stopped=True)
            node.line = lines.stopped_line(root.id)
            tree.marked.append(root)
            tree.touch(root)
        else:
            reason = f"step {route.step!r} ended with {exit_status!r}, which fails the flow"
            own = Failure("FlowFailed", reason, job=node.name)
            self.outcome, self.error = "failed", self.errors[earliest] if earliest else own
            self.is_run_over = True
            if not earliest:
                tree.failed.append(node)


def target_of(route: Route, exit_status: str) -> str | Ending | None:
    """Only the literal "FAILED" matches a failure, so that a wildcard never hides one."""
    if exit_status == FAILED_EXIT:
        return dict(route.on).get(FAILED_EXIT, Ending("fail"))
    for pattern, target in route.on:
        if fnmatchcase(exit_status, pattern.replace("[", "[[]")):  # `[` is nothing special here
            return target
    return Ending("fail") if route.on and exit_status != "COMPLETED" else route.next
