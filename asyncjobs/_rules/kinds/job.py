"""Jobs: a function that a worker runs, and then, as a chain, the plan that it returned."""

from typing import ClassVar, Literal, Self

from .. import lines
from ..lifecycle import append, conclude, tally
from ..node import CLAIMED, Node
from ..rewind import release
from ..runs import is_forgotten, is_void
from ..spec import Blueprint
from ..state import kind
from ..tickets import spend_ticket
from ..tree import NewIds, Tree
from .chain import ChainState

MAX_CRASHES = 5
_SUSPECT_AFTER = 2
_FIRST_STEPS = 32
_HOISTED_FROM = 8  # a few returned plans are clearer each below its own job


@kind("job")
class JobState(ChainState):
    attempts: int = 0
    """How many have ended."""
    failures: int = 0
    crashes: int = 0
    """How often its worker has died under it, since it last got anywhere."""
    crashed_ahead: bool = False
    """A worker died that had claimed it ahead, and may or may not have begun it."""
    is_backing_off: bool = False
    worker: str | None = None
    """Where its latest attempt to end ran."""
    is_probe: bool = False
    """Its attempt is the first after a shared snooze."""

    progress: float = 0.0
    message: str | None = None
    has_checkpoint: bool = False
    awaits: tuple[int, ...] = ()
    """The roots of plans that its attempt has been waiting for, to find deadlocks by."""

    returned: bool = False
    returned_plan: bool = False
    hoisted: int = 0
    """How many more plans follow that one, each returned at the very end of the one before."""
    abandoned: tuple[tuple[int, int], ...] = ()
    """Members that a restart has left behind, as ranges from the first to the last."""
    defied_cancel: bool = False
    exit_status_is_plans: bool = False
    """Its `exit_status` is that of the plan that it returned."""

    has_function: ClassVar[bool] = True
    makes_members: ClassVar[bool] = True

    def start(self, node: Node) -> None:
        self.total = 1

    def has_started_work(self) -> bool:
        return self.returned

    def delay_line(self, node: Node) -> str:
        prefix = lines.BACKOFF if self.is_backing_off else lines.DELAYED
        return lines.job_line(prefix, node.queue, node.name)

    def open(self, tree: Tree, node: Node) -> None:
        if not self.returned:
            node.line = lines.job_line(
                self.ready_line(node, bool(self.permits)), node.queue, node.name
            )
        elif self.returned_plan:
            spend_ticket(tree, node)
            ChainState.open(self, tree, node)
            self.cursor = self.last_member() or 0  # earlier ones are done, or from before a rerun
        else:
            conclude(tree, node, "completed")

    def take_return(
        self, tree: Tree, node: Node, result: str | None, plan: Blueprint | None, ids: NewIds
    ) -> None:
        self.returned, node.result = True, result
        tally(tree, node, 0, 1)
        if plan is not None:
            if (home := _home_of_returned_plan(node)) is node:
                self.returned_plan, node.result = True, ""  # in place of an earlier run's
            else:
                job_state(home).hoisted += 1
            append(tree, home, plan, ids).state.input = self.input
        self.open(tree, node)

    def has_next_step(self) -> bool:
        for first, last in self.abandoned:
            if first <= self.cursor <= last:
                self.cursor = last + 1
        return self.cursor < self.size

    def release_step(self, tree: Tree, node: Node, step: Node) -> bool:
        return release(tree, node, step, step.state.input or self.input)

    def last_member(self) -> int | None:
        position = self.size - 1
        for first, last in reversed(self.abandoned):
            if first <= position <= last:
                position = first - 1
        return position if position >= 0 else None

    def abandon_from(self, position: int) -> None:
        if position < self.size:
            earlier = [each for each in self.abandoned if each[0] < position]
            self.abandoned = (*earlier, (position, self.size - 1))

    def is_abandoned(self, member: Node) -> bool:
        return any(first <= member.position <= last for first, last in self.abandoned)

    def take_exit_status(self, exit_status: str | None) -> None:
        if self.exit_status is None and exit_status is not None:
            self.exit_status, self.exit_status_is_plans = exit_status, True

    def keep_across_runs(self, old: Self) -> None:
        self.has_checkpoint = old.has_checkpoint

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        self.returned, self.returned_plan = old.returned, old.returned_plan
        self.hoisted, self.abandoned = old.hoisted, old.abandoned
        if old.undos.earliest is not None:
            self.abandon_from(old.undos.earliest[0] + 1)
        if old.returned:
            self.attempts = old.attempts
            self.exit_status = None if old.exit_status_is_plans else old.exit_status

    def keeps_as_ended(self, node: Node, member: Node) -> bool:
        return is_void(member) or is_forgotten(node)

    def positions(self) -> range:
        return self.returned_positions()

    def returned_positions(self) -> range:
        return range(self.size - self.returned_plan - self.hoisted, self.size)

    def result(self) -> Literal["own", "source"]:
        return "source" if self.returned_plan else "own"

    def attempt(self, node: Node) -> int:
        return self.attempts + (node.stage == CLAIMED)

    def reported(self) -> tuple[float, str | None]:
        return self.progress, self.message

    def last_worker(self) -> str | None:
        return self.worker

    def is_cause_of_failure(self) -> bool:
        return not self.returned

    def is_cancel_defied(self) -> bool:
        return self.defied_cancel

    @property
    def is_suspect(self) -> bool:
        return self.crashes >= _SUSPECT_AFTER or self.crashed_ahead

    def ready_line(self, node: Node, holds_permits: bool) -> str:
        if self.crashes >= MAX_CRASHES - 1:
            return lines.LAST_CHANCE
        if self.is_suspect:
            return lines.SUSPECT
        if holds_permits:
            return lines.ADMITTED
        # Or a backlog of workflows would all be begun before any went on. Only the first steps go
        # ahead, so that endless workflows cannot keep every slot.
        is_early_step = self.turn is not None and node.position < _FIRST_STEPS and not self.attempts
        return lines.UNDER_WAY if is_early_step else lines.READY


def job_state(node: Node) -> JobState:
    assert isinstance(node.state, JobState)
    return node.state


def _home_of_returned_plan(job: Node) -> Node:
    """The job itself; or one above it that has nothing left to do but end, so a loop stays flat."""
    if len(job.path()) <= _HOISTED_FROM:
        return job
    node = job
    while (up := node.container) is not None:
        spec = node.spec
        holds_permits = spec.gates and node.kind != "job"
        if spec.callbacks or spec.rerun or holds_permits or node.state.cancel.own:
            break
        if isinstance(up.state, JobState) and node.position in up.state.returned_positions():
            return up
        if up.kind != "chain" or node.position < up.state.size - 1:
            break
        node = up
    return job
