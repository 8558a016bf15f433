"""The dashboard in aiohttp."""

from aiohttp import web

from .._runtime.runtime import Runtime
from ._http import Reply
from ._site import Authorize, Site


def mount(
    app: web.Application, path: str, runtime: Runtime, authorize: Authorize, read_only: bool
) -> None:
    if not isinstance(path, str) or not path.startswith("/"):
        raise ValueError(f'the path must start with a slash, as in "/jobs", not {path!r}')
    site = Site(runtime, authorize, read_only)

    async def respond(request: web.Request) -> web.StreamResponse:
        rest = request.match_info.get("below_dashboard")
        below = "" if rest is None else f"/{rest}"
        return await site.respond(
            request, below, request.query, web.StreamResponse, _to_response, request.read
        )

    if prefix := path.rstrip("/"):
        app.router.add_route("*", prefix, respond)
    app.router.add_route("*", prefix + "/{below_dashboard:.*}", respond)


def _to_response(reply: Reply) -> web.StreamResponse:
    return web.Response(body=reply.body, status=reply.status, headers=reply.headers)
