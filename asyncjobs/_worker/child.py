"""The child process's side of `process=True`."""

import contextlib
import contextvars
import decimal
import importlib
import io
import pickle
import sys
import threading
from collections.abc import Callable, Iterable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from .._base import system
from .._plans.job import known_jobs
from .._values import carried
from .child_logs import Forwarder
from .context import Context, running
from .crossing import ErrorParcel
from .process_state import ProcessState
from .threads import ThreadMiddleware

Answer = tuple[str, Any]

_PROGRESS_INTERVAL = 0.05

_sending = threading.RLock()


def _send(pipe: Connection, kind: str, payload: Any) -> None:
    with _sending:
        pipe.send((kind, payload))


class _ChildContext(Context):
    def __init__(self, pipe: Connection, fields: tuple[Any, ...]) -> None:
        super().__init__(*fields)
        self._pipe = pipe
        self._is_planned = self._is_over = False

    def send_progress(self, *, is_last: bool = False) -> None:
        with _sending:
            if not self._is_over:  # else the pipe is the next job's
                self._is_planned, self._is_over = False, is_last
                _send(self._pipe, "progress", (self.fraction, self.message, self.exit_status))

    def _progressed(self) -> None:
        if not self._is_planned:
            self._is_planned = True
            threading.Timer(_PROGRESS_INTERVAL, self.send_progress).start()

    def _emit(self, value: str, item: int | None) -> None:
        with _sending:
            if not self._is_over:
                _send(self._pipe, "output", (value, item))

    def _store_sync(self, checkpoint: str) -> None:
        with _sending:
            self.send_progress()
            _send(self._pipe, "checkpoint", checkpoint)
            error = self._pipe.recv()
        if error is not None:
            raise error


def serve(pipe: Connection, wrappers: Iterable[ThreadMiddleware]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # a kill would lose what is in the buffer
    logs = Forwarder(partial(_send, pipe, "log"))
    with system.being_child(), contextlib.suppress(EOFError):
        while True:
            what, *details = pipe.recv()
            if what == "learn":
                answer = _answer(wrappers, _learn, *details)
                logs.take_over()
                state = ProcessState()
            else:
                fields, arguments, log_settings = details
                logs.follow(log_settings)
                context = _ChildContext(pipe, fields)
                answer = contextvars.copy_context().run(
                    _answer, wrappers, _call, context, arguments
                )
                context.send_progress(is_last=True)
                if not state.restore():
                    _send(pipe, "spoilt", None)
            _send(pipe, *answer)


def _learn(module: str, name: str) -> None:
    importlib.import_module(module)
    if name not in known_jobs:
        raise ImportError(
            f"importing {module} does not define {name}: process=True needs the job at the top "
            'level of a file, outside `if __name__ == "__main__":`'
        )


def _call(context: Context, arguments: bytes) -> Any:
    running.set(context)
    decimal.setcontext(decimal.getcontext().copy())  # jobs change it in place
    args, kwargs, variables, context._carried = pickle.loads(arguments)
    carried.restore(carried.at(variables), context._carried)
    return known_jobs[context.name].fn(*args, **kwargs)


def _answer(wrappers: Iterable[ThreadMiddleware], action: Callable[..., Any], *args: Any) -> Answer:
    try:
        with contextlib.ExitStack() as stack:
            for wrap in wrappers:
                stack.enter_context(wrap())
            value = pickle.dumps(action(*args))
        return "returned", value
    except BaseException as error:
        return "raised", ErrorParcel(error)
    finally:
        with contextlib.suppress(OSError, ValueError, AttributeError):  # closed, or absent
            sys.stdout.flush()
