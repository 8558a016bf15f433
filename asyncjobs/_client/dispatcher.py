"""The way from a plan to a stored tree. Every plan that is to be stored comes through here."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable, Iterable, Sequence
from contextvars import ContextVar
from functools import partial
from typing import Any

from anyio import CancelScope

from .._base.errors import InvalidState, NotFound
from .._base.text import MAX_KEY, label
from .._base.unsuspended import is_blocking_call
from .._operations.dispatch import Dispatch, dispatch_reserving
from .._operations.schedules import Run
from .._plans.compile import TOP, Setting, compile_plan, unique_key
from .._plans.containers import Batch
from .._plans.flow import refuse_lazy
from .._plans.plan import Plan
from .._plans.schedule import Schedule
from .._queries.blueprints import find_key
from .._rules.ids import Ref
from .._rules.spec import Blueprint
from .._rules.state import Dispatched
from .._stores.base import Tx
from .._values import carried
from . import lookup
from .blocking import store_blocking
from .client import Client, calling_job
from .handle import Handle
from .identity import require_same
from .staging import CHUNK_WEIGHT, Stager

Roots = list[tuple[Ref, bool]]
"""Each with whether it is new."""


class Access:
    """How a runtime and its handles reach the store. It lasts through starts and shutdowns."""

    remedy = (
        "use it inside `async with runtime:`, or give the application `lifespan=runtime.lifespan`"
    )

    def __init__(self) -> None:
        self.started: Client | None = None
        self.carry: carried.Variables = ()
        self.dispatcher = Dispatcher(self)
        self.for_blocking_call = ContextVar[Client | None]("asyncjobs.client", default=None)

    @property
    def client(self) -> Client:
        if (client := self.for_blocking_call.get()) is not None:
            return client
        client = self.started
        if client is None or not client.is_open:
            raise InvalidState(f"the runtime is not started: {self.remedy}")
        if client.loop is not asyncio.get_running_loop():
            raise InvalidState(
                "the runtime was started on another event loop: enter it on this one, "
                "or write `await asyncio.to_thread(runtime.dispatch_sync, plan)`"
            )
        return client


class Dispatcher:
    needs_store = True

    def __init__(self, access: Access) -> None:
        self._access = access

    async def dispatch(
        self,
        plan: Plan[Any],
        key: str | None = None,
        connection: Any = None,
        *,
        script: str | None = None,
        in_flight: list[asyncio.Future[Roots]] | None = None,
    ) -> tuple[Handle[Any], bool]:
        """The handle, and whether it is new. A cancelled caller finds the write in `in_flight`."""
        client, origin = self._access.client, _origin(self._access, script)
        key = None if key is None else label(key, "key", MAX_KEY)
        if connection is not None:
            ref, is_new = await _within(client, plan, key, origin, connection)
        elif plan._weight > CHUNK_WEIGHT:
            ref, is_new = await _in_stages(client, plan, key, origin, in_flight)
        else:
            item = Dispatch(compile_plan(plan, callers_setting()), unique_key(plan), key, origin)
            [(ref, is_new)] = await _store(client, [item], in_flight)
            if key is not None and not is_new:
                try:
                    await require_same(plan, key, ref, client.read)
                except NotFound:  # deleted meanwhile
                    return await self.dispatch(plan, key, script=script, in_flight=in_flight)
        return Handle(self._access, ref), is_new

    async def dispatch_many(self, plans: Sequence[Plan[Any]]) -> list[Handle[Any]]:
        client, origin = self._access.client, _origin(self._access, None)
        with Stager(client.write).discarding_on_error() as stager:
            blueprints = await stager.prepare_all(plans, callers_setting())
            items = [
                Dispatch(blueprint, unique_key(plan), None, origin)
                for plan, blueprint in zip(plans, blueprints, strict=True)
            ]
            stored = await _store(client, items, None) if items else []
        return [Handle(self._access, ref) for ref, _ in stored]

    async def get(self, id: str | None, key: str | None) -> Handle[Any]:
        client = self._access.client
        found = lookup.by_id(client, str(id)) if key is None else lookup.by_key(client, key)
        return Handle(self._access, await found)

    async def with_schedules[T](self, use: Callable[[Client], Awaitable[T]]) -> T:
        """Use the store that holds the schedules. This and the next two are for `fake`."""
        return await use(self._access.client)

    def note_schedule(self, schedule: Schedule) -> None:
        """It has been stored."""

    def stand_in(self, run: Run) -> Plan[Any] | None:
        """A plan to dispatch afterwards, instead of storing the run along with its tick."""
        return None

    async def returned_plan(self, plan: Plan[Any], setting: Setting) -> Blueprint | None:
        """A plan that a job returned, ready to store with its report. None if there is none."""
        if plan._weight <= CHUNK_WEIGHT:
            return compile_plan(plan, setting)
        write = partial(self._access.client.write, patient=True)
        # The function has returned, so a cancel is too late to undo the job.
        with (
            CancelScope(shield=True) as shield,
            Stager(write, shield).discarding_on_error() as stager,
        ):
            return await stager.prepare(plan, setting)
        raise AssertionError("nothing cancels the shield itself")

    async def new_members(
        self,
        plans: Iterable[Plan[Any]] | AsyncIterable[Plan[Any]],
        setting: Setting,
        stager: Stager,
    ) -> Blueprint:
        """Plans to add to a batch, as the members of another."""
        return await stager.prepare_members(Batch(plans, None, False, None), setting)


def callers_setting() -> Setting:
    """What a job dispatches is its tenant's."""
    job = calling_job.get()
    return Setting(tenant=job.node.tenant) if job is not None and job.node.tenant else TOP


