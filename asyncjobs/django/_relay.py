"""Async calls in a view, where the runtime is not started.

A view's event loop may last for only one request, so each call is relayed to the loop of the
session that serves the blocking calls.
"""

import asyncio
import functools
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, cast

from asgiref.sync import sync_to_async

from .._client.handle import Handle, History
from .._client.schedules import Schedules
from .._runtime import blocking

if TYPE_CHECKING:
    from .._runtime.runtime import Runtime
    from ._runtime import SiteRuntime

_END = object()


def is_direct(runtime: Runtime) -> bool:
    """Whether async calls work here as they are: in a job, under `fake`, or once relayed."""
    access = runtime._access
    if access.for_blocking_call.get() is not None or not access.dispatcher.needs_store:
        return True
    return access.started is not None and access.started.loop is asyncio.get_running_loop()


async def relay[T](
    runtime: SiteRuntime, work: Callable[[], Coroutine[Any, Any, T]], *, here: bool = False
) -> T:
    """With `here` it stays on this loop, as work on the caller's own connection must."""
    if is_direct(runtime):
        return await work()
    client = await asyncio.to_thread(runtime.client)
    token = runtime._access.for_blocking_call.set(client)
    try:
        if here:
            return _usable(runtime, await work())
        done = asyncio.run_coroutine_threadsafe(work(), client.loop)
        return _usable(runtime, await asyncio.wrap_future(done))
    finally:
        runtime._access.for_blocking_call.reset(token)


async def joining(runtime: SiteRuntime, work: Callable[..., Any], connection: Any) -> Any:
    """For a call that takes `connection`. Like the ORM's async calls, it joins an open block."""
    if is_direct(runtime):
        return await work(connection=connection)
    if connection is None and await runtime.is_in_transaction():
        return await in_sync_thread(runtime, lambda: blocking.within(runtime, work))
    call = functools.partial(work, connection=connection)
    return await relay(runtime, call, here=connection is not None)


async def in_sync_thread[T](runtime: SiteRuntime, call: Callable[[], T]) -> T:
    """In the thread whose transaction the ORM's async calls would join."""
    return _usable(runtime, await sync_to_async(call)())


def relaying[T](*, but: Iterable[str] = ()) -> Callable[[type[T]], type[T]]:
    """Relay each public async method that a class inherits. It must have a `_runtime`."""

    def decorate(cls: type[T]) -> type[T]:
        for name, method in vars(cls.__mro__[1]).items():
            if not name.startswith("_") and name not in (*vars(cls), *but):
                if inspect.iscoroutinefunction(method):
                    setattr(cls, name, _relayed(method))
                elif inspect.isasyncgenfunction(method):
                    setattr(cls, name, _relayed_iterator(method))
        return cls

    return decorate


def _relayed(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    async def relayed(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        return await relay(self._runtime, functools.partial(method, self, *args, **kwargs))

    return relayed


def _relayed_iterator(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    async def relayed(self: Any, /, *args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        async def source() -> AsyncIterator[Any]:  # the loop that begins it also closes it
            async for item in method(self, *args, **kwargs):
                yield item

        async def step() -> Any:
            return await anext(items, _END)

        items = source()
        while (item := await relay(self._runtime, step)) is not _END:
            yield item

    return relayed


def _usable[T](runtime: SiteRuntime, result: T) -> T:
    """With handles whose calls are relayed too."""
    if isinstance(result, list) and result and isinstance(result[0], Handle):
        return cast(T, [_RelayedHandle(runtime, each) for each in result])
    return cast(T, _RelayedHandle(runtime, result)) if isinstance(result, Handle) else result


@relaying()
class _RelayedHandle(Handle[Any]):
    def __init__(self, runtime: SiteRuntime, handle: Handle[Any]) -> None:
        super().__init__(handle._access, handle._ref)
        self._runtime = runtime

    _result = _relayed(Handle._result)

    def history(self) -> History:
        return _RelayedHistory(self)

    async def send(self, *args: Any, connection: Any = None, **kwargs: Any) -> None:
        await joining(self._runtime, functools.partial(super().send, *args, **kwargs), connection)


class _RelayedHistory(History):
    def __init__(self, handle: _RelayedHandle) -> None:
        super().__init__(handle)
        self._runtime = handle._runtime

    __aiter__ = _relayed_iterator(History.__aiter__)


@relaying()
class RelayedSchedules(Schedules):
    def __init__(self, runtime: SiteRuntime) -> None:
        super().__init__(runtime._access)
        self._runtime = runtime
