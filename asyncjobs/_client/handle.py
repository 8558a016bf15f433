"""Handles: observing and steering one stored plan, from any process."""

from collections.abc import AsyncIterable, AsyncIterator, Generator, Iterable
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, overload

from .._base.errors import InvalidArguments, InvalidState, JobCancelled, JobFailed, JobStopped
from .._base.snapshot import HistoryEntry, OutputEntry, Snapshot, Status, statuses_of
from .._base.text import MAX_KEY, label, whole_number
from .._base.time import instant
from .._operations import erase, signals, steering
from .._plans.compile import setting_below
from .._plans.options import priority_level, queue_name
from .._plans.plan import Plan
from .._plans.waiting import Signal
from .._queries import snapshots
from .._queries.history import history
from .._queries.results import Result
from .._rules.ids import Ref, public_id
from .._rules.node import Node
from .._rules.steering import growing_batch
from .._stores.base import Operation
from .._values.codec import Unfit
from . import members
from .client import Client
from .results import rebuild
from .staging import Stager

if TYPE_CHECKING:
    from .dispatcher import Access

_FAILURES_PAGE = 100
_NOT_COMPLETED = {"failed": JobFailed, "cancelled": JobCancelled, "stopped": JobStopped}


class Handle[R]:
    """A dispatched plan, or a member of one. Await it for the result.

    Awaiting raises `JobFailed`, `JobCancelled` or `JobStopped` if there is none. Cancelling the
    task that waits leaves the work running.
    """

    __slots__ = ("_access", "_ref")

    def __init__(self, access: Access, ref: Ref) -> None:
        self._access, self._ref = access, ref

    @property
    def id(self) -> str:
        """For `runtime.get`, in any process. It is never reused, and cannot be guessed."""
        return public_id(self._ref.id, self._ref.token)

    def __repr__(self) -> str:
        return f"<Handle {self.id}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Handle) and self._ref == other._ref

    def __hash__(self) -> int:
        return hash(self._ref)

    def __await__(self) -> Generator[Any, None, R]:
        return self._result().__await__()

    # Observing.

    async def wait(self) -> Snapshot:
        """The final snapshot. It loads no result, and does not raise for work that failed."""
        final = await self._ending(wants_result=False)
        assert isinstance(final, Snapshot)
        return await self._client.with_large_args(final)

    async def snapshot(self) -> Snapshot:
        """The state now."""
        client = self._client
        return await client.with_large_args(
            await client.browse(partial(snapshots.snapshot, self._ref))
        )

    async def watch(self) -> AsyncIterator[Snapshot]:
        """The state now and whenever it has changed, ending with the final one."""
        client, ref, seen = self._client, self._ref, None
        first = await client.read(partial(snapshots.snapshot, ref), patient=True, background=True)
        yield (last := await client.with_large_args(first))
        while not last.status.is_final:
            async with client.waiting_for(ref):
                seen = await client.changes.after(ref, seen)
            if (now := replace(seen[0], args=last.args)) != last:
                yield (last := now)

    async def members(
        self, status: Status | str | Iterable[Status | str] | None = None
    ) -> AsyncIterator[Handle[Any]]:
        """The members in order: a flow's visits, or the plan that a job returned."""
        wanted = statuses_of(status)
        async for ref, found in members.in_order(self._client, self._ref, snapshots.members):
            if not wanted or found in wanted:
                yield Handle(self._access, ref)

    async def as_completed(self) -> AsyncIterator[Handle[Any]]:
        """The members as they end, in whatever way, until the plan has ended or stopped."""
        async for ref in members.as_they_end(self._client, self._ref, self._is_in_callback()):
            yield Handle(self._access, ref)

    async def results(self) -> AsyncIterator[Any]:
        """The members' results in order, each as soon as it and those before it are there.

        It raises as awaiting does on reaching one that did not complete, unless that is allowed.
        Like `as_completed`, it also works in the plan's own callbacks.
        """
        status = Status.pending
        async for found in members.result_pages(self._client, self._ref, self._is_in_callback()):
            page, status = found
            for stored in page:
                yield await self._rebuild(stored)
        if status != "completed":
            raise _NOT_COMPLETED[status](replace(await self.snapshot(), status=status))

    async def failures(self) -> AsyncIterator[Snapshot]:
        """The jobs at or below this plan that failed for good, callbacks included."""
        client = self._client
        after: int | None = 0
        while after is not None:
            look = partial(snapshots.failures, self._ref, after, _FAILURES_PAGE)
            page, after = await client.browse(look)
            for failed in page:
                yield await client.with_large_args(failed)

    async def output(self, after: int | None = None) -> AsyncIterator[OutputEntry]:
        """What the dispatched plan's jobs emit, until this plan has ended or stopped.

        To resume, give the `position` of the last entry that you have.
        """
        start = 0 if after is None else whole_number(after, "after", least=0)
        in_callback = self._is_in_callback()
        async for entry in members.output_entries(self._client, self._ref, start, in_callback):
            yield entry

    def history(self) -> History:
        """Its attempts, steps, callbacks and restarts, in every run, oldest first.

        Await it for a list, or read it in bounded memory with `async for`.
        """
        return History(self)

    # Steering.

    async def cancel(self, interrupt: bool = True) -> bool:
        """Cancel the plan, and return once that is stored: False if its outcome was set already.

        With `interrupt=False`, running jobs finish. `finally_` runs either way.
        """
        cancel = partial(steering.cancel, self._ref, interrupt)
        return await self._client.writer.submit(cancel, [self._ref.root], urgent=True)

    async def stop(self) -> bool:
        """Hold the whole dispatched plan: running jobs finish, and nothing starts.

        False if it has ended or is being cancelled.
        """
        stop = partial(steering.stop, self._ref)
        return await self._client.writer.submit(stop, [self._ref.root], fence=True, urgent=True)

    async def restart(self) -> None:
        """Run again whatever did not complete, or lift a stop. Returns once that is stored."""
        await self._write(partial(steering.restart, self._ref))

    async def update(
        self, at: datetime | None = None, priority: int | None = None, queue: str | None = None
    ) -> None:
        """Change work that waits to start, a retry or a snooze included. It keeps its id."""
        if at is None and priority is None and queue is None:
            raise TypeError("update() takes at least one of at, priority and queue")
        changes = (
            None if at is None else instant(at, "at"),
            None if priority is None else priority_level(priority),
            None if queue is None else queue_name(queue),
        )
        await self._write(partial(steering.update, self._ref, *changes))

    @overload
    async def send(
        self, signal: Signal[None], *, key: str | None = None, connection: Any = None
    ) -> None: ...
    @overload
    async def send[T](
        self, signal: Signal[T], value: T, *, key: str | None = None, connection: Any = None
    ) -> None: ...
    async def send(
        self,
        signal: Signal[Any],
        value: Any = None,
        *,
        key: str | None = None,
        connection: Any = None,
    ) -> None:
        """Put a value in the dispatched plan's mailbox, for one `signal.wait()`, now or later.

        A repeated `key` adds nothing. `connection` is as in `dispatch`.
        """
        if not isinstance(signal, Signal):
            raise TypeError(f"send() takes a Signal, not {signal!r}: write Signal(name, type)")
        key = None if key is None else label(key, "key", MAX_KEY)
        client, ref = self._client, self._ref
        letter = signals.Letter(signal.name, signal._dump(value), key)
        if connection is not None:
            await client.store.within(connection, partial(signals.post, ref, letter))
        else:
            send = partial(signals.send, ref, letter)
            await client.writer.submit(send, [ref.root], size=len(letter.value))

    async def add(self, plans: Plan[Any] | Iterable[Plan[Any]] | AsyncIterable[Plan[Any]]) -> None:
        """Grow a batch whose outcome is not set.

        From one of the batch's own jobs, the plans are stored with that job's next checkpoint or
        its completion, so that a retry neither repeats nor loses them.
        """
        client, job = self._client, self._client.caller()
        own = None if job is None else _container_around(job.node, self._ref.id)
        node = own or await client.read(partial(snapshots.locate, self._ref))
        growing_batch(node)
        with Stager(client.write).discarding_on_error() as stager:
            more = await self._access.dispatcher.new_members(
                [plans] if isinstance(plans, Plan) else plans, setting_below(node), stager
            )
            if job is not None and own is not None:
                job.added += ((own.id, more),)
            else:
                add = partial(steering.add, self._ref, more)
                await client.writer.submit(add, [self._ref.root], size=more.size_in_bytes())

    async def delete(self, force: bool = False) -> None:
        """Remove a dispatched plan that has ended; with `force`, any, without its callbacks."""
        await self._write(partial(erase.delete, self._ref, force))

    # Its own.

    @property
    def _client(self) -> Client:
        return self._access.client

    async def _write[T](self, operation: Operation[T]) -> T:
        return await self._client.write(operation, [self._ref.root])

    async def _result(self) -> R:
        ending = await self._ending(wants_result=True)
        if isinstance(ending, Snapshot):
            raise _NOT_COMPLETED[ending.status](await self._client.with_large_args(ending))
        result: R = await self._rebuild(ending)
        return result

    async def _rebuild(self, stored: Result) -> Any:
        try:
            return await rebuild(stored, self._client.read)
        except Unfit as error:
            raise InvalidArguments(
                f"a result no longer fits its job's annotation: {error}"
            ) from None

    async def _ending(self, *, wants_result: bool) -> Result | Snapshot:
        client = self._client
        if (job := client.caller()) is None:
            return await client.watcher.ending(self._ref, wants_result=wants_result)
        if self._is_in_callback():
            raise _waits_for_itself()
        async with job.waiting_for(self._ref, to_end=True):
            return await client.watcher.ending(self._ref, wants_result=wants_result)

    def _is_in_callback(self) -> bool:
        """Whether the caller is one of this plan's callbacks. Any other job of it is refused."""
        job, id = self._client.caller(), self._ref.id
        if job is None or not any(each.id == id for each in job.node.path()):
            return False
        if job.node.id == id or _container_around(job.node, id) is not None:
            raise _waits_for_itself()
        return True


class History:
    """What `Handle.history` returns."""

    def __init__(self, handle: Handle[Any]) -> None:
        self._handle = handle

    def __aiter__(self) -> AsyncIterator[HistoryEntry]:
        return history(self._handle._ref, self._handle._client.browse)

    def __await__(self) -> Generator[Any, None, list[HistoryEntry]]:
        return self._as_list().__await__()

    async def _as_list(self) -> list[HistoryEntry]:
        return [entry async for entry in self]


def _container_around(job: Node, id: int) -> Node | None:
    """The plan with this id, if the job is below it and not by way of its callbacks."""
    return next((each.container for each in job.path() if each.parent == id), None)


def _waits_for_itself() -> InvalidState:
    return InvalidState(
        "a job cannot wait for a plan that it is part of, as that plan waits for the job: "
        "use a later step of a chain, or a callback with current().outcome or results()"
    )
