"""Calling a job inside middleware, with what is injected, and in a thread or a process."""

import inspect
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from functools import partial
from typing import TYPE_CHECKING, Any

from .._values import carried
from .threads import ThreadCall

if TYPE_CHECKING:
    from .attempt import Attempt
    from .processes import Child


async def wrapped_call(
    attempt: Attempt, args: tuple[Any, ...], kwargs: dict[str, Any], stack: AsyncExitStack
) -> Callable[[], Awaitable[Any]]:
    """What to await for the job's value. `stack` takes what must be closed afterwards."""
    job, worker = attempt.job, attempt.worker
    call: Callable[[], Awaitable[Any]]
    if job.process:
        child = await stack.enter_async_context(worker.processes().borrow(job))
        call = partial(_call_in_child, attempt, args, kwargs, child)
    else:
        call = partial(_call_here, attempt, args, kwargs, stack)
    for middleware in reversed(worker.host.middleware + job.middleware):
        call = partial(middleware, attempt.context, call)
    return call


async def _call_in_child(
    attempt: Attempt, args: tuple[Any, ...], kwargs: dict[str, Any], child: Child
) -> Any:
    attempt.note_start()
    variables = carried.addresses(attempt.worker.host.access.carry)
    return await child.call(attempt.job, (args, kwargs, variables), attempt.context)


async def _call_here(
    attempt: Attempt, args: tuple[Any, ...], kwargs: dict[str, Any], stack: AsyncExitStack
) -> Any:
    job, worker = attempt.job, attempt.worker
    injected, left = await worker.injector.supply(
        job.signature.injected, stack, in_thread=not job.is_async
    )
    attempt.note_start()
    if job.is_async:
        return await job.fn(*args, **kwargs, **injected)
    attempt.thread = thread = ThreadCall(
        partial(job.fn, *args, **kwargs, **injected),
        worker.host.thread_middleware,
        left,
        attempt.stage_in_thread,
    )
    value = None
    try:
        value = await thread.run(worker.threads)
    finally:
        # `cancel_requested` was its cancellation, so what is around it cleans up in peace.
        if attempt.interruption is not None and not inspect.iscoroutine(value):
            attempt.interruption.count_as_delivered()
    # A decorator written as a plain function can hide an `async def`.
    return await value if inspect.iscoroutine(value) else value
