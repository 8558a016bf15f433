"""The dashboard, whichever server it is in: who may ask, and what answers."""

import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import quote

from .._base.errors import InvalidState, NotFound, StoreError
from .._runtime.runtime import Runtime
from . import _actions, _pages
from ._http import Refusal, Reply, Request, redirect
from ._rendering import Page, Renderer

Response = TypeVar("Response")
Authorize = Callable[[Any], object]

_ROUTES: list[tuple[str, str, Callable[..., Awaitable[Page | Reply]]]] = [
    ("GET", "", _pages.overview),
    ("GET", "work", _pages.work),
    ("GET", "work/([^/]+)", _pages.plan),
    ("GET", "find", _pages.find),
    ("GET", "static/([^/]+)", _pages.static),
    ("POST", "work/([^/]+)/(cancel|stop|restart|delete)", _actions.steer),
    ("POST", "failures/restart", _actions.restart_failures),
    ("POST", "queues/(pause|resume)", _actions.pause_or_resume),
]


class Site:
    def __init__(self, runtime: Runtime, authorize: Authorize, read_only: bool) -> None:
        if not isinstance(runtime, Runtime):
            raise TypeError(f"the dashboard takes a Runtime, not {type(runtime).__name__}")
        if not callable(authorize):
            raise TypeError(
                "authorize must be a function that says whether a request may see and steer all "
                "work, as in authorize=lambda request: request.user.is_admin"
            )
        self._runtime, self._authorize, self._read_only = runtime, authorize, read_only
        self._renderer = Renderer(read_only)

    async def respond(
        self,
        native: Any,
        path: str,
        query: Any,
        response_type: type[Response],
        convert: Callable[[Reply], Response],
    ) -> Response:
        """Answer a server's own request, for `path` below the mount, with its own response."""
        verdict = self._authorize(native)
        while inspect.isawaitable(verdict):
            verdict = await verdict
        if isinstance(verdict, response_type):  # it is true, but means "log in first"
            return verdict
        if not verdict:
            return convert(Reply(403, b"You are not allowed to see this dashboard.\n"))
        if not path:  # relative links need the slash
            mount = str(native.url.path).rpartition("/")[2]
            return convert(redirect(f"./{quote(mount)}/"))
        return convert(await self._reply(Request(native.method, path[1:], query, native.headers)))

    async def _reply(self, request: Request) -> Reply:
        try:
            answer = await self._route(request)
        except Refusal as error:
            return self._error(request, error.status, error)
        except NotFound as error:
            return self._error(request, 404, error)
        except InvalidState as error:
            return self._error(request, 409 if request.method == "POST" else 503, error)
        except StoreError as error:
            return self._error(request, 503, error)
        return answer if isinstance(answer, Reply) else self._renderer.render(request, answer)

    async def _route(self, request: Request) -> Page | Reply:
        for method, pattern, answer in _ROUTES:
            if match := re.fullmatch(pattern, request.path):
                if method != request.method.replace("HEAD", "GET"):
                    wrong = self._error(request, 405, f"this address takes only {method}")
                    return replace(wrong, own_headers={"Allow": method})
                if method == "POST":
                    self._check_may_change(request)
                return await answer(self._runtime, request, *match.groups())
        raise Refusal(404, "the dashboard has no such page")

    def _check_may_change(self, request: Request) -> None:
        if self._read_only:
            raise Refusal(403, "this dashboard is read-only")
        if not request.is_from_own_page():
            raise Refusal(
                403,
                "changes are taken only from the dashboard's own pages; "
                "a proxy in front of it must pass on Host or set X-Forwarded-Host",
            )

    def _error(self, request: Request, status: int, reason: object) -> Reply:
        page = Page("error", {"title": HTTPStatus(status).phrase, "reason": str(reason)})
        return replace(self._renderer.render(request, page), status=status)
