"""The runtime's calls for code that has no event loop. Each runs the async call of its name."""

import asyncio
import functools
import os
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import TYPE_CHECKING, Any, Concatenate, overload

from .._base.errors import InvalidState
from .._base.snapshot import Snapshot
from .._base.time import Duration, seconds
from .._base.unsuspended import is_blocking_call, run_to_end
from .._client.client import Client
from .._client.handle import Handle
from .._client.sources import run_reading_here
from .._client.staging import CHUNK_WEIGHT
from .._plans.plan import Plan, require_plan
from .._plans.waiting import Signal
from .._stores.borrowing import driver_of, may_hold_sqlites_lock
from .._stores.location import MEMORY
from .._worker.context import running
from .background import background

if TYPE_CHECKING:
    from .runtime import Runtime


_CANCEL_POLL = 0.05


def call[T](runtime: Runtime, work: Callable[[], Coroutine[Any, Any, T]], instead: str) -> T:
    """Run one of the runtime's async calls, and wait. `instead` is what async code writes."""
    _refuse_on_a_loop(instead)
    needs_store = runtime._access.started or runtime._access.dispatcher.needs_store
    return _through(runtime, client_of(runtime) if needs_store else None, work, here=False)


def dispatch(runtime: Runtime, plan: Plan[Any], key: str | None, connection: Any) -> str:
    _refuse_on_a_loop("runtime.dispatch(plan)")
    is_light = require_plan(plan, "dispatch_sync()")._weight <= CHUNK_WEIGHT
    work = functools.partial(runtime._access.dispatcher.dispatch, plan, key)
    handle: Handle[Any] = within(runtime, work, connection, is_light=is_light)[0]
    return handle.id


def within[T](
    runtime: Runtime,
    work: Callable[..., Coroutine[Any, Any, T]],
    connection: Any = None,
    *,
    is_light: bool = False,
) -> T:
    """Run an async call that takes `connection`: the one given, or else the framework's."""
    client = None
    connection = runtime._transaction() if connection is None else connection
    if runtime._access.dispatcher.needs_store:
        connection = None if connection is None else run_to_end(driver_of(connection))
        # Opening may have to write, and would wait for the caller's own transaction.
        client = client_of(runtime, must_open=not may_hold_sqlites_lock(connection))
    work = functools.partial(work, connection=connection)
    return _through(runtime, client, work, here=is_light or connection is not None)


def dispatch_many(runtime: Runtime, plans: Iterable[Plan[Any]]) -> list[str]:
    _refuse_on_a_loop("runtime.dispatch_many(plans)")
    listed = plans if isinstance(plans, Plan) else list(plans)  # in the thread that made them
    client = client_of(runtime) if runtime._access.dispatcher.needs_store else None
    work = functools.partial(runtime.dispatch_many, listed)
    return [handle.id for handle in _through(runtime, client, work, here=False)]


