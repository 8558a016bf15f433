"""Recording dispatches instead of running them."""

from __future__ import annotations

import contextlib
import copy
import math
import secrets
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, NoReturn, TypeAlias

from .._base.errors import InvalidState, KeyConflict
from .._base.snapshot import Failure, Snapshot, Status
from .._plans.compile import TOP, Setting, compile_plan, twin_key
from .._plans.containers import Batch, Chain, Container
from .._plans.job import Call, Job
from .._plans.plan import Plan
from .._rules.node import Ref, public_id
from .._rules.spec import Kind
from .._runtime import dispatching
from .._runtime.handle import Handle
from .._runtime.runtime import Runtime
from .._runtime.staging import read_members

Pattern: TypeAlias = Job[..., Any] | Plan[Any] | Callable[[Any], object]


class Bus:
    """What `fake` has recorded. Assertions look into containers and callbacks too."""

    def __init__(self) -> None:
        self.dispatched: list[Plan[Any]] = []
        """The plans, in order. A lazy batch has been read, so its `members` can be seen."""

    def assert_dispatched(self, expected: Pattern, times: int | None = None) -> None:
        """A call of this job, a plan equal to this, or a plan that this predicate accepts."""
        __tracebackhide__ = True
        found = sum(_matches(expected, plan) for plan in self._all())
        if found != times and (times is not None or not found):
            how_often = "" if times is None else f" {times} times"
            self._fail(
                f"expected {expected!r} to be dispatched{how_often}, but found it {found} times"
            )

    def assert_not_dispatched(self, unexpected: Pattern) -> None:
        """The opposite of `assert_dispatched`."""
        __tracebackhide__ = True
        self.assert_dispatched(unexpected, times=0)

    def assert_nothing_dispatched(self) -> None:
        """Nothing at all was recorded."""
        __tracebackhide__ = True
        if self.dispatched:
            self._fail("expected nothing to be dispatched")

    def assert_batched(self, predicate: Callable[[Batch[Any]], object] | None = None) -> None:
        """A batch was dispatched: any, or one that the predicate accepts."""
        __tracebackhide__ = True
        batches = (plan for plan in self._all() if isinstance(plan, Batch))
        if not any(predicate is None or predicate(plan) for plan in batches):
            self._fail("expected a batch" + (" that the predicate accepts" if predicate else ""))

    def assert_chained(self, *steps: Pattern) -> None:
        """A chain of exactly these steps, in this order, was dispatched."""
        __tracebackhide__ = True
        chains = (plan.members for plan in self._all() if isinstance(plan, Chain))
        if not any(len(c) == len(steps) and all(map(_matches, steps, c)) for c in chains):
            self._fail(f"expected a chain of {', '.join(map(repr, steps))}")

    def _all(self) -> Iterator[Plan[Any]]:
        return (part for plan in self.dispatched for part in _walk(plan))

    def _fail(self, expectation: str) -> NoReturn:
        __tracebackhide__ = True
        listing = "".join(f"\n  {plan!r}" for plan in self.dispatched) or " nothing"
        raise AssertionError(f"{expectation}.\nDispatched:{listing}")


class Recorder:
    """What the runtime shows each plan to while it is faked."""

    def __init__(self, runtime: Runtime, only: Iterable[Job[..., Any]] | None) -> None:
        self.bus = Bus()
        self.takes_all = only is None
        self._runtime = runtime
        self._only = [only] if isinstance(only, Job) else list(only or ())
        self._by_identity: dict[tuple[str, str], tuple[str | None, _FakeHandle]] = {}

    async def offer(
        self,
        plan: Plan[Any],
        setting: Setting = TOP,
        key: str | None = None,
        connection: Any = None,
    ) -> Plan[Any] | None:
        """None if the plan was recorded; else the plan to dispatch for real in its place."""
        key, fingerprint = dispatching.identity(plan, key, connection)
        plan = await _read_whole(plan)
        if not self.takes_all and not any(
            _matches(job, part) for part in _walk(plan) for job in self._only
        ):
            return plan
        compile_plan(plan, setting)
        twin = twin_key(plan) if setting is TOP else None
        identity = ("key", key) if key else ("twin", twin) if twin else None
        if identity not in self._by_identity:
            self.bus.dispatched.append(plan)
            self._last = _FakeHandle(self._runtime, plan)
            if identity is not None:
                self._by_identity[identity] = fingerprint, self._last
        else:
            stored, self._last = self._by_identity[identity]
            if stored != fingerprint:
                raise KeyConflict(f"the key {key!r} belongs to a different plan: use another key")
        return None

    def last_handle(self) -> Handle[Any]:
        return self._last