def callers_variables(access: Access) -> carried.Values | None:
    """Those to carry."""
    origin = _origin(access, None)
    return origin.carried if origin else None


def _origin(access: Access, script: str | None) -> Dispatched | None:
    values = None
    if (job := calling_job.get()) is not None:
        callers = job.node.top.state.dispatched
        script, values = script or callers.script, callers.carried
    if access.carry:
        values = carried.capture(access.carry, values)
    return Dispatched(script=script, carried=values) if script or values else None


async def _store(
    client: Client, items: Sequence[Dispatch], in_flight: list[asyncio.Future[Roots]] | None
) -> Roots:
    with client.around_dispatch(items):
        if is_blocking_call():
            return store_blocking(client, items)
        written = client.dispatch_writer.dispatch(items)
        if in_flight is None:
            return await written
        in_flight.append(written)
        return await asyncio.shield(written)


async def _in_stages(
    client: Client,
    plan: Plan[Any],
    key: str | None,
    origin: Dispatched | None,
    in_flight: list[asyncio.Future[Roots]] | None,
) -> tuple[Ref, bool]:
    if key is not None and (ref := await client.read(partial(find_key, key))) is not None:
        await require_same(plan, key, ref, client.browse)
        return ref, False
    with Stager(client.write).discarding_on_error() as stager:
        item = Dispatch(
            await stager.prepare(plan, callers_setting()), unique_key(plan), key, origin
        )
        [(ref, is_new)] = await _store(client, [item], in_flight)
        if not is_new:
            try:
                if key is not None:  # another caller was first, and a lazy batch is spent by now
                    await require_same(plan, key, ref, client.browse, staged=item.plan)
            finally:
                stager.discard()
    return ref, is_new


async def _within(
    client: Client, plan: Plan[Any], key: str | None, origin: Dispatched | None, connection: Any
) -> tuple[Ref, bool]:
    refuse_lazy(plan, "a dispatch with connection= is one step of your transaction")
    item = Dispatch(compile_plan(plan, callers_setting()), unique_key(plan), key, origin)

    async def store(tx: Tx) -> tuple[Ref, bool]:
        ref, is_new = await dispatch_reserving(item, tx)
        if key is not None and not is_new:
            await require_same(plan, key, ref, lambda look: look(tx))
        return ref, is_new

    with client.around_dispatch([item]):
        return await client.store.within(connection, store)
