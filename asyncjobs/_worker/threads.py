"""Running a plain `def` in a thread."""

import asyncio
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from .._stores.sqlite.right_of_way import giving_way
from .groups import new_scope
from .injection import Factory, enter_sync
from .outcomes import Hopeless
from .thread_pool import ThreadPool

_POLL = 0.01

type ThreadMiddleware = Callable[[], AbstractContextManager[Any]]


def thread_middleware_list(given: Iterable[ThreadMiddleware]) -> tuple[ThreadMiddleware, ...]:
    each: tuple[Any, ...] = tuple(given) if isinstance(given, Iterable) else (given,)
    for entry in each:
        function = inspect.unwrap(entry)
        is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
        is_entered = hasattr(type(entry), "__enter__")
        if is_async or is_entered or inspect.isgeneratorfunction(entry) or not callable(entry):
            raise TypeError(
                "thread_middleware takes functions that return a context manager, such as a "
                f"plain `def` under @contextlib.contextmanager, not {entry!r}"
            )
    return each


class ThreadCall:
    """A thread cannot be interrupted, so the job goes on until it returns, whoever cancels."""

    def __init__(
        self,
        call: Callable[..., Any],
        middleware: Iterable[ThreadMiddleware],
        factories: Mapping[str, Factory],
        on_return: Callable[[Any], None],
    ) -> None:
        self._call, self._factories, self._on_return = call, factories, on_return
        self._middleware = middleware
        self._scope = new_scope(shield=True)
        self.is_running = self._is_withdrawn = False

    async def run(self, pool: ThreadPool) -> Any:
        with self._scope:
            try:
                return await pool.run(self._in_thread)
            finally:
                self._is_withdrawn = True
                if self.is_running:
                    await self._outlast_native_cancels()
        raise asyncio.CancelledError

    def abandon(self) -> None:
        """Stop waiting for the thread. A task that waited would keep the program from ending."""
        self._scope.cancel()

    async def _outlast_native_cancels(self) -> None:
        while self.is_running and not self._scope.cancel_called:
            try:
                await asyncio.sleep(_POLL)
            except asyncio.CancelledError:
                continue

    def _in_thread(self) -> Any:
        self.is_running = True  # before the check, so that either side sees the other's flag
        try:
            if self._is_withdrawn:
                return None
            with giving_way(), ExitStack() as stack:
                for wrap in self._middleware:
                    _enter_without_swallowing(wrap(), stack)
                injected = {name: enter_sync(each, stack) for name, each in self._factories.items()}
                self._on_return(value := self._call(**injected))
                return value
        except KeyboardInterrupt as error:  # the job's own: Ctrl-C reaches only the main thread
            raise Hopeless(error) from None
        finally:
            self.is_running = False


def _enter_without_swallowing(manager: AbstractContextManager[Any], stack: ExitStack) -> None:
    """A job whose error was swallowed would count as completed, with no result."""

    def leave(*error: Any) -> None:
        manager.__exit__(*error)

    manager.__enter__()
    stack.push(leave)
