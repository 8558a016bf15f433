"""What adding the app to `INSTALLED_APPS` does."""

from typing import Any

from django.apps import AppConfig
from django.db.backends.base.base import NO_DB_ALIAS
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate
from django.utils.module_loading import autodiscover_modules

from .._worker import processes
from . import _connections
from ._runtime import site_runtime


class AsyncJobsConfig(AppConfig):
    name, label = "asyncjobs.django", "asyncjobs"

    def ready(self) -> None:
        site_runtime()  # so that wrong settings show at once
        post_migrate.connect(_set_up_store, sender=self)
        connection_created.connect(_make_way)
        connection_created.connect(_connections.note_if_shared)
        processes.wrappers.add(_connections.in_child)
        autodiscover_modules("jobs", "tasks")


def _set_up_store(using: str, **_: Any) -> None:
    if using == site_runtime().alias:
        site_runtime().set_up()


def _make_way(connection: Any, **_: Any) -> None:
    """Django makes such a connection to copy or drop a test database, which must be unused."""
    if connection.alias == NO_DB_ALIAS:
        site_runtime().disconnect()
