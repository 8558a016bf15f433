"""Recording dispatches instead of running them."""

from __future__ import annotations

import contextlib
import copy
import math
import secrets
from collections.abc import Iterable, Iterator
from typing import Any, NoReturn

from .._base.errors import InvalidState, KeyConflict
from .._base.snapshot import Snapshot, Status
from .._plans.compile import TOP, Setting, compile_plan, twin_key
from .._plans.containers import Batch, Container, LazySource
from .._plans.job import Job
from .._plans.plan import Plan, require_plan
from .._rules.node import Ref
from .._runtime import dispatching
from .._runtime.handle import Handle
from .._runtime.runtime import Runtime
from .._runtime.staging import read_members
from ._bus import Bus, is_call_of, walk
from ._samples import sample_snapshot


class Recorder:
    """What the runtime shows each plan to while it is faked."""

    def __init__(self, runtime: Runtime, only: Iterable[Job[..., Any]] | None) -> None:
        self.bus = Bus()
        self.takes_all = only is None
        self._runtime = runtime
        self._only = list(only) if isinstance(only, Iterable) else [only] if only else []
        for job in self._only:
            if not isinstance(job, Job):
                raise TypeError(f"only takes jobs, not {job!r}: write only=[some_job], no call")
        self._by_key: dict[str, tuple[str, _FakeHandle]] = {}
        self._by_twin: dict[str, _FakeHandle] = {}

    def takes(self, plan: Plan[Any]) -> bool:
        """Whether a plan with no lazy batch in it is one to record."""
        parts = walk(plan)
        return self.takes_all or any(is_call_of(job, part) for part in parts for job in self._only)

    async def offer(
        self,
        plan: Plan[Any],
        setting: Setting = TOP,
        key: str | None = None,
        connection: Any = None,
    ) -> Plan[Any] | None:
        """None if the plan was recorded; else the plan to dispatch for real in its place."""
        key, fingerprint = dispatching.identity(plan, key, connection)
        if key is not None and key in self._by_key:
            stored, self._last = self._by_key[key]
            if stored != fingerprint:
                raise KeyConflict(f"the key {key!r} belongs to a different plan: use another key")
            return None
        whole, unread = await _read_whole(plan)
        if not self.takes(whole):
            return unread
        compile_plan(whole, setting)
        twin = twin_key(whole) if setting is TOP else None
        if key is None and twin is not None and twin in self._by_twin:
            self._last = self._by_twin[twin]
            return None
        self.bus.dispatched.append(whole)
        self._last = _FakeHandle(self._runtime, whole)
        if key is not None:
            self._by_key[key] = fingerprint, self._last
        if twin is not None:
            self._by_twin.setdefault(twin, self._last)
        return None

    async def sift(self, plans: Iterable[Plan[Any]], setting: Setting) -> list[Plan[Any]]:
        """Offer plans that are added to a batch. Returns those to add for real."""
        offers = [await self.offer(require_plan(plan, "add()"), setting) for plan in plans]
        return [plan for plan in offers if plan is not None]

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


async def _read_whole(plan: Plan[Any]) -> tuple[Plan[Any], Plan[Any]]:
    """Two copies: one with every lazy batch read, and one in which they can be read again."""
    if plan._weight != math.inf:
        return plan, plan
    whole, unread = copy.copy(plan), copy.copy(plan)
    callbacks = [(role, *await _read_whole(each)) for role, each in plan._callbacks]
    whole._callbacks = tuple((role, read) for role, read, _ in callbacks)
    unread._callbacks = tuple((role, again) for role, _, again in callbacks)
    if isinstance(whole, Container) and isinstance(unread, Container) and whole.kind != "flow":
        members = [await _read_whole(each) async for each in read_members(plan)]
        whole._members = tuple(read for read, _ in members)
        again = tuple(each for _, each in members)
        if isinstance(whole, Batch) and isinstance(unread, Batch) and whole.is_lazy:
            whole._source, unread._source = None, LazySource(again)
        else:
            unread._members = again
    whole._weight = 1
    whole._enclose(whole.members + tuple(each for _, each in whole._callbacks))
    return whole, unread
