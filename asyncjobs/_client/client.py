"""An open store, with the loops that write to it and watch it."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from logging import ERROR
from typing import Any, Protocol

import anyio
import msgspec

from .._base import log
from .._base.errors import InvalidState, StoreError, StoreUnavailable
from .._base.snapshot import Snapshot
from .._base.time import wall_clock
from .._base.unsuspended import is_blocking_call
from .._operations.dispatch import Dispatch
from .._operations.timers import go_on_with_postponed
from .._operations.upgrade import convert_rows
from .._queries.rows import read_large
from .._queries.survey import survey
from .._rules.ids import Ref, parse_public_id, public_id
from .._rules.node import Node
from .._rules.spec import Blueprint
from .._rules.state import KINDS
from .._stores.base import CHANGES, News, Operation, Store
from .changes import Changes
from .health import Health, wait_at_most
from .sources import run_reading_here
from .watcher import Watcher
from .writer import Writer

_CHANGES_INTERVAL = 0.01


class Caller(Protocol):
    """A running job that calls the runtime."""

    node: Node
    added: tuple[tuple[int, Blueprint], ...]

    def runs_under(self, client: Client) -> bool: ...

    def waiting_for(
        self, ref: Ref, *, to_end: bool
    ) -> contextlib.AbstractAsyncContextManager[None]:
        """Around a wait for other work, which may use the job's slot meanwhile."""


calling_job: ContextVar[Caller | None] = ContextVar("asyncjobs.calling_job", default=None)


class Client:
    def __init__(self, store: Store) -> None:
        self.store, self.loop = store, asyncio.get_running_loop()
        self.health = Health()
        self.writer = Writer(store, self.health, self._committed)
        self.dispatch_writer = self.writer
        """Where the store allows, another one, so that a dispatch does not wait for the worker."""
        if store.writes_side_by_side:
            self.dispatch_writer = Writer(store, self.health, self._dispatched, beside=True)
        self.watcher = Watcher(store, self.health)
        self.changes = Changes(store, self.health, self.watcher)
        self.is_open = False
        self.on_hints: Callable[[int], None] = lambda _: None
        self.around_dispatch: Callable[
            [Sequence[Dispatch]], contextlib.AbstractContextManager[None]
        ] = lambda _: contextlib.nullcontext()
        self._announcement: asyncio.TimerHandle | None = None
        self._has_postponed, self._postponed = False, asyncio.Event()

    @contextlib.asynccontextmanager
    async def opened(self, *, create: bool) -> AsyncIterator[None]:
        try:
            await self.store.open(self._hear, create=create)
            while await self.store.read(partial(convert_rows, 0)):
                with contextlib.suppress(StoreUnavailable):  # another runtime is at it too
                    await self.store.write(partial(convert_rows, 2000))
            self.is_open = True
            async with anyio.create_task_group() as loops:
                for loop in (*(w.run for w in self._writers), self.watcher.run, self.changes.run):
                    loops.start_soon(loop)
                yield
                loops.cancel_scope.cancel()
        finally:
            if self._announcement is not None:
                self._announcement.cancel()
                self._announce_changes()
            self.is_open = False
            await self.store.close()

    @property
    def has_unwritten(self) -> bool:
        return any(writer.has_unwritten for writer in self._writers)

    @property
    def _writers(self) -> list[Writer]:
        return list(dict.fromkeys([self.writer, self.dispatch_writer]))

    def write[T](
        self, operation: Operation[T], roots: Collection[int] = (), *, patient: bool = False
    ) -> asyncio.Future[T]:
        return self.writer.submit(operation, roots, patient=patient)

    async def read[T](
        self, operation: Operation[T], *, patient: bool = False, background: bool = False
    ) -> T:
        """`patient` waits out an outage of any length. `background` delays no job or result."""
        if is_blocking_call():
            reading = self.read(operation, patient=patient, background=background)
            return run_reading_here(reading, self.loop)
        deadline = math.inf if patient else self.health.deadline()
        while True:
            if not self.is_open:
                raise InvalidState("the runtime has closed")
            try:
                return await self.store.read(operation, background=background)
            except StoreError as error:
                passing = patient or isinstance(error, StoreUnavailable)
                if not passing or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.1)

    async def browse[T](self, operation: Operation[T]) -> T:
        """Read for someone who only looks."""
        return await self.read(operation, background=True)

    async def with_large_args(self, snapshot: Snapshot) -> Snapshot:
        """Snapshots are read in pages, and large arguments one at a time."""
        if snapshot.args is not None or not KINDS[snapshot.kind].has_function:
            return snapshot
        text = await self.browse(
            partial(read_large, "args", *parse_public_id(snapshot.id) or (0, 0))
        )
        return replace(snapshot, args=msgspec.json.decode(text or "{}"))

    def now(self) -> int:
        return (self.store.clock or wall_clock)()

    def caller(self) -> Caller | None:
        """The job that is calling, if it runs on this client's worker."""
        job = calling_job.get()
        return job if job is not None and job.runs_under(self) else None

    def waiting_for(
        self, ref: Ref, *, to_end: bool = False
    ) -> contextlib.AbstractAsyncContextManager[None]:
        job = self.caller()
        return contextlib.nullcontext() if job is None else job.waiting_for(ref, to_end=to_end)

    async def go_on_with_postponed(self) -> float:
        """The chore of a runtime with no worker, for a large cancel or delete of its own."""
        if not self._has_postponed:
            await wait_at_most(self._postponed, 1.0)
        if self._has_postponed:
            self._has_postponed = False
            await self.write(go_on_with_postponed)
        else:
            await self.store.read(survey)  # only so that `healthy` knows of an outage
        return 0

    def committed_elsewhere(self, news: News) -> None:
        """From another thread. A stream of plain dispatches wakes the loop only now and then."""
        if self._announcement is None or news.ended or news.postponed or news.failed:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                self.loop.call_soon_threadsafe(self._committed, news)

    def _hear(self, hints: int) -> None:
        self.watcher.hear(hints)
        self.on_hints(hints)

    def _announce_changes(self) -> None:
        self._announcement = None
        if self.is_open:
            self.store.announce(CHANGES)

    def _dispatched(self, news: News) -> None:
        self._committed(news)
        self.on_hints(news.hints)  # the worker had no part in it

    def _committed(self, news: News) -> None:
        self.watcher.learn(news)
        if news.changed and self._announcement is None:
            self._announcement = self.loop.call_later(_CHANGES_INTERVAL, self._announce_changes)
        if news.postponed:
            self._has_postponed = True
            self._postponed.set()
        for node in news.failed:
            fields = job_fields(node, node.state.attempt(node))
            log.event(ERROR, "job_failed", **fields, error=str(node.state.error))


def job_fields(node: Node, attempt: int) -> dict[str, Any]:
    """What each log event of a job carries. Never its arguments or its result."""
    id = public_id(node.id, node.token)
    fields = {"job": node.name, "id": id, "queue": node.queue, "attempt": attempt}
    return fields | (node.top.state.dispatched.carried or {})