def _blocking[**P, T](
    method: Callable[Concatenate[Handle[Any], P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate[BlockingHandle[Any], P], T]:
    @functools.wraps(method)
    def blocking(self: BlockingHandle[Any], /, *args: P.args, **kwargs: P.kwargs) -> T:
        own: Callable[P, Coroutine[Any, Any, T]] = getattr(self._handle, method.__name__)
        work = functools.partial(own, *args, **kwargs)
        return call(self._runtime, work, f"(await runtime.get(id)).{method.__name__}()")

    return blocking


class BlockingHandle[R]:
    """A `Handle` whose methods block, from `runtime.get_sync`. Any thread may use it."""

    def __init__(self, runtime: Runtime, handle: Handle[R]) -> None:
        self._runtime, self._handle = runtime, handle

    @property
    def id(self) -> str:
        """For `runtime.get_sync`, in any process."""
        return self._handle.id

    def __repr__(self) -> str:
        return f"<BlockingHandle {self.id}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, BlockingHandle) and self._handle == other._handle

    def __hash__(self) -> int:
        return hash(self._handle)

    def result(self, timeout: Duration | None = None) -> R:
        """Wait for the result. Raises `JobFailed`, `JobCancelled` or `JobStopped` if there is none.

        After `timeout` it raises `TimeoutError`, and the work goes on.
        """
        work = functools.partial(self._when_ended, self._handle._result, timeout)
        return call(self._runtime, work, "(await runtime.get(id))")

    def wait(self, timeout: Duration | None = None) -> Snapshot:
        """The final snapshot. It loads no result, and does not raise for work that failed."""
        work = functools.partial(self._when_ended, self._handle.wait, timeout)
        return call(self._runtime, work, "(await runtime.get(id)).wait()")

    snapshot = _blocking(Handle.snapshot)
    cancel = _blocking(Handle.cancel)
    stop = _blocking(Handle.stop)
    restart = _blocking(Handle.restart)
    update = _blocking(Handle.update)
    delete = _blocking(Handle.delete)

    @overload
    def send(
        self, signal: Signal[None], *, key: str | None = None, connection: Any = None
    ) -> None: ...
    @overload
    def send[T](
        self, signal: Signal[T], value: T, *, key: str | None = None, connection: Any = None
    ) -> None: ...
    def send(
        self,
        signal: Signal[Any],
        value: Any = None,
        *,
        key: str | None = None,
        connection: Any = None,
    ) -> None:
        """Put a value in the plan's mailbox. `connection` is as in `dispatch_sync`."""
        _refuse_on_a_loop("(await runtime.get(id)).send(signal, value)")
        work = functools.partial(self._handle.send, signal, value, key=key)
        within(self._runtime, work, connection)

    async def _when_ended[T](self, wait: Callable[[], Awaitable[T]], timeout: Duration | None) -> T:
        limit = None if timeout is None else seconds(timeout, "timeout")
        try:
            async with asyncio.timeout(limit):
                return await _unless_job_must_end(wait)
        except TimeoutError:
            # However short the timeout, work that has ended is not late.
            if not (status := (await self._handle.snapshot()).status).is_final:
                raise TimeoutError(f"{self.id} is still {status} after {limit:g} s") from None
        return await wait()


async def _unless_job_must_end[T](wait: Callable[[], Awaitable[T]]) -> T:
    """A job's thread cannot look at `cancel_requested` while it waits here, so this does."""
    if (job := running.get()) is None:
        return await wait()
    waiting = asyncio.ensure_future(wait())
    try:
        while not (await asyncio.wait([waiting], timeout=_CANCEL_POLL))[0]:
            if job.context.cancel_requested:
                raise InterruptedError("the job was asked to end while it waited for other work")
        return waiting.result()
    finally:
        waiting.cancel()


def _refuse_on_a_loop(instead: str) -> None:
    if not is_blocking_call():
        raise InvalidState(
            f"this would block the event loop: write `await {instead}` on a started runtime, "
            "or make this call with `await asyncio.to_thread(...)`"
        )


def client_of(runtime: Runtime, *, must_open: bool = True) -> Client:
    client = runtime._access.started
    if client and runtime._pid != os.getpid():
        raise InvalidState(
            "this process was forked from one in which the runtime is started, and cannot use its "
            'connections: fork first, or use the "spawn" start method'
        )
    if client and client.is_open and client.loop.is_running():  # an idle one would never answer
        return client
    if runtime._name == MEMORY:
        raise InvalidState("work in memory is lost unless the runtime is started: start it first")
    return background().client(runtime, must_open=must_open)


def _through[T](
    runtime: Runtime,
    client: Client | None,
    work: Callable[[], Coroutine[Any, Any, T]],
    *,
    here: bool,
) -> T:
    token = runtime._access.for_blocking_call.set(client)
    try:
        if here:
            return run_to_end(work())
        return run_reading_here(work(), background().loop if client is None else client.loop)
    finally:
        runtime._access.for_blocking_call.reset(token)
