"""The part of a node that never changes, and the blueprint that nodes are made from."""

from typing import Final, Literal

import msgspec

Kind = Literal["job", "chain", "batch", "flow"]
Role = Literal["then", "catch", "finally"]

MAX_DEPTH: Final = 100
FAILED_EXIT: Final = "FAILED"


class Gate(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """`size` places that nodes queue for. A limit, a rate and `unique` are each one of these."""

    name: str
    size: int
    per: int = 0
    """For a rate: a place comes free this long after its job started, not when the job ends."""


class Ending(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A target that leaves a flow: what `end()`, `fail()` and `stop()` return."""

    how: Literal["end", "fail", "stop"]
    exit_status: str | None = None
    restart_at: str | None = None

    def __repr__(self) -> str:
        detail = self.exit_status or self.restart_at
        return f"{self.how}({detail!r})" if detail else f"{self.how}()"


class Route(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Where a flow goes from one step. `on` is sorted, the most specific pattern first."""

    step: str
    next: str | Ending | None = None
    on: tuple[tuple[str, str | Ending], ...] = ()


class Spec(msgspec.Struct, frozen=True, omit_defaults=True, gc=False, cache_hash=True):
    # What members that come later (added, or returned by the job) inherit.
    queue: str | None = None
    priority: int | None = None

    delay: int | None = None
    at: int | None = None
    expires_after: int | None = None
    expires_at: int | None = None
    tags: tuple[str, ...] = ()
    rerun: bool = False
    gates: tuple[Gate, ...] = ()
    callbacks: tuple[Role, ...] = ()
    """In the order they run. The callback at index i is the child at position -1 - i."""

    # A job's. The first three, when set, replace those of its definition.
    retries: int | None = None
    backoff: tuple[float, ...] | None = None
    timeout: float | None = None
    previous: tuple[str, ...] = ()

    # A batch's.
    allow_failures: bool = False
    concurrency: int | None = None
    as_tuple: bool = False

    # A flow's.
    routes: tuple[Route, ...] = ()


PLAIN: Final = Spec()


class Blueprint(msgspec.Struct, omit_defaults=True, gc=False):
    """A checked and serialised plan, ready to become nodes."""

    kind: Kind
    name: str
    queue: str
    priority: int
    spec: Spec
    args: str | None = None
    """A job's arguments, or a flow's blueprints by step, as JSON."""
    members: "tuple[Blueprint, ...]" = ()
    callbacks: "tuple[Blueprint, ...]" = ()
    jobs: int = 1
    """How many jobs it holds, callbacks apart."""
    nodes: int = 1
    """How many nodes are still to be made for it."""
    staged: int | None = None
    """The id of a hidden node that holds its members already, there being too many for here."""
