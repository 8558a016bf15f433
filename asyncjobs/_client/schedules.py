"""`runtime.schedules`."""

import zoneinfo
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from logging import WARNING
from typing import Any

from .._base import log
from .._base.errors import InvalidPlan, NotFound
from .._base.snapshot import Snapshot
from .._base.stats import ScheduleStats
from .._base.text import label
from .._base.time import Duration
from .._operations import schedules as operations
from .._operations.schedules import Firing, Run, Send
from .._plans.plan import Plan
from .._plans.schedule import CatchUp, Schedule
from .._queries import schedules as queries
from .._queries.selection import Selection
from .._stores.base import Tx
from .client import Client
from .dispatcher import Access, callers_setting, callers_variables
from .handle import Handle
from .lookup import newest_first

_PAGE = 500


class Schedules:
    """The store's schedules, by name. A name that none has is `NotFound`."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._declared: dict[str, Schedule] = {}
        self._wake_worker: Callable[[], object] | None = None
        """Set while this runtime works."""
        self._declared_in: Client | None = None
        self._declared_at: dict[str, int] = {}

    async def set(
        self,
        name: str,
        when: str | Duration,
        plan: Plan[Any],
        *,
        tz: str | zoneinfo.ZoneInfo = "UTC",
        catch_up: CatchUp = "once",
        overlap: bool = False,
    ) -> None:
        """Store a schedule with its plan, or replace it. Any worker fires it, until it is deleted.

        The rest is as for `runtime.schedule`. Its next run stays unless `when` or `tz` changes.
        """
        name = label(name, "name")
        schedule = Schedule(when, plan, name, tz, catch_up, overlap, callers_setting())
        schedule.carried = callers_variables(self._access)
        self._refuse_if_declared(name)
        await self._use(
            lambda client: client.writer.submit(
                partial(operations.put, client.store, schedule),
                size=schedule.blueprint.size_in_bytes(),
            )
        )
        self._access.dispatcher.note_schedule(schedule)
        self._changed()

    async def delete(self, name: str) -> None:
        """Remove a schedule, unless it is still declared. Its runs are left as they are."""
        self._refuse_if_declared(name := _known(name))
        await self._use(lambda client: client.write(partial(operations.delete, client.store, name)))

    async def pause(self, name: str) -> None:
        """Keep every worker from firing it, through restarts and deploys, until `resume`."""
        operation = partial(operations.set_paused, _known(name), True)
        await self._use(lambda client: client.write(operation))

    async def resume(self, name: str) -> None:
        """Go on at its next tick. Those that passed in the pause do not run."""
        operation = partial(operations.set_paused, _known(name), False)
        await self._use(lambda client: client.write(operation))
        self._changed()

    async def run_now(self, name: str) -> Handle[Any]:
        """Dispatch its plan once more, even if it is paused or running. Its ticks do not move."""
        operation = partial(operations.run_now, _known(name), self._declared.get(name))
        _, [handle] = await self._fire(operation)
        return handle

    async def get(self, name: str) -> ScheduleStats:
        """Its times, its options and its state."""
        name = _known(name)
        return await self._use(
            lambda client: client.browse(partial(queries.named, client.store, name))
        )

    async def find(self, *, after: str | None = None) -> AsyncIterator[ScheduleStats]:
        """All schedules, stored and declared, by name. `after` is the name to go on from."""
        last = "" if after is None else label(after, "after")

        async def read_page(client: Client) -> list[ScheduleStats]:
            return await client.browse(partial(queries.page, client.store, last, _PAGE))

        while page := await self._use(read_page):
            for schedule in page:
                yield schedule
            last = page[-1].name

    async def runs(self, name: str, *, before: str | None = None) -> AsyncIterator[Snapshot]:
        """Snapshots of its runs that are still stored, newest first, as from `runtime.find`."""
        wanted = Selection(tag=queries.run_tag(_known(name)))
        async for snapshot in newest_first(self._access.client, wanted, before):
            yield snapshot

    # For the runtime and its scheduler.

    def _declare(self, schedule: Schedule) -> None:
        if not self._declared.setdefault(schedule.name, schedule).is_same_as(schedule):
            raise InvalidPlan(f"another schedule is named {schedule.name!r}: choose another name")
        client = self._access.started
        if client is not None and client.is_open and self._wake_worker is None:
            remedy = (
                "a runtime with work=False fires none that it declares: for any worker to fire "
                "it, write `await runtime.schedules.set(name, when, plan)`"
            )
            log.event(WARNING, "schedule_never_fires", schedule=schedule.name, remedy=remedy)
        self._changed()

    async def _store_declared(self, client: Client) -> None:
        """Once for each start. Only a worker's declaration replaces what is stored."""
        if self._declared_in is not client:
            self._declared_in, self._declared_at = client, {}
        if len(self._declared_at) < len(self._declared):
            new = {n: s for n, s in self._declared.copy().items() if n not in self._declared_at}
            replaces = self._wake_worker is not None
            now = await client.write(partial(operations.declare, new.values(), replaces))
            self._declared_at = dict.fromkeys(new, now) | self._declared_at

    async def _fire(
        self, operation: Callable[[Send, Tx], Awaitable[Firing]]
    ) -> tuple[Firing, list[Handle[Any]]]:
        dispatcher = self._access.dispatcher

        async def send(client: Client, runs: Sequence[Run], tx: Tx) -> None:
            for run in runs:
                run.stand_in = dispatcher.stand_in(run)
            if real := [run for run in runs if run.stand_in is None]:
                with client.around_dispatch([run.item for run in real]):
                    await operations.store_runs(real, tx)

        firing = await self._use(
            lambda client: client.write(partial(operation, partial(send, client)))
        )
        handles: list[Handle[Any]] = []
        for run in firing.runs:
            if run.root is not None:
                handles.append(Handle(self._access, run.root))
            elif run.stand_in is not None:
                handles.append((await dispatcher.dispatch(run.stand_in))[0])
        return firing, handles

    async def _use[T](self, action: Callable[[Client], Awaitable[T]]) -> T:
        async def with_declared(client: Client) -> T:
            await self._store_declared(client)
            return await action(client)

        return await self._access.dispatcher.with_schedules(with_declared)

    def _changed(self) -> None:
        if (wake := self._wake_worker) is not None:
            wake()

    def _refuse_if_declared(self, name: str) -> None:
        if name in self._declared:
            raise operations.declared_in_code(name)


def _known(name: str) -> str:
    try:
        return label(name, "name")
    except ValueError as error:  # as from a URL: no schedule can have it
        raise NotFound(str(error)) from None
