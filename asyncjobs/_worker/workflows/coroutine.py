"""A workflow's coroutine, driven by hand: it belongs to no task, and reaches no event loop."""

import asyncio
import contextvars
import sys
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple, NoReturn

from ..._plans.plan import Awaited, in_workflow

_ADVICE = (
    "a workflow awaits plans and nothing else. Write `await asyncjobs.sleep(...)` for a pause, "
    "`await batch([...])` or `await race([...])` for concurrency, and put I/O in a @job"
)
_MOST_THROWS = 100
_unstoppable: list[Coroutine[Any, Any, Any]] = []  # to collect one would print a warning


class NotAPlan(BaseException):
    """No `except Exception` must hide it, or the workflow would go on as if the call had failed."""

    def __str__(self) -> str:
        return _ADVICE


class _Dropped(BaseException):
    pass


class Returned(NamedTuple):
    value: Any


class Raised(NamedTuple):
    error: BaseException


class _NoLoop:
    """Stands in for the running loop, so that a task or a connection is refused, not started."""

    def __getattr__(self, name: str) -> NoReturn:
        raise NotAPlan

    def __hash__(self) -> int:
        # `current_task()` hashes the loop. Logging may ask for that; a task group may not.
        if sys._getframe(1).f_globals.get("__name__", "").startswith(("asyncio", "anyio")):
            raise NotAPlan
        return 0

    def is_running(self) -> bool:
        return True

    def get_debug(self) -> bool:
        return False


_NO_LOOP: Any = _NoLoop()


class Code:
    def __init__(self, call: Callable[[], Coroutine[Any, Any, Any]]) -> None:
        self.variables = contextvars.copy_context()  # with what the plan carries
        self.variables.run(in_workflow.set, True)
        if sniffio := sys.modules.get("sniffio"):  # or anyio would fail first, and not say why
            self.variables.run(sniffio.current_async_library_cvar.set, "asyncio")
        self._coroutine = call()

    def resume(
        self, value: Any = None, error: BaseException | None = None
    ) -> Awaited | Returned | Raised:
        """Run it to the next plan that it awaits, or to its end."""
        loop, hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        asyncio._set_running_loop(_NO_LOOP)
        # The loop would close a forgotten generator of its, outside the workflow.
        sys.set_asyncgen_hooks(None, _leave_alone)
        try:
            return self.variables.run(self._resume, value, error)
        finally:
            sys.set_asyncgen_hooks(*hooks)
            asyncio._set_running_loop(loop)

    def drop(self) -> None:
        """Unwind it, while ignoring each plan that it awaits on the way."""
        for _ in range(_MOST_THROWS):
            if not isinstance(self.resume(error=_Dropped()), Awaited):
                return
        _unstoppable.append(self._coroutine)

    def _resume(self, value: Any, error: BaseException | None) -> Awaited | Returned | Raised:
        coroutine = self._coroutine
        try:
            awaited = coroutine.send(value) if error is None else coroutine.throw(error)
            for _ in range(_MOST_THROWS):
                if isinstance(awaited, Awaited):
                    return awaited
                awaited = coroutine.throw(NotAPlan())
        except StopIteration as stop:
            return Returned(stop.value)
        except BaseException as raised:
            return Raised(raised)
        return Raised(NotAPlan())


def _leave_alone(generator: object) -> None:
    pass
