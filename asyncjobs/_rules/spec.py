"""The part of a node that is given at dispatch, and the blueprint that nodes are made from."""

from typing import Final, Literal

import msgspec

from .record import Record

Kind = Literal["job", "chain", "batch", "flow", "race", "sleep", "wait", "workflow"]
Role = Literal["then", "catch", "finally", "undo"]

MAX_DEPTH: Final = 100
FAILED_EXIT: Final = "FAILED"


class Gate(Record, frozen=True, tag_field="kind"):
    """Something that nodes queue at for a permit. `gates.py` says who is admitted."""

    name: str
    size: int = 1
    cost: int = 1
    """How much of `size` this node's permit takes."""
    key: tuple[str, ...] = ()
    """The parameters whose values are in its name, for showing it."""


class LimitGate(Gate, frozen=True, tag="limit"):
    """A permit is held for an attempt, or by a container until it ends."""


class RateGate(Gate, frozen=True, tag="rate"):
    """A permit comes free one `period` after its job started."""

    period: int = 0


class UniqueGate(Gate, frozen=True, tag="unique"):
    """One permit, so that equal calls never overlap."""


class TurnstileGate(Gate, frozen=True, tag="turnstile"):
    """Lets only a few jobs at a time try for both a limit and a rate."""


class OrderGate(Gate, frozen=True, tag="ordered"):
    """One permit, which only the job with the oldest ticket may have."""

    skip_failed: bool = False


class DebounceGate(OrderGate, frozen=True, tag="debounced"):
    """Its ticket is taken once the quiet has come. So no retry runs after a later call."""

    skip_failed: bool = True


class CollectGate(Gate, frozen=True, tag="collect"):
    """Lets one call through, once `most` wait or one has for `within`. Its claim takes the rest."""

    most: int = 1
    within: int = 0


AnyGate = LimitGate | RateGate | UniqueGate | TurnstileGate | OrderGate | DebounceGate | CollectGate


class Ending(Record, frozen=True):
    """A target that leaves a flow: what `end()`, `fail()` and `stop()` return."""

    how: Literal["end", "fail", "stop"]
    exit_status: str | None = None
    restart_at: str | None = None

    def __repr__(self) -> str:
        detail = self.exit_status or self.restart_at
        return f"{self.how}({detail!r})" if detail else f"{self.how}()"


class Route(Record, frozen=True):
    """Where a flow goes from one step. `on` is sorted, the most specific pattern first."""

    step: str
    next: str | Ending | None = None
    on: tuple[tuple[str, str | Ending], ...] = ()


class Spec(Record, frozen=True, cache_hash=True):
    # What members that come later (added, or returned by the job) inherit.
    queue: str | None = None
    priority: int | None = None
    tenant: str = ""

    delay: int | None = None
    at: int | None = None
    expires_after: int | None = None
    expires_at: int | None = None
    tags: tuple[str, ...] = ()
    rerun: bool = False
    gates: tuple[AnyGate, ...] = ()
    callbacks: tuple[Role, ...] = ()
    """In the order they run. The callback at index i is the child at position -1 - i."""

    # A job's. The first three, when set, replace those of its definition.
    retries: int | None = None
    backoff: tuple[float, ...] | None = None
    timeout: float | None = None
    previous: tuple[str, ...] = ()
    debounce: tuple[int, int | None] | None = None
    """How long a bare call waits for an equal one, and how long at most after the first."""

    # A batch's.
    allow_failures: bool = False
    max_failures: int | None = None
    concurrency: int | None = None
    as_tuple: bool = False

    # A flow's.
    routes: tuple[Route, ...] = ()

    # A sleep's, or a wait's for a signal.
    lasts: int | None = None
    until: int | None = None
    signal: str = ""
    value_type: str = ""
    default: str | None = None


class Staged(Record, frozen=True):
    """A hidden node that holds `size` members of a plan, written in earlier transactions."""

    id: int
    token: int
    size: int


class Blueprint(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    """A checked and serialised plan, ready to become nodes."""

    kind: Kind
    name: str
    queue: str
    priority: int
    spec: Spec
    args: str | None = None
    """A job's arguments, or a flow's blueprints by step, as JSON."""
    members: tuple[Blueprint, ...] = ()
    callbacks: tuple[Blueprint, ...] = ()
    jobs: int = 1
    """How many jobs it holds, callbacks apart."""
    nodes: int = 1
    """How many nodes are still to be made for it."""
    staged: Staged | None = None
    """Where its first members are, there being too many for here."""
    added: int = 0
    """For stored work: how many of its last members came after its dispatch."""
    key: str | None = None
    """What its batch knows it by."""

    def size_in_bytes(self) -> int:
        """About how much there is still to write."""
        size = 200 + len(self.args or "")
        if self.nodes > 1 or self.staged:
            size += sum([each.size_in_bytes() for each in self.members + self.callbacks])
        return size
