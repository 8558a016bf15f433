"""What the buttons do. Each redirects to a page that says what was done.

A button bears the time `as_of` which its page was read, and spares work that has run since.
"""

from .._admin import actions
from .._admin.filters import by_id_or_key
from .._admin.internals import ref_of, store_time
from .._admin.search import TimedSearch, first
from .._admin.signals import send_typed
from .._base.errors import NotFound
from .._base.time import to_datetime
from .._queries.actions import Action
from .._runtime.runtime import Runtime
from .._values.digest import hashed
from ._http import Reply, Request, redirect
from ._lists import Choice, action_of
from ._rendering import Page

_SECONDS = 2.0  # then it answers, and its page asks for the rest


async def act_on_one(runtime: Runtime, request: Request, id: str, action: Action) -> Reply:
    as_of = request.number("as_of") or await store_time(runtime)
    try:
        handle = await by_id_or_key(runtime, id)
    except NotFound:
        if action != "delete":
            raise
        return redirect(request.url("work", did="nothing"))
    if not await actions.act(runtime, [ref_of(handle)], action, as_of):
        return redirect(request.url(f"work/{handle.id}", did="nothing"))
    return redirect(request.url("work" if action == "delete" else f"work/{handle.id}", did=action))


async def act_on_many(runtime: Runtime, request: Request, section: str) -> Page | Reply:
    choice, action = Choice.of(request, section), action_of(request)
    as_of, agreed, done = map(request.number, ("as_of", "of", "done"))
    search = TimedSearch(
        runtime, await choice.search(runtime, as_of), _SECONDS, request.number("at")
    )
    done += await actions.act_on_matches(runtime, search, action, as_of, agreed - done)
    if search.before and done < agreed:
        state = {"action": action, "as_of": as_of, "of": agreed, "done": done, "at": search.before}
        return Page("working", {"choice": choice, "state": state})
    did = action if done else "nothing"
    return redirect(request.url(section, **choice.filters, did=did, done=done, of=agreed))


async def stop(runtime: Runtime, request: Request, id: str) -> Reply:
    handle = await by_id_or_key(runtime, id)
    did = "stop" if await handle.stop() else "nothing"
    return redirect(request.url(f"work/{handle.id}", did=did))


async def send(runtime: Runtime, request: Request, id: str) -> Reply:
    handle = await by_id_or_key(runtime, id)
    name, value, nonce = (request.form.get(field, "") for field in ("name", "value", "nonce"))
    key = hashed(repr((nonce, name, value))) if nonce else None
    await send_typed(handle, name.strip(), value or None, key)
    return redirect(request.url(f"work/{handle.id}", did="send"))


async def steer_queue(runtime: Runtime, request: Request, action: str) -> Reply:
    queue = request.query.get("queue", "")
    await (runtime.pause if action == "pause" else runtime.resume)(queue)
    return redirect(request.url(did=action, about=queue))


async def steer_schedule(runtime: Runtime, request: Request, action: str) -> Reply:
    name, schedules = request.query.get("name", ""), runtime.schedules
    if action == "run":
        as_of = request.number("as_of")
        for latest in await first(schedules.runs(name), 1):
            if as_of and latest.created_at > to_datetime(as_of):
                return redirect(request.url(f"work/{latest.id}", did="nothing"))
        return redirect(request.url(f"work/{(await schedules.run_now(name)).id}", did="dispatch"))
    await (schedules.pause if action == "pause" else schedules.resume)(name)
    after = request.query.get("after")
    return redirect(request.url("schedules", after=after, did=action, about=name))
