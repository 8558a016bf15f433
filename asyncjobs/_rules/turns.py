"""A workflow's turn: its code runs from one stored outcome to the next plan that it awaits."""

from typing import Literal

import msgspec

from .._base.snapshot import Failure
from .record import Record
from .spec import Blueprint

Verdict = Literal["awaited", "returned", "raised", "diverged"]


class Turn(Record, frozen=True):
    """What the code was told during a turn, kept with the step that came of it, for replay."""

    id: int
    """Random. It seeds `current().random`, and tells a worker that the step is its own."""
    now: int
    changed: tuple[str, ...] = ()
    is_faked: bool = False
    """A test recorded the plan in place of running it, and an empty one stands here."""


class Decision(msgspec.Struct, gc=False):
    """What a turn came to. It counts only if the workflow is still where the code found it."""

    what: Verdict
    turn: Turn
    after: int | None
    """The position of the last step whose outcome the code has seen."""
    saw_cancel: bool
    plan: Blueprint | None = None
    result: str | None = None
    exit_status: str | None = None
    error: Failure | None = None
    is_steps_error: bool = False
    went_on_after: str | None = None
    """What ended it, if it awaited more while handling that."""
    progress: float = 0.0
    message: str | None = None
    output: tuple[str, ...] = ()
