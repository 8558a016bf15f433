"""Child processes for `process=True`. They are reused, and killed to interrupt a job."""

import contextlib
import multiprocessing
import pickle
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

import anyio
from anyio.to_thread import run_sync

from .._base import system
from .._plans.job import Job
from .child import Answer, serve
from .child_logs import log_settings, replay
from .context import Context
from .outcomes import Hopeless
from .threads import ThreadMiddleware

_GUARD_ADVICE = (
    "; the job must be in a file that it can import, and a script must keep its own work under "
    '`if __name__ == "__main__":`'
)

wrappers: set[ThreadMiddleware] = set()
"""What a framework needs around a child's imports and jobs. Each is a function of a module."""

_starting = threading.Lock()


class Child:
    """Its methods that block run in threads, which end when the process is killed."""

    def __init__(self, threads: anyio.CapacityLimiter) -> None:
        # Not a fork, which would copy the locks of the runtime's threads mid-use.
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(
            None, serve, "asyncjobs-child", (theirs, wrappers), daemon=False
        )
        with theirs:
            _start(self._process)
        self._kill_family = system.family_killer(self._process)
        self._threads = threads
        self._known: set[str] = set()
        self._is_idle, self._is_spoilt = True, False
        self._killing, self._is_killed = threading.Lock(), False

    @property
    def is_usable(self) -> bool:
        return self._is_idle and not self._is_spoilt and self._process.is_alive()

    async def learn(self, job: Job[..., Any]) -> None:
        """Import the job over there. Slow imports must not count towards its timeout."""
        if job.name not in self._known:
            await self._converse(self._learn, job)
            self._known.add(job.name)

    async def call(self, job: Job[..., Any], arguments: tuple[Any, ...], context: Context) -> Any:
        return await self._converse(self._call, job, arguments, context)

    async def _converse(self, talk: Callable[..., Answer], *args: Any) -> Any:
        self._is_idle = False  # here, since a cancel may come before the thread has begun
        kind, payload = await run_sync(talk, *args, abandon_on_cancel=True, limiter=self._threads)
        self._is_idle = True
        if kind == "returned":
            return pickle.loads(payload)
        error = payload.open()
        raise Hopeless(error) if isinstance(error, KeyboardInterrupt) else error

    def _learn(self, job: Job[..., Any]) -> Answer:
        with self._noticing_death("" if self._known else _GUARD_ADVICE):
            self._pipe.send(("learn", job.fn.__module__, job.name))
            # On Windows, a child that dies before it has taken its end of the pipe leaves it open.
            if self._pipe not in wait([self._pipe, self._process.sentinel]):
                raise EOFError
            return self._receive()

    def _call(self, job: Job[..., Any], arguments: tuple[Any, ...], context: Context) -> Answer:
        """Run the job over there, acting for it here."""
        c = context
        fields = c.id, c.name, c.attempt, c.scheduled_at, c.outcome, c.checkpoint
        with self._noticing_death():
            self._pipe.send(
                ("call", fields, pickle.dumps((*arguments, c._carried)), log_settings())
            )
            while True:
                match self._receive():
                    case "progress", (fraction, message, exit_status):
                        context.exit_status = exit_status
                        if (fraction, message) != (context.fraction, context.message):
                            context.progress(fraction, message=message)
                    case "output", (value, item):
                        context._emit(value, item)
                    case "checkpoint", checkpoint:
                        self._pipe.send(_try_to_store(context, checkpoint))
                    case "spoilt", _:
                        self._is_spoilt = True
                    case answer:
                        return answer

    def _receive(self) -> Answer:
        while (message := self._pipe.recv())[0] == "log":
            replay(message[1])
        return message[0], message[1]

    def kill(self) -> None:
        with self._killing:
            if not self._is_killed:
                self._is_killed = True
                with contextlib.suppress(PermissionError):  # Windows's word for "dying already"
                    self._process.kill()  # it may not have its own group yet
                self._kill_family()
                self._process.join()

    @contextlib.contextmanager
    def _noticing_death(self, advice: str = "") -> Iterator[None]:
        try:
            yield
        except EOFError, OSError:
            self._process.join(1)  # it closes the pipe a moment before it has an exit code
            self.kill()  # for whatever it has started
            code = self._process.exitcode or 0
            how = f"by signal {-code}" if code < 0 else f"with exit code {code}{advice}"
            raise ChildProcessError(f"the job's process died {how}") from None


class Processes:
    def __init__(self, threads: anyio.CapacityLimiter) -> None:
        self._threads = threads
        self._idle: list[Child] = []
        self._all: set[Child] = set()

    @contextlib.asynccontextmanager
    async def borrow(self, job: Job[..., Any]) -> AsyncIterator[Child]:
        while self._idle and not self._idle[-1].is_usable:
            self._all.discard(self._idle.pop())
        if self._idle:
            child = self._idle.pop()
        else:
            child = await run_sync(Child, self._threads, limiter=self._threads)
            self._all.add(child)
        try:
            await child.learn(job)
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


def _start(child: BaseProcess) -> None:
    # A daemonic process, such as Hypercorn's worker, is refused children lest they be orphaned.
    # Ours die with their parent.
    with _starting, system.starting_child():
        own = multiprocessing.current_process()
        is_daemon, own.daemon = own.daemon, False
        try:
            child.start()
        finally:
            own.daemon = is_daemon
