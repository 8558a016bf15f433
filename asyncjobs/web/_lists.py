"""The pages that search. One whose time is up shows what it has, and a link that goes further."""

from datetime import UTC
from typing import NamedTuple

from .._admin import actions
from .._admin.error_groups import ErrorGroups
from .._admin.filters import JOB_FILTERS, PLAN_FILTERS, by_id_or_key, job_selection, plan_selection
from .._admin.internals import store_time
from .._admin.search import Picked, TimedSearch, first
from .._admin.trends import has_run
from .._base.errors import NotFound
from .._base.time import to_datetime
from .._client.lookup import Search, position_of
from .._queries.actions import ACTIONS, Action
from .._queries.jobs import STATES
from .._runtime.runtime import Runtime
from ._http import Refusal, Reply, Request, redirect
from ._rendering import ROWS_A_PAGE, Page

_SECONDS = 0.04
_PAGES_BACK = 50
_QUICK_LOOK, _DEEP_LOOK = (_SECONDS, 2000), (10.0, 200_000)  # seconds, and failures

_PICK = "pick."
_RUNNING = "running,cancelling,stopping"
_TABS = {
    "jobs": ("state", STATES),
    "work": ("status", ("pending", "running", "failed", "stopped", "completed", "cancelled")),
}
_USEFUL: dict[str, tuple[Action, ...]] = {
    "scheduled": ("run", "cancel"),
    "retrying": ("run", "cancel"),
    "pending": ("run", "cancel"),
    "stopped": ("restart", "cancel"),
    "failed": ("restart", "delete"),
    "cancelled": ("restart", "delete"),
    "completed": ("delete",),
    "": ACTIONS,
}


class Choice(NamedTuple):
    """The work that an address stands for, on one of the two lists."""

    section: str
    filters: dict[str, str]
    picks: list[str]

    @classmethod
    def of(cls, request: Request, section: str) -> Choice:
        names = JOB_FILTERS if section == "jobs" else PLAN_FILTERS
        filters = {name: text for name in names if (text := request.query.get(name, "").strip())}
        picks = [name.removeprefix(_PICK) for name in request.query if name.startswith(_PICK)]
        return cls(section, filters, picks)

    @property
    def query(self) -> dict[str, str]:
        return self.filters | {_PICK + id: "on" for id in self.picks}

    @property
    def noun(self) -> str:
        return "job" if self.section == "jobs" else "plan"

    async def search(self, runtime: Runtime, as_of: int) -> Search:
        if self.picks:
            return Picked(self.picks)
        if self.section == "jobs":
            return (await job_selection(runtime, self.filters, UTC))._replace(as_of=as_of)
        running = {"status": _RUNNING} if self.filters.get("status") == "running" else {}
        return plan_selection(self.filters | running, with_allowed_failures=True)


async def listing(runtime: Runtime, request: Request, section: str) -> Page:
    choice, now = Choice.of(request, section)._replace(picks=[]), await store_time(runtime)
    before, room = request.number("before"), request.number("room") or ROWS_A_PAGE
    room, trail = min(room, ROWS_A_PAGE), request.query.get("trail", "")
    wanted = await choice.search(runtime, now)
    search = TimedSearch(runtime, wanted, _SECONDS, request.number("at") or before)
    found = [entry async for entry in search.entries(room + 1)]

    def url(**paging: object) -> str:
        return request.url(section, **choice.filters, **paging)

    # The trail holds where the pages before this one began, since a search only goes one way.
    earlier = [each for each in trail.split(".") if each.isdecimal()][-_PAGES_BACK:]
    links = dict.fromkeys(("newest", "newer", "older", "further"), "")
    if before:
        links["newest"] = url()
        links["newer"] = url(before=earlier[-1] if earlier else None, trail=".".join(earlier[:-1]))
    if len(found) < room and search.before:
        rest = room - len(found)
        links["further"] = url(before=before or None, trail=trail, at=search.before, room=rest)
    elif len(found) > room or search.before:
        last = position_of(found[room - 1].snapshot.id)
        links["older"] = url(before=last, trail=".".join(earlier + [str(before)] * bool(before)))
    tab, tabs = _TABS[section]
    chosen = choice.filters.get(tab, "").split(",")
    useful = {action for each in chosen for action in _USEFUL.get(each, ("cancel",))}
    values = {
        "choice": choice,
        "fields": (JOB_FILTERS if section == "jobs" else PLAN_FILTERS)[1:],
        "entries": found[:room],
        "actions": [action for action in ACTIONS if action in useful],
        "now": to_datetime(now),
    }
    return Page("list", values | {"links": links, "tab": tab, "tabs": tabs, "chosen": chosen})


async def question(runtime: Runtime, request: Request, section: str) -> Page:
    choice, action = Choice.of(request, section), action_of(request)
    as_of = request.number("as_of") or await store_time(runtime)
    search = TimedSearch(
        runtime, await choice.search(runtime, as_of), _SECONDS, request.number("at")
    )
    reach = actions.Reach(request.number("chosen"), request.number("left"))
    reach.spreading = request.number("spreading")
    await actions.count(search, action, as_of, reach)
    values = {"choice": choice, "action": action, "as_of": as_of, "at": search.before}
    return Page("question", values | {"reach": reach})


async def errors(runtime: Runtime, request: Request) -> Page:
    filters = Choice.of(request, "jobs").filters | {"state": "failed"}
    is_deep, now = bool(request.number("deep")), await store_time(runtime)
    seconds, most = _DEEP_LOOK if is_deep else _QUICK_LOOK
    search = TimedSearch(runtime, await job_selection(runtime, filters, UTC), seconds)
    groups = ErrorGroups()
    await groups.add(search, most)
    values = {
        "groups": [(group, to_datetime(group.latest)) for group in groups.largest_first()[:100]],
        "causes": len(groups.by_cause),
        "total": groups.total,
        "is_partial": bool(search.before),
    }
    return Page("errors", values | {"filters": filters, "deep": is_deep, "now": to_datetime(now)})


async def find(runtime: Runtime, request: Request) -> Reply:
    """Go to the work with an id or a key, or to the jobs with a name or with text in arguments."""
    text = request.query.get("q", "")
    try:
        return redirect(request.url(f"work/{(await by_id_or_key(runtime, text)).id}"))
    except NotFound:
        named = TimedSearch(runtime, await job_selection(runtime, {"name": text}, None), _SECONDS)
    is_name = await first(named.entries(1), 1) or await has_run(runtime, text.strip())
    return redirect(request.url("jobs", **{"name" if is_name else "search": text.strip()}))


def action_of(request: Request) -> Action:
    for action in ACTIONS:
        if request.query.get("action") == action:
            return action
    raise Refusal(400, f"action must be one of {', '.join(ACTIONS)}")
