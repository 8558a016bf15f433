"""One application for each server, run as processes: `apps:asgi` by uvicorn, the module itself."""

import os
import sys

from asyncjobs import Runtime
from asyncjobs.web import dashboard, mount_aiohttp, progress_events

from . import jobs  # noqa: F401 - a worker runs the jobs that it has imported

runtime = Runtime(os.environ["DB"], shutdown_timeout=float(os.environ["SHUTDOWN_TIMEOUT"]))


def is_wanted(request):
    """A test that needs another process than a certain one asks until it gets it."""
    return request.headers.get("not-pid") != str(os.getpid())


def asgi():
    from fastapi import FastAPI, HTTPException, Request
    from fastapi.responses import StreamingResponse

    app = FastAPI(lifespan=runtime.lifespan)
    app.mount("/jobs", dashboard(runtime, authorize=is_wanted))

    @app.get("/progress/{id}")
    async def progress(id: str, request: Request):
        if not is_wanted(request):
            raise HTTPException(403)
        events = progress_events(await runtime.get(id))
        headers = {"X-Accel-Buffering": "no"}
        return StreamingResponse(events, media_type="text/event-stream", headers=headers)

    return app


def run_aiohttp(port):
    from aiohttp import web

    async def progress(request):
        events = progress_events(await runtime.get(request.match_info["id"]))
        return web.Response(body=events, content_type="text/event-stream")

    app = web.Application()
    app.cleanup_ctx.append(runtime.cleanup_ctx)
    app.router.add_get("/progress/{id}", progress)
    mount_aiohttp(app, "/jobs", runtime, authorize=is_wanted)
    web.run_app(app, host="127.0.0.1", port=port)


if __name__ == "__main__":
    if sys.argv[1] == "hypercorn":
        from hypercorn.__main__ import main

        sys.exit(main(["tests.web.apps:asgi()", "--bind", f"127.0.0.1:{sys.argv[2]}"]))
    run_aiohttp(int(sys.argv[1]))
