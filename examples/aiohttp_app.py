"""Create a server, follow its progress and destroy it, over JSON.

    pip install ".[web]" aiohttp
    python examples/aiohttp_app.py 8080

    curl localhost:8080/servers -d '{"name": "web-1"}'
    curl localhost:8080/servers/web-1
    curl localhost:8080/servers/web-1/progress
    curl localhost:8080/servers/web-1 -X DELETE

The progress stream ends every few seconds, and a browser reconnects by itself: with curl, repeat
the command. The dashboard is at http://localhost:8080/jobs/.
A folder stands in for each machine.
"""

import asyncio
import contextlib
import re
import shutil
import sys
from pathlib import Path
from typing import Any

from aiohttp import web

from asyncjobs import Handle, NotFound, Runtime, batch, chain, current, job
from asyncjobs.web import mount_aiohttp, progress_events

MACHINES = Path("machines")
PACKAGES = ["nginx", "postgresql", "redis", "certbot"]

runtime = Runtime("jobs.db", keep=None)  # a server's plan is its record, so none is pruned
routes = web.RouteTableDef()


@job
def boot(name: str) -> None:
    (MACHINES / name).mkdir(parents=True, exist_ok=True)


@job(retries=2, timeout=60)
async def install(name: str, package: str) -> None:
    for done in range(1, 41):
        await asyncio.sleep(0.1)
        current().progress(done, 40)
    (MACHINES / name / package).touch()


@job(retries=5, unique=True)
async def destroy(name: str) -> None:
    with contextlib.suppress(NotFound):  # an earlier attempt got to the end
        provisioning = await current().runtime.get(key=f"server:{name}")
        await provisioning.cancel()
        await provisioning.wait()  # until its jobs have really stopped, in whichever process
        await asyncio.to_thread(shutil.rmtree, MACHINES / name, ignore_errors=True)
        await provisioning.delete()


@routes.post("/servers")
async def create_server(request: web.Request) -> web.Response:
    try:
        name = (await request.json())["name"]
    except ValueError, LookupError, TypeError:
        name = None
    if not isinstance(name, str) or not re.fullmatch(r"[a-z0-9-]{1,63}", name):
        return web.json_response({"error": 'send a host name, as in {"name": "web-1"}'}, status=422)
    installs = batch([install(name, package) for package in PACKAGES], concurrency=2)
    # With the key, posting the same name twice makes one server.
    await runtime.dispatch(chain(boot(name), installs, name="provision"), key=f"server:{name}")
    return web.json_response({"name": name}, status=202, headers={"Location": f"/servers/{name}"})


@routes.get("/servers/{name:[a-z0-9-]{1,63}}")
async def show_server(request: web.Request) -> web.Response:
    snapshot = await (await provisioning_of(request)).snapshot()
    return web.json_response({"status": snapshot.status, "progress": snapshot.progress})


@routes.get("/servers/{name:[a-z0-9-]{1,63}}/progress")
async def stream_progress(request: web.Request) -> web.Response:
    events = progress_events(await provisioning_of(request))
    return web.Response(body=events, content_type="text/event-stream")


@routes.delete("/servers/{name:[a-z0-9-]{1,63}}")
async def destroy_server(request: web.Request) -> web.Response:
    await provisioning_of(request)
    # A job, so that it is seen through even if this process dies halfway.
    await (await runtime.dispatch(destroy(request.match_info["name"])))
    return web.Response(status=204)


async def provisioning_of(request: web.Request) -> Handle[Any]:
    try:
        return await runtime.get(key=f"server:{request.match_info['name']}")
    except NotFound:
        raise web.HTTPNotFound(
            text='{"error": "there is no such server"}', content_type="application/json"
        ) from None


def is_local(request: web.Request) -> bool:
    """Enough for a demonstration. A real application asks who is logged in."""
    return request.remote in ("127.0.0.1", "::1")


app = web.Application()
app.cleanup_ctx.append(runtime.cleanup_ctx)
app.add_routes(routes)
mount_aiohttp(app, "/jobs", runtime, authorize=is_local)

if __name__ == "__main__":
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]) if len(sys.argv) > 1 else 8080)
