"""The child process's side of `process=True`."""

import contextlib
import importlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
from multiprocessing.connection import Connection
from typing import Any

from .._base.snapshot import failure_from
from .._plans.job import known_jobs
from .context import Context, running

_PROGRESS_INTERVAL = 0.05


class _ChildContext(Context):
    def __init__(self, pipe: Connection, fields: tuple[Any, ...]) -> None:
        super().__init__(*fields)
        self._pipe = pipe
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def send(self, kind: str, payload: Any = None) -> None:
        with self._lock:
            self._pipe.send((kind, payload, self.fraction, self.message, self.exit_status))

    def finish(self) -> None:
        if (timer := self._timer) is not None:
            timer.cancel()
            timer.join()

    def _progressed(self) -> None:
        if self._timer is None or self._timer.finished.is_set():
            self._timer = threading.Timer(_PROGRESS_INTERVAL, self.send, ["progress"])
            self._timer.start()

    def _store_sync(self, checkpoint: str) -> None:
        self.send("checkpoint", checkpoint)
        if (error := self._pipe.recv()) is not None:
            raise error


def serve(pipe: Connection) -> None:
    # The worker decides when a job ends, so Ctrl-C and a supervisor's SIGTERM are not for us.
    # In a group of its own, the child can also be killed along with whatever the job started.
    os.setsid()
    signal.signal(signal.SIGTERM, lambda *_: None)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    pipe.send(None)
    with contextlib.suppress(EOFError):
        while True:
            _run_one(pipe, *pipe.recv())


def _run_one(pipe: Connection, module: str, name: str, fields: Any, arguments: bytes) -> None:
    context = _ChildContext(pipe, fields)
    running.set(context)
    try:
        importlib.import_module(module)
        args, kwargs = pickle.loads(arguments)
        answer = "returned", pickle.dumps(known_jobs[name].fn(*args, **kwargs))
    except BaseException as error:
        answer = "raised", pickle.dumps((_portable(error), failure_from(error, name).traceback))
    context.finish()
    sys.stdout.flush()
    context.send(*answer)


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
    parent.join()
    os.killpg(0, signal.SIGKILL)
