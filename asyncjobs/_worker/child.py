"""The child process's side of `process=True`."""

import contextlib
import fcntl
import importlib
import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from .._base.snapshot import failure_from
from .._plans.job import known_jobs
from .context import Context, running

Answer = tuple[str, bytes]

NOT_FOR_CHILDREN = signal.SIGINT, signal.SIGTERM
"""The worker decides when a job ends, also on Ctrl-C and on a supervisor's SIGTERM."""

_PROGRESS_INTERVAL = 0.05


class _ChildContext(Context):
    def __init__(self, pipe: Connection, fields: tuple[Any, ...]) -> None:
        super().__init__(*fields)
        self._pipe = pipe
        self._lock = threading.Lock()
        self._is_planned = self._is_over = False

    def finish(self, answer: Answer) -> None:
        with self._lock:
            self._is_over = True  # the pipe is the next job's
            self._send(*answer)

    def _send(self, kind: str, payload: Any = None) -> None:
        self._pipe.send((kind, payload, self.fraction, self.message, self.exit_status))

    def _progressed(self) -> None:
        if not self._is_planned:
            self._is_planned = True
            threading.Timer(_PROGRESS_INTERVAL, self._send_progress).start()

    def _send_progress(self) -> None:
        with self._lock:
            self._is_planned = False
            if not self._is_over:
                self._send("progress")

    def _store_sync(self, checkpoint: str) -> None:
        with self._lock:
            self._send("checkpoint", checkpoint)
            error = self._pipe.recv()
        if error is not None:
            raise error


def serve(pipe: Connection) -> None:
    os.setsid()  # in a group of its own, it can be killed along with whatever the job started
    for number in NOT_FOR_CHILDREN:
        signal.signal(number, lambda *_: None)  # SIG_IGN would pass to the job's own children
    signal.pthread_sigmask(signal.SIG_UNBLOCK, NOT_FOR_CHILDREN)
    _die_with_parent()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # a kill would lose what is in the buffer
    with contextlib.suppress(EOFError):
        while True:
            what, *details = pipe.recv()
            if what == "learn":
                pipe.send(_answer(_learn, *details))
            else:
                fields, arguments = details
                running.set(context := _ChildContext(pipe, fields))
                context.finish(_answer(_call, context.name, arguments))


def _learn(module: str, name: str) -> None:
    importlib.import_module(module)
    if name not in known_jobs:
        raise ImportError(
            f"importing {module} does not define {name}: process=True needs the job at the top "
            'level of a file, outside `if __name__ == "__main__":`'
        )


def _call(name: str, arguments: bytes) -> Any:
    args, kwargs = pickle.loads(arguments)
    return known_jobs[name].fn(*args, **kwargs)


def _answer(action: Callable[..., Any], *args: Any) -> Answer:
    try:
        return "returned", pickle.dumps(action(*args))
    except BaseException as error:
        return "raised", pickle.dumps((_portable(error), failure_from(error, "").traceback))
    finally:
        with contextlib.suppress(OSError, ValueError, AttributeError):  # closed, or absent
            sys.stdout.flush()


def _portable(error: BaseException) -> Any:
    """The error, or if pickle cannot carry it, the nearest class that it can, and the message."""
    for form in (error, *((kind, failure_from(error, "").message) for kind in type(error).__mro__)):
        with contextlib.suppress(Exception):
            pickle.loads(pickle.dumps(form))
            return form
    raise AssertionError("BaseException can be pickled")


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
    # That thread needs the GIL, which one long call in C can keep. Linux can do the killing itself.
    if sys.platform == "linux":
        fcntl.fcntl(parent.sentinel, fcntl.F_SETOWN, -os.getpid())
        fcntl.fcntl(parent.sentinel, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(parent.sentinel, fcntl.F_SETFL, os.O_ASYNC)
