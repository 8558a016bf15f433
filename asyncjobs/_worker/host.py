"""What the worker needs from the runtime around it."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, Protocol

from .._plans.compile import Setting
from .._plans.options import Middleware
from .._plans.plan import Plan
from .._rules.node import Ref
from .._rules.spec import Blueprint
from .._stores.base import Operation, T

if TYPE_CHECKING:
    from .._runtime.handle import Handle
    from .._runtime.runtime import Runtime


class Host(Protocol):
    runtime: Runtime
    loop: asyncio.AbstractEventLoop
    middleware: tuple[Middleware, ...]

    def handle(self, ref: Ref) -> Handle[Any]: ...

    def wake_writer(self) -> None:
        """Have the writer ask the worker for an order soon."""

    async def read(self, operation: Operation[T], *, patient: bool = False) -> T:
        """`patient` waits out an outage of any length."""

    def write(
        self, operation: Operation[T], roots: Collection[int] = (), *, patient: bool = False
    ) -> asyncio.Future[T]: ...

    async def continuation(self, plan: Plan[Any], setting: Setting) -> Blueprint | None:
        """A returned plan, ready to store. None if a test's fake has taken it."""
