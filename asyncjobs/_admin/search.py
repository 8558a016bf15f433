"""Reading the work that matches, in steps of bounded length."""

import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from .._client.lookup import Scan, Search
from .._queries.entries import Entry, entries
from .._queries.loading import Loader
from .._queries.selection import AFTER_ALL_IDS, Step, Window
from .._rules.ids import parse_public_id
from .._rules.node import Node
from .._runtime.runtime import Runtime
from .internals import client_of

PAGE = 200


async def first[T](items: AsyncIterator[T], most: int) -> list[T]:
    found: list[T] = []
    while len(found) < most and (item := await anext(items, None)) is not None:
        found.append(item)
    return found


class Picked(NamedTuple):
    """Work that was chosen one by one."""

    ids: Sequence[str]

    async def step(self, tree: Loader, window: Window) -> Step:
        tokens = dict(filter(None, map(parse_public_id, self.ids)))
        ids = sorted((id for id in tokens if id < window.before), reverse=True)[: window.most]
        nodes = [node for node in await tree.load(ids) if node.token == tokens[node.id]]
        return Step(nodes, ids[-1] if len(ids) == window.most else 0)


class TimedSearch:
    """Some steps of a search, from `before` on: one, and more while its `seconds` last."""

    def __init__(
        self, runtime: Runtime, wanted: Search, seconds: float = math.inf, before: int = 0
    ) -> None:
        self._client = client_of(runtime)
        self._scan = Scan(self._client, wanted, before or AFTER_ALL_IDS)
        self._deadline, self._has_begun = time.monotonic() + seconds, False

    @property
    def before(self) -> int:
        """Where the search goes on. 0 at its end."""
        return self._scan.before

    @property
    def goes_on(self) -> bool:
        return bool(self.before) and not (self._has_begun and time.monotonic() > self._deadline)

    async def step[T](self, look: Callable[[Loader, list[Node]], Awaitable[T]], most: int) -> T:
        self._has_begun = True
        return await self._scan.step(look, most)

    async def entries(self, most: int) -> AsyncIterator[Entry]:
        while most and self.goes_on:
            for entry in await self.step(partial(entries, self._client.store), min(most, PAGE)):
                most -= 1
                yield entry
