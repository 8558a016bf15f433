"""Running a coroutine that never suspends, so that blocking code can share the async code."""

import asyncio
from collections.abc import Awaitable
from typing import cast


def run_to_end[T](work: Awaitable[T]) -> T:
    """Without an event loop. All that it awaits must block instead of suspending."""
    try:
        work.__await__().send(None)
    except StopIteration as done:
        return cast(T, done.value)
    raise RuntimeError("something that needs an event loop was awaited without one")


def is_blocking_call() -> bool:
    """In a coroutine: whether `run_to_end` is running it."""
    return asyncio._get_running_loop() is None
