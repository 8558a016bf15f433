"""The state that every node has, and the hooks through which the rules ask its kind.

Each kind of plan is a subclass in `kinds/`. State is stored as JSON, without the defaults.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Final, Literal, Self

import msgspec

from .._base.snapshot import Failure
from .node import OPEN, Node
from .record import Record
from .spec import Kind, Role
from .turns import Turn

if TYPE_CHECKING:
    from .tree import Tree

Outcome = Literal["completed", "failed", "cancelled"]

# How firmly a cancel acts on jobs that are running.
LET_FINISH: Final = 1
INTERRUPT: Final = 2


class Cancel(Record, frozen=True):
    own: int = 0
    """A user cancelled this plan: `LET_FINISH` or `INTERRUPT`."""
    members: int = 0
    """One member's end cancels the others, likewise. This spares the plan's callbacks."""
    restarts_above: int = 0
    """For a plan that was cancelled before it was reached, to tell if a restart came since."""
    progress: float | None = None
    """What it had reached at the cancel, and goes on showing."""


class Run(Record, frozen=True):
    """A restart begins a new run. Members are brought into it one by one, as they are released."""

    number: int = 0
    parents: int = 0
    """The run of its parent in which it was last reached."""
    resumed_in: int = 0
    """Members from before this run count as not reached, unless they completed."""
    started_over_in: int = 0
    """Members from before this run count as not reached, even if they completed."""
    undone: tuple[int, int] | None = None
    """A position and a run. Later members from before that run start over, as it was undone."""
    delay_served: bool = False


class Callbacks(Record, frozen=True):
    next: int = 0
    due: Role | None = None
    """Whether `then` or `catch` applies."""
    input: int | None = None
    """The `PREVIOUS` of the next `then` or `catch`."""
    owed: bool = False
    """A cancel kept a `then` or `catch` from finishing, so a restart comes back for it."""


class Undos(Record, frozen=True):
    # Of those below it, as their scope.
    exist: bool = False
    failed: int = 0
    is_retrying: bool = False
    """It has been restarted, and first runs those that failed."""
    blocks: bool = False
    """It fails if one fails again, or it would do anew what has not been taken back."""
    running: int | None = None
    """The id of the plan that is being undone."""
    row: int | None = None
    """How far down the stored list it has got."""
    done_for: Outcome | None = None

    input: int | None = None
    """The node with the result for its own undo, which a restart may come before."""

    # What a restart must do again.
    is_undone: bool = False
    earliest: tuple[int, bool] | None = None
    """The position of the first member that was undone, and whether only in part."""


class Dispatched(Record, frozen=True):
    """What only a root has."""

    stopped: bool = False
    resuming: bool = False
    """The stop has been lifted, and jobs remain in its line."""
    finalizers: int = 0
    """How many `finally_` callbacks are under way, which a stop does not hold."""
    broken: bool = False
    """The rules could not read or apply one of its rows, so it was failed without them."""
    divergence: Failure | None = None
    """Why a workflow in it has stopped it."""
    mail: int = 0
    """How many values its mailbox holds."""
    output: int = 0
    tick: int | None = None
    trace: dict[str, str] | None = None
    carried: dict[str, Any] | None = None
    """The values of `Runtime(carry=...)` at its dispatch."""
    script: str | None = None
    """Names the `asyncjobs.run` that waits for it, and for whatever its jobs dispatch."""


class State(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    outcome: Outcome | None = None
    error: Failure | None = None
    exit_status: str | None = None

    # The jobs at and below this node, and the batches there that allowed a failure.
    total: int = 1
    completed: int = 0
    failed: int = 0
    cancelled: int = 0
    allowed_failures: int = 0

    # Its members: all, those under way (a callback too), and those that have ended.
    size: int = 0
    active: int = 0
    ended: int = 0

    input: int | None = None
    """The id of the node whose result is its `PREVIOUS`."""
    source: int | None = None
    """The id of the member whose result is its own."""
    has_failure: bool = False
    """Its result holds a `Failure`."""

    run_at: int | None = None
    deadline: int | None = None
    permits: int = 0
    """How many of its gates it has passed."""
    step: str | None = None
    """The step of a flow that it is a visit to."""
    turn: Turn | None = None
    """The turn in which a workflow awaited it."""
    is_shielded: bool = False
    """A workflow awaited it after being cancelled."""
    refusal: str | None = None
    """Why it cannot be restarted as a whole."""

    cancel: Cancel = Cancel()
    run: Run = Run()
    callbacks: Callbacks = Callbacks()
    undos: Undos = Undos()
    dispatched: Dispatched = Dispatched()

    # What a kind says of itself.

    has_function: ClassVar[bool] = False
    """A worker claims it, to run its function."""
    is_concurrent: ClassVar[bool] = False
    """Its members run side by side, and so in a task group."""
    makes_members: ClassVar[bool] = False
    """Its members are made as it goes, so starting over makes new ones."""
    has_steps: ClassVar[bool] = False
    """Its function awaits plans, which become its members."""
    passes_input_on: ClassVar[bool] = False
    """Its result is its `PREVIOUS`."""
    names_its_failures: ClassVar[bool] = False
    """Its exit status after a failure may be another than "FAILED"."""

    # Going forward.

    def start(self, node: Node) -> None:
        """Set up a node that is new, or that starts over."""

    def has_started_work(self) -> bool:
        """Whether it got past its waits in an earlier run, and need not go through them again."""
        return False

    def is_winding_down(self) -> bool:
        """Whether its function has to run although a cancel has reached it."""
        return False

    def delay_line(self, node: Node) -> str | None:
        """Where it is counted while it waits for its time."""
        return None

    def open(self, tree: Tree, node: Node) -> None:
        """Its waits are over."""
        node.stage, node.line = OPEN, None

    def advance(self, tree: Tree, node: Node) -> None:
        """Release, cancel or conclude, as its state says. It may be called at any time."""
        raise NotImplementedError

    def member_ended(self, tree: Tree, node: Node, member: Node) -> None:
        raise NotImplementedError

    def next_member(self, after: Node) -> int | None:
        """The position of the stored member that follows this one, if any."""
        return None

    def fails_with_member(self, node: Node) -> bool:
        return True

    def never_reached(self, jobs: int) -> None:
        """It has ended, and this many of its jobs count as cancelled without having been."""

    def failed_unstarted(self) -> None:
        """It has failed while it waited."""

    def spared_by_undo(self) -> int | None:
        """The member that stands, if it has completed and yet undoes the others."""
        return None

    # Restarting.

    def rewind(self, node: Node, old: Self, *, reopen: bool) -> None:
        """Take from the run before what this one needs, to do only what did not complete."""

    def keep_across_runs(self, old: Self) -> None:
        """Take from the run before what outlives even starting over."""

    def send_back(self, tree: Tree, node: Node, member: Node) -> None:
        """Come to one ended member again, for a restart of that member."""
        raise NotImplementedError

    def obstacle(self, tree: Tree, node: Node, member: Node) -> str | None:
        """Why an ended member cannot be restarted."""
        return None

    def may_redo_members(self, node: Node) -> bool:
        """Whether even a member that completed can be restarted."""
        return False

    def replace_member(self, tree: Tree, node: Node, member: Node) -> bool:
        """For a restart of that member: true if it will make a new one instead."""
        return False

    def keeps_as_ended(self, node: Node, member: Node) -> bool:
        """Whether an ended member is history, whatever restarts come."""
        return False

    def result_member(self) -> int | None:
        """The position of the member whose result is its own."""
        return None

    # Being looked at.

    def positions(self) -> range:
        """Of the members that users see."""
        return range(self.size)

    def result(self) -> Literal["own", "source", "members"]:
        """Where its result is: in its own row, in `source`'s, or in all its members'."""
        return "source"

    def attempt(self, node: Node) -> int:
        return 0

    def reported(self) -> tuple[float, str | None]:
        """The progress and the message that its function last gave."""
        return 0.0, None

    def last_worker(self) -> str | None:
        return None

    def waits_for(self, node: Node) -> str | None:
        return None

    def current_step(self) -> str | None:
        return self.step

    def is_abandoned(self, member: Node) -> bool:
        return False

    def is_cause_of_failure(self) -> bool:
        """For one that has failed: whether by itself, and not through a member or a callback."""
        return False

    def is_cancel_defied(self) -> bool:
        """Whether it completed although it had been cancelled."""
        return False


KINDS: dict[str, type[State]] = {}


def kind[S: type[State]](name: Kind) -> Callable[[S], S]:
    """Register the state of a kind of plan, under the name that its rows bear."""

    def register(state: S) -> S:
        KINDS[name] = state
        return state

    return register
