"""Supplying `Inject` parameters."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from logging import ERROR
from typing import Any

from anyio.abc import TaskGroup

from .._base import log
from .._base.snapshot import failure_from
from .._values.markers import Injection

Factory = Callable[..., Any]


class Injector:
    def __init__(self, overrides: Mapping[Factory, Factory], tasks: TaskGroup) -> None:
        self._overrides, self._tasks = overrides, tasks
        self._shared: dict[Factory, asyncio.Future[Any]] = {}
        self._closing = asyncio.Event()

    async def supply(
        self, wanted: Mapping[str, Injection], stack: AsyncExitStack, *, in_thread: bool
    ) -> tuple[dict[str, Any], dict[str, Factory]]:
        """The values, and the factories left for the job's thread: what they make may need it."""
        values, left = {}, {}
        for name, injection in wanted.items():
            factory = self._overrides.get(injection.factory, injection.factory)
            if injection.scope == "runtime":
                values[name] = await asyncio.shield(self._share(factory))
            elif in_thread and not _is_async(factory):
                left[name] = factory
            else:
                values[name] = await _enter(factory, stack)
        return values, left

    def close(self) -> None:
        self._closing.set()

    def _share(self, factory: Factory) -> asyncio.Future[Any]:
        if factory not in self._shared:
            self._shared[factory] = asyncio.get_running_loop().create_future()
            self._tasks.start_soon(self._hold, factory)
        return self._shared[factory]

    async def _hold(self, factory: Factory) -> None:
        """A shared value is made and closed in one task, which outlives any job."""
        made = self._shared[factory]
        try:
            async with AsyncExitStack() as stack:
                made.set_result(await _enter(factory, stack))
                await self._closing.wait()
        except Exception as error:
            if made.done():
                log.event(
                    ERROR, "injection_not_closed", exception=failure_from(error, "").traceback
                )
            else:
                self._shared.pop(factory).set_exception(error)  # the next job tries again


def enter_sync(factory: Factory, stack: ExitStack | AsyncExitStack) -> Any:
    if inspect.isgeneratorfunction(factory):
        return stack.enter_context(contextmanager(factory)())
    return factory()


async def _enter(factory: Factory, stack: AsyncExitStack) -> Any:
    if inspect.isasyncgenfunction(factory):
        return await stack.enter_async_context(asynccontextmanager(factory)())
    value = enter_sync(factory, stack)
    return await value if inspect.iscoroutine(value) else value


def _is_async(factory: Factory) -> bool:
    return inspect.iscoroutinefunction(factory) or inspect.isasyncgenfunction(factory)
