"""What each page reads. Every read is bounded, however much work is stored."""

from .._admin.outline import outline
from .._base.errors import NotFound
from .._base.snapshot import Snapshot
from .._runtime.runtime import Runtime
from ._assets import assets
from ._chart import chart
from ._http import Refusal, Reply, Request, redirect
from ._rendering import Page

_PLANS_A_PAGE = 50
_MEMBERS_A_PAGE = 50

_TABS = ("pending", "running", "failed", "stopped", "completed", "cancelled")
_RUNNING = ("running", "cancelling", "stopping")


async def overview(runtime: Runtime, request: Request) -> Page:
    stats = await runtime.stats()
    return Page("overview", {"stats": stats, "now": stats.now, "chart": chart(stats.activity)})


async def work(runtime: Runtime, request: Request) -> Page:
    status, before = request.query.get("status") or None, request.query.get("before") or None
    filters, has_older = filters_of(request), False
    plans: list[Snapshot] = []
    try:
        statuses = _RUNNING if status == "running" else status
        async for snapshot in runtime.find(statuses, **filters, before=before):
            if has_older := len(plans) == _PLANS_A_PAGE:
                break
            plans.append(snapshot)
    except ValueError as error:
        raise Refusal(400, str(error)) from None
    shown = {"plans": plans, "has_older": has_older, "before": before}
    return Page("work", {"tabs": _TABS, "status": status, "filters": filters, **shown})


async def plan(runtime: Runtime, request: Request, id: str) -> Page:
    start = max(0, request.number("from") - 1)
    found = await outline(await runtime.get(id), start=start, limit=_MEMBERS_A_PAGE)
    return Page("plan", {"outline": found, "page_size": _MEMBERS_A_PAGE})


async def find(runtime: Runtime, request: Request) -> Reply:
    """Go to the work with an id or a key."""
    text = request.query.get("q", "").strip()
    for lookup in ({"id": text}, {"key": text}):
        try:
            return redirect(request.url(f"work/{(await runtime.get(**lookup)).id}"))
        except (NotFound, ValueError):
            continue
    raise NotFound(f"no stored work has the id or the key {text[:80]!r}")


async def static(runtime: Runtime, request: Request, name: str) -> Reply:
    if (asset := assets().get(name)) is None:
        raise Refusal(404, "the dashboard has no such file")
    return asset.reply


def filters_of(request: Request) -> dict[str, str | None]:
    return {name: request.query.get(name) or None for name in ("name", "queue", "tag")}
