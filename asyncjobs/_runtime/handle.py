"""Handles: observing and steering one stored plan, from any process."""

from __future__ import annotations

from collections.abc import AsyncIterable, AsyncIterator, Generator, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Generic

from .._base.errors import InvalidArguments, InvalidState, JobCancelled, JobFailed, JobStopped
from .._base.snapshot import HistoryEntry, Snapshot, Status, statuses_of
from .._operations import erase, snapshots, steering
from .._operations.history import history
from .._operations.results import Stored
from .._plans.compile import setting_below
from .._plans.plan import Plan, R
from .._rules.node import Ref, public_id
from .._stores.base import Operation, T
from .._values.codec import Unfit
from .._worker.values import rebuild
from . import following
from .staging import Stager

if TYPE_CHECKING:
    from .runtime import Runtime
    from .session import Session

_FAILURES_PAGE = 100
_NOT_COMPLETED = {"failed": JobFailed, "cancelled": JobCancelled, "stopped": JobStopped}


class Handle(Generic[R]):
    """A dispatched plan, or a member of one. Await it for the result.

    Awaiting raises `JobFailed`, `JobCancelled` or `JobStopped` if there is none. Cancelling the
    task that waits leaves the work running.
    """

    __slots__ = ("_ref", "_runtime")

    def __init__(self, runtime: Runtime, ref: Ref) -> None:
        self._runtime, self._ref = runtime, ref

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
        return final

    async def snapshot(self) -> Snapshot:
        """The state now."""
        return await self._read(partial(snapshots.snapshot, self._ref))

    async def watch(self) -> AsyncIterator[Snapshot]:
        """The state now and whenever it has changed, ending with the final one."""
        async for now in following.changes(self._session, self._ref):
            yield now

    async def members(
        self, status: Status | str | Iterable[Status | str] | None = None
    ) -> AsyncIterator[Handle[Any]]:
        """The members in order: a flow's visits, or the plan that a job returned."""
        wanted = statuses_of(status)
        async for ref, found in following.in_order(self._session, self._ref, snapshots.members):
            if not wanted or found in wanted:
                yield Handle(self._runtime, ref)

    async def as_completed(self) -> AsyncIterator[Handle[Any]]:
        """The members as they end, in whatever way, until the plan has ended or stopped."""
        async for ref in following.as_they_end(self._session, self._ref, self._is_in_callback()):
            yield Handle(self._runtime, ref)

    async def results(self) -> AsyncIterator[Any]:
        """The members' results in order, each as soon as it and those before it are there.

        It raises as awaiting does on reaching one that did not complete, unless that is allowed.
        Like `as_completed`, it also works in the plan's own callbacks.
        """
        status = Status.pending
        async for found in following.result_pages(self._session, self._ref, self._is_in_callback()):
            page, status = found
            for stored in page:
                yield await self._rebuild(stored)
        if status != "completed":
            raise _NOT_COMPLETED[status](replace(await self.snapshot(), status=status))

    async def failures(self) -> AsyncIterator[Snapshot]:
        """The jobs at or below this plan that failed for good, callbacks included."""
        after: int | None = 0
        while after is not None:
            page, after = await self._read(
                partial(snapshots.failures, self._ref, after, _FAILURES_PAGE)
            )
            for failed in page:
                yield failed

    async def history(self) -> list[HistoryEntry]:
        """Its attempts, steps, callbacks and restarts, in every run, oldest first."""
        return await self._read(partial(history, self._ref))

    # Steering.

    async def cancel(self, interrupt: bool = True) -> bool:
        """Cancel the plan, and return once that is stored: False if its outcome was set already.

        With `interrupt=False`, running jobs finish. `finally_` runs either way.
        """
        cancel = partial(steering.cancel, self._ref, interrupt)
        return await self._session.writer.submit(cancel, [self._ref.root], urgent=True)

    async def stop(self) -> bool:
        """Hold the whole dispatched plan: running jobs finish, and nothing starts.

        False if it has ended or is being cancelled.
        """
        stop = partial(steering.stop, self._ref)
        return await self._session.writer.submit(stop, [self._ref.root], fence=True, urgent=True)

    async def restart(self) -> None:
        """Run again whatever did not complete, or lift a stop. Returns once that is stored."""
        await self._write(partial(steering.restart, self._ref))

    async def add(self, plans: Plan[Any] | Iterable[Plan[Any]] | AsyncIterable[Plan[Any]]) -> None:
        """Grow a batch whose outcome is not set.

        From one of the batch's own jobs, the plans are stored with that job's next checkpoint or
        its completion, so that a retry neither repeats nor loses them.
        """
        session, attempt = self._session, self._session.own_attempt()
        own = None if attempt is None else attempt.batch_around(self._ref.id)
        node = own or await self._read(partial(snapshots.locate, self._ref))
        steering.check_can_grow(node)
        setting = setting_below(node)
        if isinstance(plans, Plan):
            plans = [plans]
        elif isinstance(plans, AsyncIterable):
            plans = [plan async for plan in plans]
        if (recorder := self._runtime._recorder) is not None:
            plans = await recorder.sift(plans, setting)
        with Stager(session.write).discarding_on_error() as stager:
            added = await stager.prepare_all(plans, setting)
            if attempt is not None and own is not None:
                attempt.added += tuple((own.id, plan) for plan in added)
            else:
                await self._write(partial(steering.add, self._ref, added))

    async def delete(self, force: bool = False) -> None:
        """Remove a dispatched plan that has ended; with `force`, any, without its callbacks."""
        await self._write(partial(erase.delete, self._ref, force))

    # Its own.

    @property
    def _session(self) -> Session:
        return self._runtime._open_session()

    async def _read(self, operation: Operation[T]) -> T:
        return await self._session.read(operation)

    async def _write(self, operation: Operation[T]) -> T:
        return await self._session.write(operation, [self._ref.root])

    async def _result(self) -> R:
        ending = await self._ending(wants_result=True)
        if isinstance(ending, Snapshot):
            raise _NOT_COMPLETED[ending.status](ending)
        result: R = await self._rebuild(ending)
        return result

    async def _cancel_and_wait(self) -> None:
        await self.cancel()
        await self.wait()

    async def _rebuild(self, stored: Stored) -> Any:
        try:
            return await rebuild(stored, self._read)
        except Unfit as error:
            raise InvalidArguments(
                f"a result no longer fits its job's annotation: {error}"
            ) from None

    async def _ending(self, *, wants_result: bool) -> Stored | Snapshot:
        session = self._session
        if session.own_attempt() is None:
            return await session.watcher.ending(self._ref, wants_result=wants_result)
        if self._is_in_callback():
            raise _deadlock()
        async with session.lending_slot():
            return await session.watcher.ending(self._ref, wants_result=wants_result)

    def _is_in_callback(self) -> bool:
        """Whether the caller is one of this plan's callbacks. Any other job of it is refused."""
        attempt, id = self._session.own_attempt(), self._ref.id
        if attempt is None or not any(each.id == id for each in attempt.node.path()):
            return False
        if attempt.node.id == id or attempt.batch_around(id) is not None:
            raise _deadlock()
        return True


def _deadlock() -> InvalidState:
    return InvalidState(
        "a job cannot wait for a plan that it is part of, as that plan waits for the job: "
        "use a later step of a chain, or a callback with current().outcome or results()"
    )
