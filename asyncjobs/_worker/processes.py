"""Child processes for `process=True`. They are reused, and killed to interrupt a job."""

import contextlib
import multiprocessing
import os
import pickle
import signal
from collections.abc import AsyncIterator
from typing import Any

import anyio
from anyio.to_thread import run_sync

from .._plans.job import Job
from .child import serve
from .context import Context


class RemoteTraceback(Exception):
    """Stands in, as a cause, for the frames of another process."""


class Child:
    def __init__(self) -> None:
        # Not a fork, which would copy the locks of the runtime's threads mid-use.
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=serve, args=(theirs,), name="asyncjobs-child")
        self._process.start()
        theirs.close()
        self.is_ready = self.is_idle = False

    @property
    def is_usable(self) -> bool:
        return self.is_idle and self._process.is_alive()

    def wait_until_ready(self) -> None:
        self._receive(
            "; if the job is in a script, put the script's own work under "
            '`if __name__ == "__main__":`'
        )
        self.is_ready = self.is_idle = True

    def call(self, job: Job[..., Any], args: Any, kwargs: Any, context: Context) -> Any:
        """Run the job over there, acting for it here. This blocks, and so has a thread."""
        c = context
        fields = c.id, c.name, c.attempt, c.scheduled_at, c.outcome, c.checkpoint
        request = job.fn.__module__, job.name, fields, pickle.dumps((args, kwargs))
        self.is_idle = False
        self._pipe.send(request)
        while True:
            kind, payload, fraction, message, context.exit_status = self._receive()
            if (fraction, message) != (context.fraction, context.message):
                context.progress(fraction, message=message)
            if kind == "checkpoint":
                self._pipe.send(_try_to_store(context, payload))
            elif kind != "progress":
                self.is_idle = True
                if kind == "returned":
                    return pickle.loads(payload)
                error, traceback = pickle.loads(payload)
                raise _revive(error) from RemoteTraceback(f"\n{traceback}")

    def kill(self) -> None:
        if self._process.exitcode is None:
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid or 0, signal.SIGKILL)
            self._process.kill()  # it may not have its own group yet
        self._process.join()

    def _receive(self, advice: str = "") -> Any:
        try:
            return self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            code = self._process.exitcode
            raise ChildProcessError(
                f"the job's process died with exit code {code}{advice}"
            ) from None


class Processes:
    def __init__(self, threads: anyio.CapacityLimiter) -> None:
        self._threads = threads
        self._idle: list[Child] = []
        self._all: set[Child] = set()

    @contextlib.asynccontextmanager
    async def borrow(self) -> AsyncIterator[Child]:
        while self._idle and not self._idle[-1].is_usable:
            self._all.discard(self._idle.pop())
        child = self._idle.pop() if self._idle else await run_sync(Child, limiter=self._threads)
        self._all.add(child)
        try:
            if not child.is_ready:
                await run_sync(
                    child.wait_until_ready, abandon_on_cancel=True, limiter=self._threads
                )
            yield child
        finally:
            if child.is_usable:
                self._idle.append(child)
            else:
                self._all.discard(child)
                with anyio.CancelScope(shield=True):
                    await run_sync(child.kill, limiter=self._threads)

    def close(self) -> None:
        while self._all:
            self._all.pop().kill()


def _try_to_store(context: Context, checkpoint: str) -> Exception | None:
    try:
        context._store_sync(checkpoint)
    except Exception as error:
        return error
    return None


def _revive(error: Any) -> BaseException:
    if isinstance(error, BaseException):
        return error
    kind, message = error
    revived: BaseException = kind.__new__(kind)
    revived.args = (message,)
    return revived
