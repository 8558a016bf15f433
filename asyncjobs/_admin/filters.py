"""From what an operator types to the work that is meant."""

import contextlib
from collections.abc import Mapping
from datetime import tzinfo
from typing import Any

from .._base.errors import NotFound
from .._base.snapshot import statuses_of
from .._base.text import label
from .._client.handle import Handle
from .._client.lookup import checked_filter, checked_job_filter
from .._queries.jobs import JobSelection
from .._queries.selection import Selection
from .._rules.ids import parse_public_id
from .._rules.node import WITH_ALLOWED_FAILURES
from .._runtime.runtime import Runtime
from .durations import parse_moment
from .internals import ref_of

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


def _trimmed(typed: Filters) -> dict[str, Any]:
    return {name: text.strip() for name, text in typed.items() if text and text.strip()}
