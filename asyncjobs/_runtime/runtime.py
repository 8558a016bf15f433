"""The runtime: stores and runs plans."""

from __future__ import annotations

import asyncio
import contextlib
import os
import sys
import zoneinfo
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from .._base.errors import InvalidPlan, InvalidState
from .._base.snapshot import Snapshot, Status
from .._base.stats import Stats
from .._base.text import suggesting_options, whole_number
from .._base.time import Duration, seconds
from .._operations import steering
from .._operations.stats import stats
from .._plans.job import Job
from .._plans.options import Middleware, flag, middleware_list, queue_name
from .._plans.plan import Plan, require_plan
from .._plans.schedule import CatchUp, Schedule
from .._stores.location import Durability, make_store
from . import blocking, dispatching, lookup, running
from .handle import Handle
from .session import Session
from .settings import Settings, checked_durability, checked_queues

if TYPE_CHECKING:
    from ..testing import Clock
    from ..testing._fake import Recorder

R = TypeVar("R")


class Runtime:
    """Stores and runs plans, while inside `async with runtime:`. Making one does no I/O.

    `db` is a file path, `":memory:"` or a `postgresql://` URL. `concurrency` is how many jobs run
    at once here. `queues` is a list in priority order, or a mapping to each queue's concurrency;
    None is all. With `work=False` it only dispatches and observes. `durability="process"` is
    faster, and survives a crash of the process but not a power cut. On leaving the block, running
    jobs get `shutdown_timeout` to finish. An interrupted job gets `cancel_timeout` to clean up.
    Completed and cancelled work stays for `keep`, or for ever if that is None.
    """

    @suggesting_options
    def __init__(
        self,
        db: str | os.PathLike[str],
        *,
        concurrency: int = 100,
        queues: Iterable[str] | Mapping[str, int] | None = None,
        work: bool = True,
        durability: Durability = "full",
        shutdown_timeout: Duration = 20,
        cancel_timeout: Duration = 5,
        keep: Duration | None = timedelta(days=7),
        middleware: Iterable[Middleware] = (),
        clock: Clock | None = None,
    ) -> None:
        self._name = make_store(db, checked_durability(durability)).name
        self._settings = Settings(
            db,
            whole_number(concurrency, "concurrency", least=1),
            checked_queues(queues),
            flag(work, "work"),
            durability,
            seconds(shutdown_timeout, "shutdown_timeout"),
            seconds(cancel_timeout, "cancel_timeout"),
            None if keep is None else seconds(keep, "keep"),
            middleware_list(middleware, "middleware"),
            clock,
        )
        self.overrides: dict[Callable[..., Any], Callable[..., Any]] = {}
        """Replacements for the factories given to `Inject`, for tests."""
        self._schedules: dict[str, Schedule] = {}
        self._session: Session | None = None
        self._recorder: Recorder | None = None
        self._pid: int | None = None

    def __repr__(self) -> str:
        return f"Runtime({self._name!r})"

    # Starting and stopping.

    async def __aenter__(self) -> Self:
        if self._session is not None:
            raise InvalidState("this runtime is started already: enter it once, and share it")
        _refuse_while_child_imports()
        self._session = session = Session(self, self._settings)
        self._pid = os.getpid()
        try:
            await session.open()
        except BaseException:
            self._session = None
            raise
        if self._settings.clock is not None:
            self._settings.clock._runtimes.add(self)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        assert self._session is not None
        try:
            await self._session.close(drain=kind is None)
        finally:
            self._session = None

    @contextlib.asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        """For `FastAPI(lifespan=runtime.lifespan)`, and for Starlette."""
        async with self:
            yield

    async def cleanup_ctx(self, app: object = None) -> AsyncIterator[None]:
        """For aiohttp's `app.cleanup_ctx.append(runtime.cleanup_ctx)`."""
        async with self:
            yield

    @property
    def healthy(self) -> bool:
        """Whether it is started and every internal loop works. If not, the log says why."""
        return self._session is not None and self._session.is_open and self._session.health.is_good

    # Dispatching.

    async def dispatch(
        self, plan: Plan[R], *, key: str | None = None, connection: Any = None
    ) -> Handle[R]:
        """Store a plan, and return its handle once it is durable.

        While work with the same `key` is stored, its handle comes back and nothing is added. With
        a `connection` (aiosqlite, asyncpg or SQLAlchemy async), the dispatch commits or rolls back
        with the transaction that is open on it.
        """
        require_plan(plan, "dispatch()")
        if self._recorder is not None:
            if (real := await self._recorder.offer(plan, key=key, connection=connection)) is None:
                return self._recorder.last_handle()
            plan = real
        session = self._open_session()
        if connection is not None:
            return Handle(self, await dispatching.dispatch_within(session, plan, key, connection))
        return Handle(self, (await dispatching.dispatch_one(session, plan, key))[0])

    async def dispatch_many(self, plans: Iterable[Plan[R]]) -> list[Handle[R]]:
        """Store independent plans in one transaction."""
        if isinstance(plans, Plan):
            raise TypeError("dispatch_many() takes a list of plans: for one, use dispatch()")
        if self._recorder is not None:
            return [await self.dispatch(plan) for plan in plans]
        stored = await dispatching.dispatch_all(self._open_session(), plans)
        return [Handle(self, ref) for ref, _ in stored]

    def dispatch_sync(self, plan: Plan[Any], *, key: str | None = None) -> str:
        """`dispatch` from a thread, or from a program with no event loop. Returns the id."""
        return blocking.dispatch_sync(self, plan, key)

    async def run(self, plan: Plan[R], *, key: str | None = None) -> R:
        """Dispatch a plan and await it.

        If the caller is cancelled, so is the plan, and this waits a bounded time for its
        `finally_`. Work with a `key` is left to go on instead, and running it again resumes it.
        So is a bare call of a `unique` job, which others may be waiting for too.
        """
        if self._recorder is not None:
            return await (await self.dispatch(plan, key=key))
        return await running.run(self._open_session(), plan, key)

    def schedule(
        self,
        when: str | Duration,
        plan: Plan[Any],
        *,
        name: str | None = None,
        tz: str | zoneinfo.ZoneInfo = "UTC",
        catch_up: CatchUp = "once",
        overlap: bool = False,
    ) -> None:
        """Dispatch `plan` at each tick of `when`: five-field cron, `@daily`, or an interval.

        Each tick runs once, however many workers declare it. Ticks missed while all were down
        become `"once"`, `"all"` or `"none"`. Unless `overlap`, a tick is skipped while the run
        before it is unfinished.
        """
        schedule = Schedule(when, plan, name, tz, catch_up, overlap)
        other = self._schedules.setdefault(schedule.name, schedule)
        if not other.is_same_as(schedule):
            raise InvalidPlan(f"another schedule is named {schedule.name!r}: choose another name")
        if self._session is not None:
            self._session.loop.call_soon_threadsafe(self._session.scheduler.changed.set)

    # Finding and steering.

    async def get(self, id: str | None = None, *, key: str | None = None) -> Handle[Any]:
        """The handle of stored work, by its id or its key. Raises `NotFound` if there is none."""
        if (id is None) == (key is None):
            raise TypeError("get() takes an id or a key: get(id), or get(key=...)")
        session = self._open_session()
        found = lookup.by_id(session, str(id)) if key is None else lookup.by_key(session, key)
        return Handle(self, await found)

    async def find(
        self,
        status: Status | str | Iterable[Status | str] | None = None,
        name: str | Job[..., Any] | None = None,
        queue: str | None = None,
        tag: str | None = None,
        *,
        before: str | None = None,
    ) -> AsyncIterator[Snapshot]:
        """Snapshots of dispatched plans, newest first. `before` is the id to go on from.

        A job as the `name` stands for its aliases too.
        """
        wanted = lookup.checked_filter(status, name, queue, tag)
        async for snapshot in lookup.newest_first(self._open_session(), wanted, before):
            yield snapshot

    async def drain(self) -> None:
        """Return when nothing that this runtime can run is due, running or awaiting a retry."""
        session = self._open_session()
        if session.own_attempt() is not None:
            raise InvalidState("drain() in a job would wait for that job: await handles instead")
        await session.drain()

    async def pause(self, queue: str) -> None:
        """Keep every worker from starting the queue's jobs, until `resume`. Running ones finish."""
        await self._open_session().write(partial(steering.set_paused, queue_name(queue), True))

    async def resume(self, queue: str) -> None:
        """Undo `pause`."""
        await self._open_session().write(partial(steering.set_paused, queue_name(queue), False))

    async def stats(self) -> Stats:
        """Counts and the oldest wait for each queue, the live workers, schedules and activity."""
        session = self._open_session()
        return await session.read(partial(stats, session.store))

    # Its own.

    def _open_session(self) -> Session:
        session = self._session
        if session is None or not session.is_open:
            raise InvalidState(
                "the runtime is not started: use it inside `async with runtime:`, "
                "or give the application `lifespan=runtime.lifespan`"
            )
        if session.loop is not asyncio.get_running_loop():
            raise InvalidState(
                "the runtime was started on another event loop: enter it on this one, "
                "or write `await asyncio.to_thread(runtime.dispatch_sync, plan)`"
            )
        return session

    async def _begin_run(self, plan: Plan[R], key: str | None) -> Handle[R]:
        return await running.begin(self._open_session(), plan, key)


def _refuse_while_child_imports() -> None:
    """A script without a main guard would run all its work again in each child process."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and getattr(multiprocessing.current_process(), "_inheriting", False):
        raise InvalidState('start the runtime under `if __name__ == "__main__":`')
