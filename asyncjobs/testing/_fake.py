"""Recording dispatches instead of running them."""

import asyncio
import contextlib
import copy
import math
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
    Sequence,
)
from functools import partial
from typing import Any, NoReturn

from anyio.from_thread import BlockingPortal, start_blocking_portal

from .._base.errors import InvalidState, NotFound
from .._base.unsuspended import is_blocking_call
from .._client.client import Client
from .._client.dispatcher import Access, Dispatcher, callers_setting
from .._client.handle import Handle
from .._client.sources import read_members
from .._client.staging import Stager
from .._operations.schedules import Run
from .._plans.compile import Setting, compile_plan
from .._plans.containers import Batch, Container, LazySource
from .._plans.flow import refuse_lazy
from .._plans.job import Call, Job
from .._plans.plan import Plan
from .._plans.schedule import Schedule
from .._rules.spec import Blueprint
from .._runtime.runtime import Runtime
from .._stores.location import MEMORY, make_store
from ._bus import Bus, is_call_of, walk
from ._stored import plan_from


@contextlib.contextmanager
def fake(runtime: Runtime, only: Iterable[Job[..., Any]] | None = None) -> Iterator[Bus]:
    """Record what is dispatched instead of running it, after the real checks and serialisation.

    The runtime need not be started. With `only`, just the plans that hold one of those jobs are
    recorded, plans that jobs return included, and other work runs.
    """
    jobs = None if only is None else list(only) if isinstance(only, Iterable) else [only]
    for job in jobs or ():
        if not isinstance(job, Job):
            raise TypeError(f"only takes jobs, not {job!r}: write only=[some_job], no call")
    access, before = runtime._access, runtime._access.dispatcher
    # Closed without the block's exception, which the portal would wrap in an ExceptionGroup.
    with contextlib.closing(contextlib.ExitStack()) as stack:
        portal = stack.enter_context(start_blocking_portal())
        shelf = stack.enter_context(portal.wrap_async_context_manager(_shelf()))
        shelf.carry = access.carry
        access.dispatcher = recorder = _Recorder(access, jobs, portal, shelf)
        try:
            yield recorder.bus
        finally:
            access.dispatcher = before


@contextlib.asynccontextmanager
async def _shelf() -> AsyncIterator[Access]:
    """A store that no worker serves. Recorded plans go there, so keys and `unique` are real."""
    access = Access()
    access.started = Client(make_store(MEMORY, "process"))
    async with access.started.opened(create=True):
        yield access


class _Recorder(Dispatcher):
    def __init__(
        self,
        access: Access,
        only: list[Job[..., Any]] | None,
        portal: BlockingPortal,
        shelf: Access,
    ) -> None:
        super().__init__(access)
        self.bus, self.needs_store = Bus(), only is not None
        self._only, self._portal, self._shelf = only, portal, shelf
        self._scheduled: dict[str, Schedule] = {}
        self._recorded: dict[str, Plan[Any]] = {}

    async def dispatch(
        self, plan: Plan[Any], key: str | None = None, connection: Any = None, **options: Any
    ) -> tuple[Handle[Any], bool]:
        if connection is not None:
            refuse_lazy(plan, "a dispatch with connection= is one step of your transaction")
        whole, unread = await _read_whole(plan)
        if not self._takes(whole):
            return await super().dispatch(unread, key, connection, **options)

        shelved, is_new = await self._on_shelf(partial(self._shelf.dispatcher.dispatch, whole, key))
        handle = _RecordedHandle(shelved, self._on_shelf)
        if is_new:
            self.bus.dispatched.append(whole)
            self._recorded[handle.id] = whole
        elif key is None and isinstance(whole, Call) and whole.job.debounce:  # the last one wins
            earlier, self._recorded[handle.id] = self._recorded[handle.id], whole
            self.bus.dispatched[:] = [whole if p is earlier else p for p in self.bus.dispatched]
        return handle, is_new

    async def dispatch_many(self, plans: Sequence[Plan[Any]]) -> list[Handle[Any]]:
        read = [await _read_whole(plan) for plan in plans]
        for whole, _ in read:  # if one is refused, none is dispatched
            compile_plan(whole, callers_setting())
        return [(await self.dispatch(unread))[0] for _, unread in read]

    async def get(self, id: str | None, key: str | None) -> Handle[Any]:
        try:
            shelved = await self._on_shelf(partial(self._shelf.dispatcher.get, id, key))
        except NotFound:
            if self._access.started is None and not self.needs_store:
                raise
            return await super().get(id, key)
        return _RecordedHandle(shelved, self._on_shelf)

    async def with_schedules[T](self, use: Callable[[Client], Awaitable[T]]) -> T:
        if self._access.started is not None:
            return await super().with_schedules(use)
        return await self._on_shelf(lambda: use(self._shelf.client))

    def note_schedule(self, schedule: Schedule) -> None:
        self._scheduled[schedule.name] = schedule

    def stand_in(self, run: Run) -> Plan[Any] | None:
        known = run.declared or self._scheduled.get(run.schedule)
        is_current = known is not None and known.blueprint == run.item.plan
        plan = known.plan if known and is_current else plan_from(run.item.plan)
        return plan if plan is not None and self._takes(plan) else None

    async def returned_plan(self, plan: Plan[Any], setting: Setting) -> Blueprint | None:
        real = plan if self._only is None else await self._unless_recorded(plan, setting)
        return None if real is None else await super().returned_plan(real, setting)

    async def new_members(
        self,
        plans: Iterable[Plan[Any]] | AsyncIterable[Plan[Any]],
        setting: Setting,
        stager: Stager,
    ) -> Blueprint:
        given = read_members(Batch(plans, None, False, None))
        real = [await self._unless_recorded(plan, setting) async for plan in given]
        return await super().new_members([p for p in real if p is not None], setting, stager)

    async def _on_shelf[T](self, work: Callable[[], Awaitable[T]]) -> T:
        """The shelf has a loop of its own, as the test may have none."""
        done = self._portal.start_task_soon(work)
        return done.result() if is_blocking_call() else await asyncio.wrap_future(done)

    async def _unless_recorded(self, plan: Plan[Any], setting: Setting) -> Plan[Any] | None:
        whole, unread = await _read_whole(plan)
        if not self._takes(whole):
            return unread
        compile_plan(whole, setting)
        self.bus.dispatched.append(whole)
        return None

    def _takes(self, plan: Plan[Any]) -> bool:
        only = self._only
        return only is None or any(is_call_of(job, part) for part in walk(plan) for job in only)


def _shelved(method: Callable[..., Awaitable[Any]]) -> Any:
    async def on_shelf(self: _RecordedHandle, /, *args: Any, **kwargs: Any) -> Any:
        kwargs.pop("connection", None)  # the shelf is in no transaction of the application's
        return await self._on_shelf(partial(method, self._shelved, *args, **kwargs))

    return on_shelf


class _RecordedHandle(Handle[Any]):
    """It can be looked at and steered, but not waited for."""

    def __init__(self, shelved: Handle[Any], on_shelf: Callable[..., Awaitable[Any]]) -> None:
        super().__init__(shelved._access, shelved._ref)
        self._shelved, self._on_shelf = shelved, on_shelf

    snapshot = _shelved(Handle.snapshot)
    send = _shelved(Handle.send)
    update = _shelved(Handle.update)
    cancel = _shelved(Handle.cancel)
    stop = _shelved(Handle.stop)
    restart = _shelved(Handle.restart)
    delete = _shelved(Handle.delete)

    @property
    def _client(self) -> NoReturn:
        raise InvalidState(
            f"{self.id} was recorded by fake() and will never run: "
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
