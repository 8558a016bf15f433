"""Plans too large for one transaction. Their members are written in chunks under hidden nodes,
and the transaction that dispatches the plan only links those in."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from typing import Any

from anyio import CancelScope
from msgspec.structs import replace

from .._base.errors import InvalidState
from .._operations.dispatch import stage
from .._operations.erase import discard_staged
from .._plans.compile import (
    Setting,
    callback_settings,
    compile_plan,
    member_settings,
    own_blueprint,
    set_callbacks,
    set_members,
)
from .._plans.containers import Batch
from .._plans.flow import Flow
from .._plans.job import BYTES_PER_ROW, Call
from .._plans.plan import Plan, require_plan
from .._rules.spec import Blueprint, Spec, Staged
from .._stores.base import Operation
from .sources import read_members

CHUNK_WEIGHT = 1000

_SLICE = 0.002  # how long reading plans may hold the event loop


class Stager:
    def __init__(
        self,
        write: Callable[[Operation[Any]], asyncio.Future[Any]],
        shield: CancelScope | None = None,
    ) -> None:
        """A `shield` around the staging is lowered while a lazy batch is read: it may not end."""
        self._write, self._shield = write, shield
        self._writes: list[asyncio.Future[Staged]] = []
        """The first write for each hidden node, which says where it is."""
        self._slice_ends = time.monotonic() + _SLICE

    @contextlib.contextmanager
    def discarding_on_error(self) -> Iterator[Stager]:
        try:
            yield self
        except BaseException:
            self.discard()
            raise

    def discard(self) -> None:
        """Delete the hidden nodes, except any that a dispatch has linked in after all."""
        for first_write in self._writes:
            first_write.add_done_callback(self._discard)

    async def prepare(self, plan: Plan[Any], setting: Setting) -> Blueprint:
        if plan._weight <= CHUNK_WEIGHT or isinstance(plan, Flow):
            return compile_plan(plan, setting)
        blueprint = own_blueprint(plan, setting)
        if not isinstance(plan, Call):
            await self._stage_members(plan, blueprint, *member_settings(blueprint, setting))
        callbacks = zip(plan._callbacks, callback_settings(blueprint, setting), strict=True)
        set_callbacks(
            blueprint, [await self.prepare(each, where) for (_, each), where in callbacks]
        )
        return blueprint

    async def prepare_all(self, plans: Iterable[Plan[Any]], setting: Setting) -> list[Blueprint]:
        blueprints = []
        for plan in plans:
            if require_plan(plan, "this call")._weight <= CHUNK_WEIGHT:
                blueprints.append(compile_plan(plan, setting))
            else:
                blueprints.append(await self.prepare(plan, setting))
            if not len(blueprints) % 64:
                await self._breathe()
        return blueprints

    async def prepare_members(self, batch: Batch[Any], setting: Setting) -> Blueprint:
        """For a batch that only carries its members to another, where they have this setting."""
        blueprint = Blueprint(batch.kind, batch.name, "", 0, Spec(), jobs=0, nodes=0)
        await self._stage_members(batch, blueprint, setting, setting, is_addition=True)
        return blueprint

    @contextlib.asynccontextmanager
    async def _reading(self, plan: Plan[Any]) -> AsyncIterator[AsyncIterable[Plan[Any]]]:
        with contextlib.ExitStack() as stack:
            if self._shield is not None and isinstance(plan, Batch) and plan.is_lazy:
                stack.callback(setattr, self._shield, "shield", self._shield.shield)
                self._shield.shield = False
            async with contextlib.aclosing(read_members(plan)) as members:
                yield members

    async def _breathe(self) -> None:
        if time.monotonic() > self._slice_ends:
            await asyncio.sleep(0)
            self._slice_ends = time.monotonic() + _SLICE

    async def _stage_members(
        self,
        plan: Plan[Any],
        blueprint: Blueprint,
        where: Setting,
        later: Setting,
        *,
        is_addition: bool = False,
    ) -> None:
        chunk: list[Blueprint] = []
        weight = 0.0
        writing: asyncio.Future[Staged] | None = None
        async with self._reading(plan) as members:
            async for member in members:
                if member._weight <= CHUNK_WEIGHT:
                    chunk.append(compile_plan(member, where))
                    weight += member._weight
                else:
                    chunk.append(await self.prepare(member, where))
                    weight += _weight_of(chunk[-1])
                where = later
                if is_addition and chunk[-1].key is not None:
                    weight = -math.inf  # only the transaction that adds it can tell if it is new
                if weight >= CHUNK_WEIGHT:
                    # One chunk is written while the next is read.
                    writing = await self._write_chunk(blueprint, chunk, writing)
                    chunk, weight = [], 0
                await self._breathe()
        if writing is not None:
            blueprint.staged, blueprint.nodes = await asyncio.shield(writing), 0
        set_members(blueprint, chunk)

    async def _write_chunk(
        self, container: Blueprint, chunk: list[Blueprint], before: asyncio.Future[Staged] | None
    ) -> asyncio.Future[Staged]:
        container.jobs += sum([member.jobs for member in chunk])
        if before is None:
            self._writes.append(self._write(partial(stage, replace(container, nodes=1), chunk)))
            return self._writes[-1]
        hidden = replace(container, staged=await asyncio.shield(before), nodes=0)
        return self._write(partial(stage, hidden, chunk))

    def _discard(self, first_write: asyncio.Future[Staged]) -> None:
        if not first_write.cancelled() and first_write.exception() is None:
            with contextlib.suppress(InvalidState):  # closed; its lease will run out instead
                done = self._write(partial(discard_staged, first_write.result()))
                done.add_done_callback(lambda future: future.cancelled() or future.exception())


def _weight_of(blueprint: Blueprint) -> float:
    """Like a plan's weight, for the part of it that has not been staged."""
    inside = (*blueprint.members, *blueprint.callbacks)
    return 1 + len(blueprint.args or "") / BYTES_PER_ROW + sum(map(_weight_of, inside))
