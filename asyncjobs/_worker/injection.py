"""Supplying `Inject` parameters."""

import asyncio
import contextvars
import inspect
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from logging import ERROR
from typing import Any

from anyio.abc import TaskGroup

from .._base import log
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
            # The value is every job's, so it must not see the first one's context variables.
            contextvars.Context().run(self._tasks.start_soon, self._hold, factory)
        return self._shared[factory]

    async def _hold(self, factory: Factory) -> None:
        """A shared value is made and closed in one task, which outlives any job."""
        made = self._shared[factory]
        try:
            async with AsyncExitStack() as stack:
                made.set_result(await _enter(factory, stack))
                await self._closing.wait()
        except BaseException as error:  # a CancelledError or SystemExit would end the worker too
            if made.done():
                log.event(ERROR, "injection_not_closed", factory=_name(factory), exc_info=error)
                return
            if not isinstance(error, Exception):
                cause, error = error, RuntimeError(f"{_name(factory)} raised {error!r}")
                error.__cause__ = cause
            self._shared.pop(factory).set_exception(error)  # the next job tries again


def enter_sync(factory: Factory, stack: ExitStack) -> Any:
    made = factory()
    if inspect.iscoroutine(made) or inspect.isasyncgen(made):
        if inspect.iscoroutine(made):
            made.close()
        raise TypeError(
            f"{_name(factory)} hides an async factory from a job that runs in a thread: "
            "make it an `async def`, or use functools.partial"
        )
    return _open(made, stack)


async def _enter(factory: Factory, stack: AsyncExitStack) -> Any:
    # By what it returns, since a lambda or a decorator hides what kind of function it calls.
    made = factory()
    if inspect.isasyncgen(made):
        manager = asynccontextmanager(lambda: made)()
        value = await manager.__aenter__()

        async def leave(*outcome: Any) -> None:
            await manager.__aexit__(*outcome)

        stack.push_async_exit(leave)
        return value
    return await made if inspect.iscoroutine(made) else _open(made, stack)


def _open(made: Any, stack: ExitStack | AsyncExitStack) -> Any:
    """A generator sees the job's exception at its `yield`. It may replace it, not swallow it."""
    if not inspect.isgenerator(made):
        return made
    manager = contextmanager(lambda: made)()
    value = manager.__enter__()

    def leave(*outcome: Any) -> None:
        manager.__exit__(*outcome)

    stack.push(leave)
    return value


def _is_async(factory: Factory) -> bool:
    forms = factory, inspect.unwrap(factory), type(factory).__call__
    return any(inspect.iscoroutinefunction(f) or inspect.isasyncgenfunction(f) for f in forms)


def _name(factory: Factory) -> str:
    return str(getattr(factory, "__qualname__", type(factory).__qualname__))
