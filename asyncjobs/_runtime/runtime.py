"""The runtime: stores and runs plans."""

import contextlib
import os
import sys
import zoneinfo
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextvars import ContextVar
from datetime import datetime, timedelta
from functools import partial
from typing import Any, Self

from .._base.errors import InvalidState
from .._base.snapshot import Snapshot, Status
from .._base.stats import Stats
from .._base.text import suggesting_options, whole_number
from .._base.time import Duration, seconds
from .._client import lookup
from .._client.dispatcher import Access
from .._client.handle import Handle
from .._client.schedules import Schedules
from .._operations import steering
from .._plans.job import Job
from .._plans.options import Middleware, flag, middleware_list, queue_name
from .._plans.plan import Plan, require_plan
from .._plans.schedule import CatchUp, Schedule
from .._queries.stats import stats
from .._stores.location import Durability, make_store
from .._values import carried
from .._worker.threads import ThreadMiddleware, thread_middleware_list
from . import blocking, owned
from .blocking import BlockingHandle
from .session import Session
from .settings import Clock, Settings, checked_durability, checked_queues


class Runtime:
    """Stores and runs plans, while inside `async with runtime:`. Making one does no I/O.

    `db` is a file path, `":memory:"` or a `postgresql://` URL. `concurrency` is how many jobs run
    at once here, and `threads` how many of those may be plain `def`s.
    `queues` is a list in priority order, or a mapping to each queue's concurrency;
    None is all. With `work=False` it only dispatches and observes. `durability="process"` is
    faster, and survives a crash of the process but not a power cut. On leaving the block, running
    jobs get `shutdown_timeout` to finish. An interrupted job gets `cancel_timeout` to clean up.
    Completed and cancelled work stays for `keep`, or for ever if that is None. Each of
    `thread_middleware` is called for a context manager that wraps a plain `def` in its thread.
    The context variables in `carry` are stored at dispatch, and set in the plan's jobs.
    """

    @suggesting_options
    def __init__(
        self,
        db: str | os.PathLike[str],
        *,
        concurrency: int = 100,
        threads: int | None = None,
        queues: Iterable[str] | Mapping[str, int] | None = None,
        work: bool = True,
        durability: Durability = "full",
        shutdown_timeout: Duration = 20,
        cancel_timeout: Duration = 5,
        keep: Duration | None = timedelta(days=7),
        middleware: Iterable[Middleware] = (),
        thread_middleware: Iterable[ThreadMiddleware] = (),
        carry: Iterable[ContextVar[Any]] = (),
        clock: Clock | None = None,
    ) -> None:
        self._name = make_store(db, checked_durability(durability)).name
        self._settings = Settings(
            db,
            whole_number(concurrency, "concurrency", least=1),
            None if threads is None else whole_number(threads, "threads", least=1),
            checked_queues(queues),
            flag(work, "work"),
            durability,
            seconds(shutdown_timeout, "shutdown_timeout"),
            seconds(cancel_timeout, "cancel_timeout"),
            None if keep is None else seconds(keep, "keep"),
            middleware_list(middleware, "middleware"),
            clock,
            thread_middleware=thread_middleware_list(thread_middleware),
        )
        self.overrides: dict[Callable[..., Any], Callable[..., Any]] = {}
        """Replacements for the factories given to `Inject`, for tests."""
        self._session: Session | None = None
        self._access = Access()
        self._access.carry = carried.variables(carry)
        self.schedules = Schedules(self._access)
        """To store schedules at run time, and to steer those and the declared ones."""
        self._pid: int | None = None

    def __repr__(self) -> str:
        return f"Runtime({self._name!r})"

    # Starting and stopping.

    async def __aenter__(self) -> Self:
        if self._session is not None:
            raise InvalidState("this runtime is started already: enter it once, and share it")
        _refuse_while_child_imports()
        self._session = session = Session(self, self._settings)
        self._access.started, self._pid = session.client, os.getpid()
        try:
            await session.open()
        except BaseException:
            self._session = self._access.started = None
            raise
        if self._settings.clock is not None:
            self._settings.clock._govern(self)
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        assert self._session is not None
        try:
            await self._session.close(drain=kind is None)
        finally:
            self._session = self._access.started = None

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
        client = self._access.started
        return client is not None and client.is_open and client.health.is_good

    # Dispatching.

    async def dispatch[R](
        self, plan: Plan[R], *, key: str | None = None, connection: Any = None
    ) -> Handle[R]:
        """Store a plan, and return its handle once it is durable.

        While work with the same `key` is stored, its handle comes back and nothing is added. With
        a `connection` (aiosqlite, asyncpg, psycopg or SQLAlchemy), the dispatch commits or rolls
        back with the transaction that is open on it.
        """
        require_plan(plan, "dispatch()")
        return (await self._access.dispatcher.dispatch(plan, key, connection))[0]

    async def dispatch_many[R](self, plans: Iterable[Plan[R]]) -> list[Handle[R]]:
        """Store independent plans in one transaction."""
        if isinstance(plans, Plan):
            raise TypeError("dispatch_many() takes a list of plans: for one, use dispatch()")
        return await self._access.dispatcher.dispatch_many(list(plans))

    async def run[R](self, plan: Plan[R], *, key: str | None = None) -> R:
        """Dispatch a plan and await it.

        If the caller is cancelled, so is the plan, and this waits a bounded time for its
        `finally_`. Work with a `key` is left to go on instead, and running it again resumes it.
        So is a bare call of a `unique` job, which others may be waiting for too.
        """
        return await owned.run(self._access, plan, key, self._settings.patience)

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
        self.schedules._declare(Schedule(when, plan, name, tz, catch_up, overlap))

    # Finding and steering.

    async def get(self, id: str | None = None, *, key: str | None = None) -> Handle[Any]:
        """The handle of stored work, by its id or its key. Raises `NotFound` if there is none."""
        if (id is None) == (key is None):
            raise TypeError("get() takes an id or a key: get(id), or get(key=...)")
        return await self._access.dispatcher.get(id, key)

    async def find(
        self,
        status: Status | str | Iterable[Status | str] | None = None,
        name: str | Job[..., Any] | None = None,
        queue: str | None = None,
        tag: str | None = None,
        *,
        tenant: str | None = None,
        before: str | None = None,
    ) -> AsyncIterator[Snapshot]:
        """Snapshots of dispatched plans, newest first. `before` is the id to go on from.

        A job as the `name` stands for its aliases too.
        """
        wanted = lookup.checked_filter(status, name, queue, tag, tenant)
        async for snapshot in lookup.newest_first(self._access.client, wanted, before):
            yield snapshot

    async def find_jobs(
        self,
        state: str | Iterable[str] | None = None,
        name: str | Job[..., Any] | None = None,
        queue: str | None = None,
        tag: str | None = None,
        *,
        tenant: str | None = None,
        search: str | None = None,
        error: str | None = None,
        since: datetime | Duration | None = None,
        until: datetime | Duration | None = None,
        before: str | None = None,
    ) -> AsyncIterator[Snapshot]:
        """Snapshots of jobs, wherever they are in a plan, newest first.

        `state` is "ready", "scheduled", "retrying", "blocked", "waiting", "upcoming", "running",
        "continuing", "failed", "completed" or "cancelled". `name` may be the end of one. `search`
        is text in the arguments, and `error` in the error, in any case and never in what is masked.
        `since` and `until`, instants or durations ago, bound a job's last start or its end.
        """
        texts = {"queue": queue, "tag": tag, "tenant": tenant, "search": search, "error": error}
        wanted = lookup.checked_job_filter(state, name, since=since, until=until, **texts)
        async for snapshot in lookup.newest_first(self._access.client, wanted, before):
            yield snapshot

    async def drain(self) -> None:
        """Return when nothing that this runtime can run is due, running or awaiting a retry."""
        session = self._open_session()
        if session.client.caller() is not None:
            raise InvalidState("drain() in a job would wait for that job: await handles instead")
        await session.drain()

    async def pause(self, queue: str) -> None:
        """Keep every worker from starting the queue's jobs, until `resume`. Running ones finish."""
        await self._access.client.write(partial(steering.set_paused, queue_name(queue), True))

    async def resume(self, queue: str) -> None:
        """Undo `pause`."""
        await self._access.client.write(partial(steering.set_paused, queue_name(queue), False))

    async def stats(self) -> Stats:
        """Counts and the oldest wait for each queue, the live workers, schedules and activity."""
        client = self._access.client
        return await client.browse(partial(stats, client.store))

    # For code with no event loop: from any thread, and whether or not the runtime is started.

    def dispatch_sync(
        self, plan: Plan[Any], *, key: str | None = None, connection: Any = None
    ) -> str:
        """`dispatch`, returning the id. `connection` is sqlite3, psycopg, SQLAlchemy or Django."""
        return blocking.dispatch(self, plan, key, connection)

    def dispatch_many_sync(self, plans: Iterable[Plan[Any]]) -> list[str]:
        """`dispatch_many`, returning the ids."""
        return blocking.dispatch_many(self, plans)

    def get_sync(self, id: str | None = None, *, key: str | None = None) -> BlockingHandle[Any]:
        """`get`, returning a handle whose methods block."""
        handle = blocking.call(self, partial(self.get, id, key=key), "runtime.get(id)")
        return BlockingHandle(self, handle)

    # Its own.

    def _transaction(self) -> Any:
        """For a framework's runtime: the connection that this thread's blocking calls join."""
        return None

    def _open_session(self) -> Session:
        assert self._access.client and self._session is not None
        return self._session


def _refuse_while_child_imports() -> None:
    """A script without a main guard would run all its work again in each child process."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing and getattr(multiprocessing.current_process(), "_inheriting", False):
        raise InvalidState('start the runtime under `if __name__ == "__main__":`')
