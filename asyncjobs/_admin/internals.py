"""What the command line and the dashboard need of a runtime beyond its public API."""

import os
from dataclasses import replace
from typing import Any

from .._client.client import Client
from .._client.handle import Handle
from .._rules.ids import Ref
from .._runtime.runtime import Runtime
from .._stores.base import Tx
from .._stores.location import MEMORY


def client_of(owner: Runtime | Handle[Any]) -> Client:
    return owner._access.client


def ref_of(handle: Handle[Any]) -> Ref:
    return handle._ref


def store_name(runtime: Runtime) -> str:
    """For messages. It has no password in it."""
    return runtime._name


def store_address(runtime: Runtime) -> str:
    """As it was given, with any password."""
    return os.fspath(runtime._settings.db)


def reconfigure(runtime: Runtime, **settings: Any) -> None:
    """Override the `Settings` of a runtime that has not started."""
    runtime._settings = replace(runtime._settings, **settings)


def is_in_memory(runtime: Runtime) -> bool:
    return store_name(runtime) == MEMORY


async def store_time(runtime: Runtime) -> int:
    async def read(tx: Tx) -> int:
        return tx.now

    return await client_of(runtime).browse(read)
