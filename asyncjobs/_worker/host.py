"""What the worker needs from the runtime around it."""

from typing import Any, Protocol

from .._client.client import Client
from .._client.dispatcher import Access
from .._plans.options import Middleware
from .threads import ThreadMiddleware


class Host(Protocol):
    client: Client
    access: Access
    middleware: tuple[Middleware, ...]
    thread_middleware: tuple[ThreadMiddleware, ...]

    @property
    def runtime(self) -> Any:
        """For `current().runtime`."""
