"""Jobs: a function that a worker runs, and then, as a chain of one, the plan that it returned."""

from typing import ClassVar, Literal, Self

from .. import lines
from ..lifecycle import conclude
from ..node import CLAIMED, Node
from ..runs import is_forgotten, is_void
from ..state import kind
from ..tickets import spend_ticket
from ..tree import Tree
from .chain import ChainState

MAX_CRASHES = 5
_SUSPECT_AFTER = 2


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
            node.line = lines.job_line(self._ready_line(), node.queue, node.name)
        elif self.returned_plan:
            spend_ticket(tree, node)
            ChainState.open(self, tree, node)
            self.cursor = self.size - 1  # earlier members are from before a rerun
        else:
            conclude(tree, node, "completed")

    def take_exit_status(self, exit_status: str | None) -> None:
        if self.exit_status is None and exit_status is not None:
            self.exit_status, self.exit_status_is_plans = exit_status, True

    def keep_across_runs(self, old: Self) -> None:
        self.has_checkpoint = old.has_checkpoint

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        self.returned, self.returned_plan = old.returned, old.returned_plan
        if old.returned:
            self.attempts = old.attempts
            self.exit_status = None if old.exit_status_is_plans else old.exit_status

    def keeps_as_ended(self, node: Node, member: Node) -> bool:
        return is_void(member) or is_forgotten(node)

    def positions(self) -> range:
        return range(self.size - self.returned_plan, self.size)

    def result(self) -> Literal["own", "source"]:
        return "source" if self.returned_plan else "own"

    def attempt(self, node: Node) -> int:
        return self.attempts + (node.stage == CLAIMED)

    def reported(self) -> tuple[float, str | None]:
        return self.progress, self.message

    def last_worker(self) -> str | None:
        return self.worker

    def is_cancel_defied(self) -> bool:
        return self.defied_cancel

    @property
    def is_suspect(self) -> bool:
        return self.crashes >= _SUSPECT_AFTER or self.crashed_ahead

    def _ready_line(self) -> str:
        if self.crashes >= MAX_CRASHES - 1:
            return lines.LAST_CHANCE
        if self.is_suspect:
            return lines.SUSPECT
        return lines.ADMITTED if self.permits else lines.READY


def job_state(node: Node) -> JobState:
    assert isinstance(node.state, JobState)
    return node.state
