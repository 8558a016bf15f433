"""What each page reads. Every read is bounded, however much work is stored."""

import secrets

from .._admin import trends as aggregates
from .._admin.filters import by_id_or_key
from .._admin.internals import store_time
from .._admin.outline import outline
from .._admin.search import first
from .._base.time import to_datetime
from .._queries.schedules import run_tag
from .._runtime.runtime import Runtime
from ._assets import assets
from ._chart import chart
from ._http import Refusal, Reply, Request
from ._rendering import ROWS_A_PAGE, Page
from ._timeline import Timeline

_SCHEDULES_A_PAGE, _LAST_RUNS = 20, 5


async def overview(runtime: Runtime, request: Request) -> Page:
    stats = await aggregates.stats_with_idle_queues(runtime)
    queue = stats.queues.get(request.query.get("about", ""))
    values = {"stats": stats, "now": stats.now, "chart": chart(stats.activity)}
    return Page("overview", values, ["resume" if queue and queue.paused else "pause"])


async def plan(runtime: Runtime, request: Request, id: str) -> Page:
    found = await outline(
        await by_id_or_key(runtime, id),
        start=max(0, request.number("from") - 1),
        history_start=request.number("history"),
        output_before=request.number("output"),
        limit=ROWS_A_PAGE,
        history_limit=ROWS_A_PAGE,
    )
    now, status = to_datetime(found.as_of), found.snapshot.status
    values = {
        "outline": found,
        "now": now,
        "timeline": Timeline(found, now),
        "page_size": ROWS_A_PAGE,
        "nonce": secrets.token_hex(8),
    }
    undone = ["restart" if status in ("stopping", "stopped") else "stop"]
    return Page("plan", values, undone + ["cancel"] * ("cancel" in found.actions))


async def trends(runtime: Runtime, request: Request) -> Page:
    period, by = request.query.get("period") or "hour", request.query.get("by") or "job"
    start = request.number("start")
    found = await aggregates.trends(runtime, period, by, start, ROWS_A_PAGE + 1)
    values = {
        "trends": [(each, chart(each.activity)) for each in found[:ROWS_A_PAGE]],
        "has_more": len(found) > ROWS_A_PAGE,
        "periods": aggregates.PERIODS,
        "page_size": ROWS_A_PAGE,
    }
    return Page("trends", values | {"period": period, "by": by, "start": start})


async def schedules(runtime: Runtime, request: Request) -> Page:
    after, as_of = request.query.get("after") or None, await store_time(runtime)
    found = await first(runtime.schedules.find(after=after), _SCHEDULES_A_PAGE + 1)
    shown = found[:_SCHEDULES_A_PAGE]
    values = {
        "schedules": [(s, await first(runtime.schedules.runs(s.name), _LAST_RUNS)) for s in shown],
        "has_more": found != shown,
        "after": after,
        "run_tag": run_tag,
        "as_of": as_of,
        "now": to_datetime(as_of),
    }
    is_paused = any(s.paused and s.name == request.query.get("about") for s in shown)
    return Page("schedules", values, ["resume" if is_paused else "pause"])


async def static(runtime: Runtime, request: Request, name: str) -> Reply:
    if (asset := assets().get(name)) is None:
        raise Refusal(404, "the dashboard has no such file")
    return asset.reply
