"""The site's runtime: its store is Django's database, and it joins `transaction.atomic()`."""

import functools
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import replace
from typing import Any, Self

from asgiref.sync import sync_to_async
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.utils.module_loading import import_string

from .._base.errors import InvalidState
from .._client.client import Client
from .._client.handle import Handle
from .._plans.plan import Plan
from .._runtime import blocking
from .._runtime.background import background
from .._runtime.blocking import BlockingHandle
from .._runtime.runtime import Runtime
from .._stores.location import MEMORY, make_store
from . import _connections, _relay
from ._address import address_of

_THREADS = 10  # each may hold a connection of the ORM's
_LISTS_OF_PATHS = "middleware", "thread_middleware", "carry"


@_relay.relaying(but=["cleanup_ctx", "drain"])
class SiteRuntime(Runtime):
    def __init__(self, alias: str, options: dict[str, Any]) -> None:
        self.alias, self._database_name = alias, connections.settings[alias]["NAME"]
        super().__init__(address_of(connections[alias]), **options)
        self._access.remedy = "this call needs a worker, so use it inside `async with runtime:`"
        self.schedules = _relay.RelayedSchedules(self)

    async def __aenter__(self) -> Self:
        self._follow_database()
        return await super().__aenter__()

    async def dispatch[T](
        self, plan: Plan[T], *, key: str | None = None, connection: Any = None
    ) -> Handle[T]:
        work = functools.partial(super().dispatch, plan, key=key)
        handle: Handle[T] = await _relay.joining(self, work, connection)
        return handle

    async def dispatch_many[T](self, plans: Iterable[Plan[T]]) -> list[Handle[T]]:
        if _relay.is_direct(self) or isinstance(plans, Plan):
            return await super().dispatch_many(plans)
        if await self.is_in_transaction():
            return await _relay.in_sync_thread(self, lambda: self._dispatch_in_block(plans))
        return await _relay.relay(self, functools.partial(super().dispatch_many, list(plans)))

    def dispatch_sync(
        self, plan: Plan[Any], *, key: str | None = None, connection: Any = None
    ) -> str:
        self._require_store()
        return super().dispatch_sync(plan, key=key, connection=connection)

    def dispatch_many_sync(self, plans: Iterable[Plan[Any]]) -> list[str]:
        self._require_store()
        if self._transaction() is None or isinstance(plans, Plan):
            return super().dispatch_many_sync(plans)
        return [handle.id for handle in self._dispatch_in_block(plans)]

    def get_sync(self, id: str | None = None, *, key: str | None = None) -> BlockingHandle[Any]:
        self._require_store()
        return super().get_sync(id, key=key)

    # For the rest of the app.

    def call[T](self, work: Callable[[], Coroutine[Any, Any, T]], instead: str) -> T:
        """Run async calls of this runtime from blocking code."""
        self._require_store()
        return blocking.call(self, work, instead)

    def client(self) -> Client:
        """That of the blocking calls. The first time, it blocks while it opens."""
        self._require_store()
        return blocking.client_of(self)

    async def is_in_transaction(self) -> bool:
        """Async code is in one if `async_to_sync` calls it from a block, as in a `TestCase`."""
        self._require_store()
        return await sync_to_async(self._transaction)() is not None

    def set_up(self) -> None:
        """Create or migrate the store's tables."""
        self._follow_database()
        if self._name != MEMORY and self._session is None and self._transaction() is None:
            background().client(self)
            self.disconnect()

    def disconnect(self) -> None:
        background().disconnect(self)

    @property
    def _runtime(self) -> Self:
        return self

    def _dispatch_in_block[T](self, plans: Iterable[Plan[T]]) -> list[Handle[T]]:
        dispatch = super().dispatch
        with transaction.atomic(self.alias):  # all or none, also if the caller goes on
            return [blocking.within(self, functools.partial(dispatch, plan)) for plan in plans]

    def _transaction(self) -> Any:
        connection = connections[self.alias]
        is_open = connection.in_atomic_block or (
            connection.connection is not None and not connection.autocommit
        )
        return connection if is_open and self._name != MEMORY else None

    def _follow_database(self) -> None:
        """A test run renames the database, and its jobs must not reach the real one."""
        if (name := connections.settings[self.alias]["NAME"]) != self._database_name:
            db = address_of(connections[self.alias])
            self._name = make_store(db, self._settings.durability).name
            self._settings, self._database_name = replace(self._settings, db=db), name

    def _require_store(self) -> None:
        self._follow_database()
        if self._name == MEMORY and self._session is None and self._access.dispatcher.needs_store:
            raise InvalidState(
                "the database is in memory, where jobs cannot be stored: in a test, write "
                '`with fake(runtime):`, or give the database "TEST": {"NAME": "test.sqlite3"}'
            )


@functools.cache
def site_runtime() -> SiteRuntime:
    options = {name.lower(): value for name, value in getattr(settings, "ASYNCJOBS", {}).items()}
    if (alias := options.pop("database", DEFAULT_DB_ALIAS)) not in connections:
        raise ImproperlyConfigured(f'ASYNCJOBS["DATABASE"] is {alias!r}, which is not in DATABASES')
    if "db" in options:
        raise ImproperlyConfigured('ASYNCJOBS has no "DB": give "DATABASE", a key of DATABASES')
    try:
        for name in options.keys() & _LISTS_OF_PATHS:
            options[name] = [
                import_string(it) if isinstance(it, str) else it for it in options[name]
            ]
        options["middleware"] = _connections.on_loop, *options.get("middleware", ())
        options["thread_middleware"] = _connections.in_thread, *options.get("thread_middleware", ())
        return SiteRuntime(alias, {"threads": _THREADS, **options})
    except (ImportError, TypeError, ValueError) as error:
        raise ImproperlyConfigured(f"in the setting ASYNCJOBS: {error}") from error
