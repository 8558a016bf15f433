"""From what an operator types to the work that matches, read in steps of bounded length."""

import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from functools import partial
from typing import Any, NamedTuple

from .._base.errors import NotFound
from .._base.snapshot import Failure, statuses_of
from .._base.text import label
from .._client.handle import Handle
from .._client.lookup import Scan, Search, checked_filter, checked_job_filter
from .._queries.entries import Entry, entries
from .._queries.jobs import JobSelection, error_pattern, last_change
from .._queries.loading import Loader
from .._queries.secrets import masked_errors
from .._queries.selection import AFTER_ALL_IDS, Selection, Step, Window
from .._rules.ids import parse_public_id
from .._rules.node import WITH_ALLOWED_FAILURES, Node
from .._runtime.runtime import Runtime
from .._stores.base import Tx
from .durations import parse_moment
from .internals import client_of, ref_of

JOB_FILTERS = (
    "state",
    "search",
    "name",
    "queue",
    "tenant",
    "tag",
    "error",
    "since",
    "until",
    "plan",
)
PLAN_FILTERS = ("status", "name", "queue", "tenant", "tag")

Filters = Mapping[str, str | None]
"""As typed, by name. Several states or statuses have commas between them."""

_PAGE = 200


async def by_id_or_key(runtime: Runtime, text: str) -> Handle[Any]:
    for key in dict.fromkeys([text, text.strip()]):
        if parse_public_id(key) is not None:
            with contextlib.suppress(NotFound):
                return await runtime.get(key)
        with contextlib.suppress(NotFound):
            return await runtime.get(key=key)
    if parse_public_id(text) is not None:
        return await runtime.get(text)  # for its error
    raise NotFound(
        f"no stored work has the key {text[:80]!r}, and it is not an id, "
        "which looks like 2a-09f1c3d5e7b24680"
    )


async def first[T](items: AsyncIterator[T], most: int) -> list[T]:
    found: list[T] = []
    while len(found) < most and (item := await anext(items, None)) is not None:
        found.append(item)
    return found


async def store_time(runtime: Runtime) -> int:
    async def read(tx: Tx) -> int:
        return tx.now

    return await client_of(runtime).browse(read)


async def job_selection(runtime: Runtime, typed: Filters, zone: tzinfo | None) -> JobSelection:
    """`zone` is for times that name none."""
    given = _trimmed(typed)
    states, plan = given.pop("state", None), given.pop("plan", None)
    given |= {name: parse_moment(given[name], zone) for name in given.keys() & {"since", "until"}}
    wanted = checked_job_filter(states.split(",") if states else None, **given)
    return wanted._replace(within=ref_of(await by_id_or_key(runtime, plan)) if plan else None)


def plan_selection(typed: Filters, *, with_allowed_failures: bool = False) -> Selection:
    """Optionally, "failed" includes the plans that completed with failures that they allowed."""
    given = _trimmed(typed)
    statuses = statuses_of(given["status"].split(",") if "status" in given else None)
    wanted = checked_filter(statuses, None, *map(given.get, ("queue", "tag", "tenant")))
    if with_allowed_failures and "failed" in statuses:
        wanted = wanted._replace(statuses=sorted({*wanted.statuses, WITH_ALLOWED_FAILURES}))
    return wanted._replace(typed_name=label(given["name"], "name") if "name" in given else None)


class Picked(NamedTuple):
    """Work that was chosen one by one."""

    ids: Sequence[str]

    async def step(self, tree: Loader, window: Window) -> Step:
        tokens = dict(filter(None, map(parse_public_id, self.ids)))
        ids = sorted((id for id in tokens if id < window.before), reverse=True)[: window.most]
        nodes = [node for node in await tree.load(ids) if node.token == tokens[node.id]]
        return Step(nodes, ids[-1] if len(ids) == window.most else 0)


class Slice:
    """Some steps of a search: one, and more while its `seconds` last."""

    def __init__(
        self, runtime: Runtime, wanted: Search, before: int | None, seconds: float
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
            for entry in await self.step(partial(entries, self._client.store), min(most, _PAGE)):
                most -= 1
                yield entry


@dataclass
class ErrorGroup:
    """Failed jobs of one name whose errors differ only in numbers and ids."""

    name: str
    pattern: str
    example: Failure
    count: int = 0
    latest: int = 0


@dataclass
class ErrorGroups:
    by_cause: dict[tuple[str, str], ErrorGroup] = field(default_factory=dict)
    total: int = 0

    async def add(self, search: Slice, most: int) -> None:
        """The next failures of a search, until there are about `most`."""

        async def look(tree: Loader, jobs: list[Node]) -> list[tuple[Node, Failure | None]]:
            errors = await masked_errors(tree, [(job, job.state.error) for job in jobs])
            return list(zip(jobs, errors, strict=True))

        while self.total < most and search.goes_on:
            for job, error in await search.step(look, _PAGE):
                if error is not None:
                    cause = job.name, error_pattern(error)
                    group = self.by_cause.setdefault(cause, ErrorGroup(*cause, error))
                    group.count += 1
                    group.latest = max(group.latest, last_change(job))
                    self.total += 1

    def largest_first(self) -> list[ErrorGroup]:
        return sorted(self.by_cause.values(), key=lambda group: -group.count)


def _trimmed(typed: Filters) -> dict[str, Any]:
    return {name: text.strip() for name, text in typed.items() if text and text.strip()}
