"""`work --processes` and `--reload`: worker processes under one that only looks after them.

It never imports the application, so each new worker runs the code as it is then.
"""

import contextlib
import importlib.util
import multiprocessing
import sys
import threading
import time
from collections.abc import Iterator
from logging import ERROR, INFO, WARNING
from multiprocessing.connection import Connection
from pathlib import Path

from .._base import log
from . import logs
from .application import source_folders
from .errors import EXPECTED, CommandError, one_line
from .stopping import AT_ONCE, GRACEFULLY, LAST_MOMENT, StopRequests
from .work import WorkOptions, work

_TICK = 0.1
_LONGEST_PAUSE = 30.0
_STEADY = 10.0
"""A worker that lived this long is replaced at once. Others wait ever longer."""


class Child:
    def __init__(self, options: WorkOptions) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self.process = spawn.Process(target=_serve, args=(options, theirs), name="asyncjobs-worker")
        self.process.start()
        theirs.close()
        self.started_at = time.monotonic()
        self.said: dict[str, str] = {}
        self.urgency, self._asked_at = 0, 0.0

    def ask_to_stop(self, urgency: int) -> None:
        if urgency > self.urgency:
            self.urgency, self._asked_at = urgency, time.monotonic()
            with contextlib.suppress(OSError):
                self._pipe.send(urgency)
        elif urgency == AT_ONCE and time.monotonic() > self._asked_at + LAST_MOMENT + 1:
            self.process.kill()  # it is frozen, or stuck in code that holds the GIL

    def has_ended(self) -> bool:
        ended = not self.process.is_alive()
        with contextlib.suppress(EOFError, OSError):
            while self._pipe.poll():
                self.said.update(self._pipe.recv())
        if ended:
            self._pipe.close()
        return ended


class Supervisor:
    def __init__(self, options: WorkOptions, size: int, reloads: bool) -> None:
        self._options, self._size, self._reloads = options, size, reloads
        self._requests = StopRequests()
        self._children: list[Child] = []
        self._has_worked, self._status = False, 0
        self._pause = self._next_start = 0.0

    def run(self) -> int:
        """Returns the exit status: 1 if a worker had to leave a job running as it stopped."""
        logs.configure(self._options.log_style)
        try:
            with self._requests.taking_signals():
                for changed in self._ticks():
                    if changed:
                        self._reload(changed)
                    self._look_after_children()
                    if self._is_ending() and not self._children:
                        return self._status
        finally:
            for child in self._children:
                child.ask_to_stop(AT_ONCE)
            for child in self._children:
                child.process.join()
        raise AssertionError("the ticks never end")

    def _ticks(self) -> Iterator[set[str]]:
        """The files that have changed. Watching begins before the first tick, so none is missed."""
        if self._reloads:
            import watchfiles

            for changes in watchfiles.watch(
                *source_folders(self._options.app),
                watch_filter=watchfiles.PythonFilter(),
                rust_timeout=int(_TICK * 1000),
                yield_on_timeout=True,
                ignore_permission_denied=True,
            ):
                yield {file for _, file in changes}
        while True:
            yield set()
            time.sleep(_TICK)

    def _is_ending(self) -> bool:
        deadline = self._options.deadline
        is_late = self._has_worked and deadline is not None and time.monotonic() >= deadline
        return bool(self._requests.urgency or is_late or not self._size)

    def _look_after_children(self) -> None:
        for child in list(self._children):
            child.ask_to_stop(self._requests.urgency)
            has_ended = child.has_ended()
            self._has_worked |= "working" in child.said
            if has_ended:
                self._children.remove(child)
                self._bury(child)
        if not self._is_ending() and time.monotonic() >= self._next_start:
            for _ in range(self._size - len(self._children)):
                self._children.append(Child(self._options))

    def _bury(self, child: Child) -> None:
        if child.process.exitcode and "working" in child.said:
            self._status |= bool("done" in child.said or self._requests.urgency)
        if "done" in child.said:
            self._size -= 1
            return
        if child.urgency or self._requests.urgency:
            return
        error, pid, status = child.said.get("error"), child.process.pid, child.process.exitcode
        if not self._has_worked:
            raise CommandError(error or f"the worker ended with status {status} as it started")
        is_steady = time.monotonic() - child.started_at >= _STEADY
        self._pause = 0.0 if is_steady else min(_LONGEST_PAUSE, 2 * self._pause or _TICK)
        self._next_start = time.monotonic() + self._pause
        if error is None:
            log.event(WARNING, "worker_died", worker_pid=pid, status=status)
        else:
            log.event(ERROR, "worker_cannot_start", error=error)
            if self._reloads:  # a mistake in the code, most likely, and its mending ends the pause
                self._next_start = time.monotonic() + _LONGEST_PAUSE

    def _reload(self, files: set[str]) -> None:
        log.event(INFO, "reloading", changed=", ".join(sorted(Path(f).name for f in files)[:5]))
        for file in files:
            # Python would trust its cache of a file that changed within a second, and not in size.
            with contextlib.suppress(OSError):
                Path(importlib.util.cache_from_source(file)).unlink()
        self._pause = self._next_start = 0.0
        for child in self._children:
            child.ask_to_stop(GRACEFULLY)


def _serve(options: WorkOptions, pipe: Connection) -> None:
    """A child's life."""
    requests = StopRequests()

    def listen() -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                requests.from_supervisor(pipe.recv())
        requests.from_supervisor(GRACEFULLY)  # the supervisor is dead

    def tell(news: str, detail: str = "") -> None:
        with contextlib.suppress(OSError):
            pipe.send({news: detail})

    threading.Thread(target=listen, name="asyncjobs-supervisor", daemon=True).start()
    try:
        work(options, requests, tell)
    except KeyboardInterrupt:  # while the application was being imported
        pass
    except EXPECTED as error:
        tell("error", one_line(error))
        sys.exit(1)
