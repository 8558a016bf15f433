"""Reading a plan's members, which for a lazy batch runs the user's generator."""

import asyncio
import contextlib
import queue
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Generator, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

from .._plans.containers import Batch, new_keys_only
from .._plans.plan import Plan, require_plan

_Errand = tuple[Callable[[], Any], Future[Any]]

_WEIGHT_AT_ONCE = 200
_home_thread: ContextVar[queue.SimpleQueue[_Errand | None] | None] = ContextVar(
    "asyncjobs.home_thread", default=None
)


async def read_members(plan: Plan[Any]) -> AsyncGenerator[Plan[Any]]:
    lazy = plan._source if isinstance(plan, Batch) else None
    source = plan.members if lazy is None else lazy.take()
    is_new = new_keys_only()
    # A generator that is left midway lets go of its file or cursor now, not when it is collected.
    async with contextlib.AsyncExitStack() as stack:
        if isinstance(source, AsyncIterable):
            if isinstance(source, AsyncGenerator):
                stack.push_async_callback(source.aclose)
            async for member in source:
                if is_new(require_plan(member, "batch()")):
                    yield member
        elif lazy is not None and _home_thread.get() is not None:
            if isinstance(source, Generator):
                stack.push_async_callback(_at_home, source.close)
            members = await _at_home(source.__iter__)
            while some := await _at_home(lambda: _next_few(members)):
                for member in filter(is_new, some):
                    yield member
        else:
            if isinstance(source, Generator):
                stack.callback(source.close)
            for member in source:
                if is_new(require_plan(member, "batch()")):
                    yield member


def run_reading_here[T](
    work: Coroutine[Any, Any, T],
    loop: asyncio.AbstractEventLoop,
    must_stop: Callable[[], bool] = lambda: False,
) -> T:
    """Run a coroutine on another thread's loop, and read its generators in this thread.

    A cursor of sqlite3 or Django may be used only by the thread that made it.
    """
    errands = queue.SimpleQueue[_Errand | None]()
    token = _home_thread.set(errands)
    try:
        done = asyncio.run_coroutine_threadsafe(work, loop)
    finally:
        _home_thread.reset(token)
    done.add_done_callback(lambda _: errands.put(None))
    try:
        while (errand := _next_errand(errands)) is not None:
            action, answer = errand
            if answer.set_running_or_notify_cancel():
                try:
                    if must_stop():
                        raise InterruptedError("reading the batch was interrupted")
                    answer.set_result(action())
                except Exception as error:
                    answer.set_exception(error)
    finally:
        done.cancel()
    return done.result()


def _next_errand(errands: queue.SimpleQueue[_Errand | None]) -> _Errand | None:
    while True:
        with contextlib.suppress(queue.Empty):
            return errands.get(timeout=0.2)  # on Windows, Ctrl-C does not end a wait


async def _at_home[T](action: Callable[[], T]) -> T:
    errands, answer = _home_thread.get(), Future[T]()
    assert errands is not None
    errands.put((action, answer))
    return await asyncio.wrap_future(answer)


def _next_few(members: Iterator[Plan[Any]]) -> list[Plan[Any]]:
    some, weight = [], 0.0
    for member in members:
        some.append(require_plan(member, "batch()"))
        if (weight := weight + member._weight) >= _WEIGHT_AT_ONCE:
            break
    return some
