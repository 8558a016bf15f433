"""The dashboard in FastAPI, Starlette, or any other ASGI application."""

from .._runtime.runtime import Runtime
from ._extra import needing_the_extra
from ._http import Reply
from ._site import Authorize, Site

with needing_the_extra():
    from starlette.requests import Request
    from starlette.responses import Response
    from starlette.types import Receive, Scope, Send


class AsgiDashboard:
    def __init__(self, runtime: Runtime, authorize: Authorize, read_only: bool) -> None:
        self._site = Site(runtime, authorize, read_only)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            response = await self.respond(Request(scope, receive))
            await response(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})

    async def respond(self, request: Request) -> Response:
        path = _below_mount(request.scope)
        return await self._site.respond(
            request, path, request.query_params, Response, to_response, request.body
        )


def _below_mount(scope: Scope) -> str:
    """Routers leave the mount in the path, or take it out. A proxy may strip the app's part."""
    path: str = scope["path"]
    whole = scope.get("root_path", "")
    for mount in whole, whole.removeprefix(scope.get("app_root_path", "")):
        if f"{path}/".startswith(f"{mount.rstrip('/')}/"):
            return path.removeprefix(mount.rstrip("/"))
    return path


def to_response(reply: Reply) -> Response:
    return Response(reply.body, reply.status, reply.headers)
