"""What serves the blocking calls of a runtime that is not started: a session without a worker.

It opens at the first call, on one event loop that a thread runs for the whole process, and lasts
as long as the runtime object does. A forked child opens its own.
"""

import asyncio
import atexit
import concurrent.futures
import contextlib
import copy
import os
import threading
import weakref
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from .._client.client import Client
from .._client.dispatcher import Access
from .._client.schedules import Schedules
from .._client.sources import run_reading_here
from .session import Session

if TYPE_CHECKING:
    from .runtime import Runtime

_CLOSING_PATIENCE = 5.0


class _Visit:
    """A copy of a runtime, which can be started without starting that one."""

    def __init__(self, runtime: Runtime, background: Background) -> None:
        self.settings, self._loop = runtime._settings, background.loop
        self._visitor = visitor = copy.copy(runtime)
        visitor._settings = replace(runtime._settings, work=False)
        visitor._session, visitor._access = None, Access()
        visitor.schedules = Schedules(visitor._access)
        self.opening: concurrent.futures.Future[Client] | None = None
        self.opened: Client | None = None
        self.leave = weakref.finalize(self, background.close, visitor)

    @property
    def has_failed(self) -> bool:
        return bool(self.opening and self.opening.done() and self.opening.exception())

    @cached_property
    def unopened(self) -> Client:
        async def make() -> Client:
            return Session(self._visitor, self._visitor._settings).client

        return run_reading_here(make(), self._loop)

    async def open(self) -> Client:
        self.opened = client = (await self._visitor.__aenter__())._access.client
        return client


class Background:
    def __init__(self) -> None:
        self._pid, self._lock = os.getpid(), threading.RLock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._visits = weakref.WeakKeyDictionary["Runtime", _Visit]()
        self._closing: set[concurrent.futures.Future[None]] = set()

    @property
    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = loop = asyncio.new_event_loop()
                threading.Thread(target=loop.run_forever, name="asyncjobs", daemon=True).start()
            return self._loop

    def client(self, runtime: Runtime, *, must_open: bool = True) -> Client:
        """Threads that come while it opens share that one attempt, and its error."""
        visit = self._visits.get(runtime)
        if visit is not None and visit.opened and visit.settings is runtime._settings:
            return visit.opened
        with self._lock:
            visit = self._visits.get(runtime)
            if visit is None or visit.settings is not runtime._settings or visit.has_failed:
                visit = self._visits[runtime] = _Visit(runtime, self)
            if must_open and visit.opening is None:
                visit.opening = asyncio.run_coroutine_threadsafe(visit.open(), self.loop)
        if (opening := visit.opening) is not None and (must_open or opening.done()):
            return opening.result()
        return visit.unopened

    def disconnect(self, runtime: Runtime | None = None) -> None:
        """Close one runtime's connections, or all, and wait for that. A later call opens anew."""
        with self._lock:
            for each in list(self._visits) if runtime is None else [runtime]:
                if (visit := self._visits.pop(each, None)) is not None:
                    visit.leave()
        concurrent.futures.wait(self._closing.copy(), _CLOSING_PATIENCE)

    def close(self, visitor: Runtime) -> None:
        """The collector may call this on any thread, so it must not wait."""
        if self._loop is not None and self._pid == os.getpid() and visitor._session is not None:
            closing = asyncio.run_coroutine_threadsafe(_leave(visitor), self._loop)
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)


async def _leave(visitor: Runtime) -> None:
    with contextlib.suppress(Exception):  # there is nobody to tell
        await visitor.__aexit__(None)


# The last is this process's. Its ancestors' are kept from the collector, which would close them.
_backgrounds = [Background()]


def background() -> Background:
    return _backgrounds[-1]


atexit.register(lambda: background().disconnect())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _backgrounds.append(Background()))