@contextlib.contextmanager
def fake(runtime: Runtime, only: Iterable[Job[..., Any]] | None = None) -> Iterator[Bus]:
    """Record what is dispatched instead of running it, after the real checks and serialisation.

    The runtime need not be started. With `only`, just the plans that hold one of those jobs are
    recorded, plans that jobs return included, and other work runs.
    """
    recorder, before = Recorder(runtime, only), runtime._recorder
    runtime._recorder = recorder
    try:
        yield recorder.bus
    finally:
        runtime._recorder = before


class _FakeHandle(Handle[Any]):
    def __init__(self, runtime: Runtime, plan: Plan[Any]) -> None:
        super().__init__(runtime, Ref(0, secrets.randbits(63), 0))
        self._plan = plan

    async def snapshot(self) -> Snapshot:
        return sample_snapshot(self._plan.name, self._plan.kind, Status.pending, self.id)

    @property
    def _session(self) -> NoReturn:
        raise InvalidState(
            f"{self._plan.name} was recorded by fake() and will never run: "
            "to run some jobs and record others, use fake(runtime, only=[...])"
        )


def sample_snapshot(name: str, kind: Kind, status: Status, id: str = public_id(0, 0)) -> Snapshot:
    """A snapshot of one job's worth of work that exists nowhere."""
    now = datetime.now(UTC)
    counts: dict[str, Any] = dict.fromkeys(
        ("pending", "running", "completed", "failed", "cancelled"), 0
    )
    counts[status if status in counts else "pending"] = 1
    unset: dict[str, Any] = dict.fromkeys(
        ("parent_id", "key", "args", "step", "exit_status", "message", "started_at", "finished_at")
    )
    error = Failure("Exception", "a failure for a test", job=name) if status == "failed" else None
    return Snapshot(
        id=id,
        name=name,
        kind=kind,
        tags=(),
        queue="default",
        status=status,
        attempt=0,
        error=error,
        created_at=now,
        run_at=now,
        total=1,
        progress=float(status == "completed"),
        **counts,
        **unset,
    )


async def _read_whole(plan: Plan[Any]) -> Plan[Any]:
    """A copy in which every lazy batch has been read."""
    if plan._weight != math.inf:
        return plan
    whole = copy.copy(plan)
    whole._callbacks = tuple([(role, await _read_whole(each)) for role, each in plan._callbacks])
    parts = tuple(each for _, each in whole._callbacks)
    if isinstance(whole, Container) and whole.kind != "flow":
        whole._members = tuple([await _read_whole(each) async for each in read_members(plan)])
        if isinstance(whole, Batch):
            whole._source = None
    whole._weight = 1
    whole._enclose(whole.members + parts)
    return whole


def _walk(plan: Plan[Any]) -> Iterator[Plan[Any]]:
    yield plan
    for part in (*plan.members, *(callback for _, callback in plan.callbacks)):
        yield from _walk(part)


def _matches(pattern: Pattern, plan: Plan[Any]) -> bool:
    if isinstance(pattern, Job):
        return isinstance(plan, Call) and plan.name == pattern.name
    if isinstance(pattern, Plan):
        return pattern == plan
    try:
        return bool(pattern(plan))
    except AttributeError as error:
        if error.obj is plan:  # a predicate about `.args` is not about containers
            return False
        raise
