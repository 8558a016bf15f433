"""`asyncjobs.run`: a plan from start to end, in a script."""

import asyncio
import contextlib
import os
import secrets
import signal
import sys
import threading
from datetime import UTC, datetime
from functools import partial
from typing import Any

from .._base import signals, system
from .._base.errors import InvalidState, NotCompleted
from .._client.client import calling_job
from .._client.handle import Handle
from .._plans.plan import Plan
from .._queries.backlog import first_due_of_script, has_work
from .._runtime import owned
from .._runtime.runtime import Runtime
from .._runtime.session import Session
from . import notebook


def run[R](
    plan: Plan[R],
    *,
    db: str | os.PathLike[str] = ":memory:",
    key: str | None = None,
    progress: bool | None = None,
    **runtime_options: Any,
) -> R:
    """Run a plan and return its result, drawing live progress if stderr is a terminal.

    Ctrl-C cancels the plan and runs its `finally_`; a second one gives that up. With a stored `db`
    and a `key`, Ctrl-C interrupts at once instead, and running the script again resumes the work.
    Other options are those of `Runtime`. In a notebook, interrupting the kernel is Ctrl-C.
    """
    has_loop = asyncio._get_running_loop() is not None
    if has_loop and not notebook.is_in_cell():
        raise InvalidState(
            "an event loop is running: write `async with Runtime(db) as runtime:` "
            "and `await runtime.run(plan)`"
        )
    script = _Script(Runtime(db, **runtime_options))
    show = (sys.stderr.isatty() or notebook.shows_html()) if progress is None else progress
    try:
        with signals.handling(_unhandled_signals(has_loop), script.on_signal):
            (notebook.run_beside_kernel if has_loop else asyncio.run)(script.main(plan, key, show))
    except asyncio.CancelledError, KeyboardInterrupt:
        if script.signal is None:
            raise
    except NotCompleted as error:
        raise error.with_traceback(None) from None  # the frames of interest are the job's
    if script.signal == signal.SIGINT:
        raise KeyboardInterrupt
    if script.signal is not None:
        raise SystemExit(128 + script.signal)
    result: R = script.result
    return result


class _Script:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self.signal: int | None = None
        self._signals = 0
        self.result: Any = None
        self._task: asyncio.Task[Any] | None = None

    async def main(self, plan: Plan[Any], key: str | None, show: bool) -> None:
        self._task = task = asyncio.current_task()
        assert task is not None
        if self.signal is not None:
            return
        began = datetime.now(UTC)
        async with self._runtime as runtime:
            session = runtime._open_session()
            is_resumable = key is not None and session.client.store.is_durable
            try:
                tag = f"\tscript {key or secrets.token_hex(8)}"  # a tab keeps it from users' tags
                handle = await owned.begin(
                    session.access, plan, key, session.settings.patience, tag, began
                )
                await _follow(handle, show, cancels=not is_resumable)
                self.result = await handle
                await _wait_for_offspring(session, tag)
            except asyncio.CancelledError:
                if is_resumable or task.cancelling() > 1:
                    session.shutdown.hurry()
                raise

    def on_signal(self, number: int, _frame: object) -> None:
        is_repeated, self.signal = self.signal is not None, number
        self._signals += 1
        if self._task is not None and not self._task.done():
            in_cell = self._task.get_loop() is not asyncio._get_running_loop()
            if (is_repeated and calling_job.get() is not None) or (in_cell and self._signals > 2):
                raise KeyboardInterrupt  # a job blocks the loop, so no cancel would get through
            self._task.get_loop().call_soon_threadsafe(self._task.cancel)
        elif is_repeated:
            raise KeyboardInterrupt


async def _follow(handle: Handle[Any], show: bool, *, cancels: bool) -> None:
    async with contextlib.AsyncExitStack() as stack:
        if show:
            from .display import showing  # rich is slow to import

            await stack.enter_async_context(showing(handle))
        try:
            await handle.wait()
        except asyncio.CancelledError:
            if cancels:  # however long `finally_` takes: the user can press Ctrl-C again
                await owned.cancel_and_wait(handle)
            raise


async def _wait_for_offspring(session: Session, tag: str) -> None:
    """What the plan's jobs dispatched, and theirs in turn, as far as it is due and can run here."""
    if session.worker is None:
        return
    client, can_run, after = session.client, session.worker.claimant.can_run, 0
    while True:
        change = client.watcher.next_change()
        first = await client.read(partial(first_due_of_script, tag, after, can_run), patient=True)
        if first is None or not await client.read(partial(has_work, can_run, True), patient=True):
            return
        after = first - 1
        await client.watcher.wait_for(change, 0.01)


def _unhandled_signals(in_cell: bool) -> list[int]:
    """A handler that the script has set, or an order to ignore a signal, is left alone."""
    if threading.current_thread() is not threading.main_thread():
        return []
    if in_cell:  # the kernel's own handler may need its loop, which the cell blocks
        return [signal.SIGINT]
    defaults = signal.SIG_DFL, signal.default_int_handler
    return [n for n in system.STOP_SIGNALS if signal.getsignal(n) in defaults]
