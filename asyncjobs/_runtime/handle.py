"""Handles: observing and steering one stored plan, from any process."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Generator, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Generic

from .._base.errors import InvalidArguments, InvalidState, JobCancelled, JobFailed, JobStopped
from .._base.snapshot import HistoryEntry, Snapshot, Status, statuses_of
from .._operations import erase, snapshots, steering
from .._operations.history import history
from .._operations.results import Stored, member_results
from .._plans.compile import setting_below
from .._plans.plan import Plan, R
from .._rules.node import Ref, public_id
from .._rules.views import cancellation
from .._stores.base import Operation, T
from .._values.codec import Unfit
from .._worker.values import rebuild
from .staging import Stager

if TYPE_CHECKING:
    from .runtime import Runtime
    from .session import Session

_PAGE = 500
_WATCH_INTERVAL = 0.02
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
        final: Snapshot = await self._ending(wants_result=False)
        return final

    async def snapshot(self) -> Snapshot:
        """The state now."""
        return await self._read(partial(snapshots.snapshot, self._ref))

    async def watch(self) -> AsyncIterator[Snapshot]:
        """The state now and whenever it has changed, ending with the final one."""
        last = None
        async for now in self._follow(partial(snapshots.snapshot, self._ref)):
            if now != last:
                yield (last := now)
            if now.status.is_final:
                return

    async def members(
        self, status: Status | str | Iterable[Status | str] | None = None
    ) -> AsyncIterator[Handle[Any]]:
        """The members in order: a flow's visits, or the plan that a job returned."""
        wanted = statuses_of(status)
        async for page in self._pages(snapshots.members):
            for ref, found in page:
                if not wanted or found in wanted:
                    yield Handle(self._runtime, ref)

    async def as_completed(self) -> AsyncIterator[Handle[Any]]:
        """The members as they end, in whatever way, until the plan has ended or stopped."""
        self._refuse_own_ancestor()
        after = 0

        def look(tx: Any) -> Any:
            return snapshots.ended_members(self._ref, after, _PAGE, tx)

        async for page, status in self._follow(look, lambda found: len(found[0]) == _PAGE):
            for after, ref in page:  # noqa: B007 - `look` reads it
                if ref is not None:
                    yield Handle(self._runtime, ref)
            if status.is_final and len(page) < _PAGE:
                break
        if status != "stopped":
            async for refs in self._pages(snapshots.unreached_members):
                for ref in filter(None, refs):
                    yield Handle(self._runtime, ref)

    async def results(self) -> AsyncIterator[Any]:
        """The members' results in order, each as soon as it and those before it are there.

        It raises as awaiting does on reaching one that did not complete, unless that is allowed.
        """
        node = await self._read(partial(snapshots.locate, self._ref))
        if node.kind in ("job", "flow"):
            raise InvalidState(f"a {node.kind} has one result: await the handle, or use members()")
        position, count, is_over = 0, 16, False
        while True:
            page = await self._read(
                partial(member_results, node.id, position, count, final=is_over)
            )
            for stored in page:
                yield await self._rebuild(stored)
            position, count = position + len(page), min(_PAGE, 2 * len(page) + 8)
            if page:
                continue
            if is_over:
                return
            following = await self._read(partial(snapshots.members, self._ref, position, 1))
            final = await (Handle(self._runtime, following[0][0]) if following else self).wait()
            if following and final.status == "completed":
                continue
            if following and node.spec.allow_failures and final.status == "failed":
                position += 1
                yield final.error
            elif following and node.spec.allow_failures and await self._goes_on(final):
                position += 1
                yield cancellation(final.name)
            else:
                _raise_unless_completed(await self.wait())
                is_over = True

    async def failures(self) -> AsyncIterator[Snapshot]:
        """The jobs at or below this plan that failed for good, callbacks included."""
        after: int | None = 0
        while after is not None:
            page, after = await self._read(
                partial(snapshots.failures, self._ref, after, _PAGE // 5)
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
        return await self._write(partial(steering.cancel, self._ref, interrupt))

    async def stop(self) -> bool:
        """Hold the whole dispatched plan: running jobs finish, and nothing starts.

        False if it has ended or is being cancelled.
        """
        stop = partial(steering.stop, self._ref)
        return await self._session.writer.submit(stop, [self._ref.root], fence=True)

    async def restart(self) -> None:
        """Run again whatever did not complete, or lift a stop. Returns once that is stored."""
        await self._write(partial(steering.restart, self._ref))

    async def add(self, plans: Plan[Any] | Iterable[Plan[Any]]) -> None:
        """Grow a batch whose outcome is not set.

        From one of the batch's own jobs, the plans are stored with that job's next checkpoint or
        its completion, so that a retry neither repeats nor loses them.
        """
        session, attempt = self._session, self._session.own_attempt()
        own = None if attempt is None else attempt.batch_around(self._ref.id)
        node = own or await self._read(partial(snapshots.locate, self._ref))
        steering.check_can_grow(node)
        setting = setting_below(node)
        with Stager(session.write).discarding_on_error() as stager:
            added = await stager.prepare_all([plans] if isinstance(plans, Plan) else plans, setting)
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
            _raise_unless_completed(ending)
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

    async def _ending(self, *, wants_result: bool) -> Any:
        session = self._session
        if session.own_attempt() is None:
            return await session.watcher.ending(self._ref, wants_result=wants_result)
        self._refuse_own_ancestor()
        async with session.lending_slot():
            return await session.watcher.ending(self._ref, wants_result=wants_result)

    def _refuse_own_ancestor(self) -> None:
        attempt = self._session.own_attempt()
        if attempt is not None and any(each.id == self._ref.id for each in attempt.node.path()):
            raise InvalidState(
                "a job cannot wait for a plan that it is part of, as that plan waits for the job: "
                "use a later step of a chain, or a callback and current().outcome"
            )

    async def _follow(self, look: Operation[T], has_more: Any = None) -> AsyncIterator[T]:
        """Read again after each change, though never so often that it keeps the reader busy."""
        while True:
            session = self._session
            change, began = session.watcher.next_change(), time.monotonic()
            found = await session.read(look)
            pause = max(_WATCH_INTERVAL, 4 * (time.monotonic() - began))
            yield found
            if has_more is None or not has_more(found):
                async with session.lending_slot():
                    await session.watcher.wait_for(change, min(pause, 1.0))

    async def _pages(self, read_page: Any) -> AsyncIterator[Any]:
        start = 0
        while page := await self._read(partial(read_page, self._ref, start, _PAGE)):
            yield page
            start += len(page)

    async def _goes_on(self, member: Snapshot) -> bool:
        """Whether a member was cancelled by itself, rather than with its batch."""
        going = ("pending", "running", "completed")
        return member.status == "cancelled" and (await self.snapshot()).status in going


def _raise_unless_completed(final: Snapshot) -> None:
    if final.status != "completed":
        raise _NOT_COMPLETED[final.status](final)
