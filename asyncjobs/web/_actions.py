"""What the buttons do. Each redirects to a page that says what was done."""

from .._admin.bulk import restart_failed
from .._client.lookup import checked_filter
from .._runtime.runtime import Runtime
from ._http import Refusal, Reply, Request, redirect
from ._pages import filters_of


async def steer(runtime: Runtime, request: Request, id: str, action: str) -> Reply:
    handle = await runtime.get(id)
    did, page = action, f"work/{handle.id}"
    if action == "delete":
        await handle.delete()
        page = "work"
    elif action == "restart":
        await handle.restart()
    elif not await (handle.cancel() if action == "cancel" else handle.stop()):
        did = "nothing"
    return redirect(request.url(page, did=did))


async def restart_failures(runtime: Runtime, request: Request) -> Reply:
    filters = filters_of(request)
    try:
        count = await restart_failed(runtime, checked_filter("failed", **filters))
    except ValueError as error:
        raise Refusal(400, str(error)) from None
    return redirect(request.url("work", **filters, did="restart-all", count=count))


async def pause_or_resume(runtime: Runtime, request: Request, action: str) -> Reply:
    try:
        await (runtime.pause if action == "pause" else runtime.resume)(
            request.query.get("queue", "")
        )
    except ValueError as error:
        raise Refusal(400, str(error)) from None
    return redirect(request.url(did=action))
