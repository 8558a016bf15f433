"""Closing and renewing the ORM's connections around a job, as Django does around a request."""

import contextlib
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from typing import Any
from weakref import WeakSet

import django
from asgiref.sync import sync_to_async
from django.apps import apps
from django.db import close_old_connections, reset_queries

from .._plans.job import known_jobs
from .._worker.context import Context

_is_async_job = ContextVar("asyncjobs.django.is_async_job", default=False)
_async_jobs: set[Context] = set()
_shared = WeakSet[Any]()
"""The connections of the one thread in which Django runs the queries of all async code."""


@contextlib.contextmanager
def in_thread() -> Iterator[None]:
    _renew()
    try:
        yield
    finally:
        close_old_connections()


@contextlib.contextmanager
def in_child() -> Iterator[None]:
    if not apps.ready:
        django.setup()
    with in_thread():
        yield


async def on_loop(context: Context, call_next: Callable[[], Awaitable[Any]]) -> Any:
    if not known_jobs[context.name].is_async:
        return await call_next()
    _is_async_job.set(True)
    await _renew_shared()
    _async_jobs.add(context)
    try:
        return await call_next()
    finally:
        _async_jobs.discard(context)
        await _renew_shared()


def note_if_shared(connection: Any, **_: Any) -> None:
    if _is_async_job.get():
        _shared.add(connection)


async def _renew_shared() -> None:
    """While another job may be reading a cursor, only a fault is a reason to."""
    in_use = [each for each in list(_shared) if each.connection is not None]
    if in_use and (not _async_jobs or any(each.errors_occurred for each in in_use)):
        await sync_to_async(_renew)()


def _renew() -> None:
    reset_queries()
    close_old_connections()
