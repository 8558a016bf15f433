"""A node: one row of a dispatched plan's tree."""

from __future__ import annotations

import re
from typing import Any, Final, Literal

import msgspec

from .._base.snapshot import Failure
from .spec import Kind, Role, Spec

Outcome = Literal["completed", "failed", "cancelled"]

# Stages, in the order that a node passes through them.
DORMANT: Final = 0  # not reached yet
WAITING: Final = 1  # reached, and standing in a line or waiting for its time
CLAIMED: Final = 2  # a job whose function a worker is running
OPEN: Final = 3  # its members are under way; a job's only member is the plan that it returned
CLOSING: Final = 4  # its outcome is set, its jobs have stopped, and its callbacks are under way
ENDED: Final = 5
# And two that no user sees.
STAGED: Final = 6  # being written in chunks, to be dispatched when whole
ERASING: Final = 7  # being deleted in chunks

# Stored statuses beside those of `Status`.
HIDDEN: Final = "hidden"
BLEMISHED: Final = "blemished"  # a root that completed with an allowed failure: never pruned

# How firmly a cancel acts on jobs that are running.
SOFT: Final = 1
HARD: Final = 2


class FlowState(msgspec.Struct, omit_defaults=True, gc=False):
    todo: list[int | str] = []
    """What to start next: a visit again, by its position, or a new visit, by its step's name."""
    visiting: int = 0
    step: str | None = None
    current: int | None = None
    """The latest visit to have ended, reruns apart."""
    over: bool = False
    """This run starts nothing more, and `todo` is where the next one resumes."""
    finished: bool = False
    """It has been through its last step, so all that is in `todo` is reruns."""
    input: int | None = None
    """The input of the next new visit."""
    failures: dict[str, int] = {}
    """The latest visit of each step whose failure is open, the earliest failure first."""
    errors: dict[str, Failure | None] = {}
    reruns: dict[str, int] = {}
    inputs: dict[str, int | None] = {}
    abandoned: list[int] = []


class State(msgspec.Struct, omit_defaults=True, gc=False):
    """What changes in a node that no query looks at. Stored as JSON, without the defaults."""

    outcome: Outcome | None = None
    error: Failure | None = None
    exit_status: str | None = None
    exit_is_borrowed: bool = False
    """A job's `exit_status` is that of the plan that it returned."""

    # The jobs at and below this node. `tolerated` counts the batches that allowed a failure.
    total: int = 1
    completed: int = 0
    failed: int = 0
    cancelled: int = 0
    tolerated: int = 0
    unreached: int = 0
    """How many of the cancelled jobs are in visits that a flow did not get back to."""

    # Where values are, as node ids: `PREVIOUS`, the next step's `PREVIOUS`, and this result.
    input: int | None = None
    carry: int | None = None
    source: int | None = None
    flawed: bool = False
    """The result holds a `Failure`."""

    run_at: int | None = None
    deadline: int | None = None
    places: int = 0
    """How many of its gates it has passed."""

    # Marks. `cancel` is a user's; `cut` comes from a member, and spares the callbacks.
    cancel: int = 0
    cut: int = 0
    cancelled_in: int = 0
    """For a cancel that came before the node was reached, `runs_above` at the time."""
    frozen_progress: float | None = None

    # A job's.
    attempts: int = 0
    failures: int = 0
    crashes: int = 0
    postponed: Literal["backoff", "snooze"] | None = None
    returned: bool = False
    continued: bool = False
    defied: bool = False
    """It returned although it had itself been cancelled."""
    checkpointed: bool = False
    progress: float = 0.0
    message: str | None = None

    # Members: how many, the next to release, how many are under way, and how many have ended.
    size: int = 0
    cursor: int = 0
    active: int = 0
    ended: int = 0
    released: int = 0
    swept: int = 0
    flaws: int = 0
    again: tuple[int, ...] = ()
    """Members behind the cursor that were restarted, and wait to be released."""
    flow: FlowState | None = None
    step: str | None = None

    # Callbacks: the next to consider, and whether `then` or `catch` applies.
    callback: int = 0
    due_role: Role | None = None
    owed: bool = False
    """A cancel kept a `then` or `catch` from finishing, so a restart comes back for it."""

    # Restarts. Members that were last reached before this node's run `redo` count as not reached
    # unless they completed, and those from before its run `floor` even if they did.
    run: int = 0
    parent_run: int = 0
    redo: int = 0
    floor: int = 0
    prompt: bool = False
    """Its delay was served in an earlier run."""

    # A root's.
    held: bool = False
    unparking: bool = False
    shields: int = 0
    """How many `finally_` callbacks are under way, which a hold does not stop."""
    fingerprint: str | None = None
    tick: int | None = None
    trace: dict[str, str] | None = None


class Node(msgspec.Struct, gc=False, eq=False):
    # Columns that change.
    root: int | None
    """Set when a node below the root is reached."""
    parent: int | None
    position: int
    """A member's index, or -1 - index for a callback."""
    status: str
    stage: int
    line: str | None
    due: int | None
    """When the rules must look at it again, even if nothing happens."""
    worker: int | None
    claim: int
    """Rises with each claim. A report that bears another number is late, and does nothing."""
    ordinal: int | None
    """1 for the first of its parent's members to end, and so on."""
    started_at: int | None
    finished_at: int | None
    key: str | None
    twin: str | None
    state: State

    # Columns that do not.
    id: int
    token: int
    kind: Kind
    name: str
    queue: str
    priority: int
    created_at: int
    spec: Spec

    # Large columns, which are written from here but read only on demand.
    args: str | None = None
    result: str | None = None
    checkpoint: str | None = None

    # In memory only: the parent, and the row as it was loaded.
    up: Node | None = None
    row: Any = None

    @property
    def role(self) -> Role | None:
        """Which kind of callback of its parent this is; None for a member."""
        if self.position >= 0 or self.up is None:
            return None
        return self.up.spec.callbacks[-1 - self.position]

    @property
    def top(self) -> Node:
        node = self
        while node.up is not None:
            node = node.up
        return node

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.token, self.top.id)

    def path(self) -> list[Node]:
        """This node and its ancestors, the root last."""
        nodes = [self]
        while (up := nodes[-1].up) is not None:
            nodes.append(up)
        return nodes


class Ref(msgspec.Struct, frozen=True, gc=False):
    """What a handle knows of its node."""

    id: int
    token: int
    root: int


def public_id(id: int, token: int) -> str:
    return f"{id:x}-{token % 2**64:016x}"


def parse_public_id(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"([0-9a-f]{1,15})-([0-9a-f]{16})", text.strip().lower())
    if match is None:
        return None
    return int(match[1], 16), int.from_bytes(bytes.fromhex(match[2]), signed=True)
