"""The dashboard, whichever server it is in: who may ask, and what answers."""

import asyncio
import inspect
import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, quote

from .._base.errors import InvalidArguments, InvalidState, NotFound, StoreError
from .._base.masking import masked_text
from .._runtime.runtime import Runtime
from . import _actions, _lists, _pages
from ._http import Refusal, Reply, Request, redirect
from ._rendering import Page, Renderer

Authorize = Callable[[Any], object]

_PATIENCE = 15.0  # the runtime itself would wait longer for a store that is away

_ROUTES: list[tuple[str, str, Callable[..., Awaitable[Page | Reply]]]] = [
    ("GET", "", _pages.overview),
    ("GET", "(jobs|work)", _lists.listing),
    ("GET", "(jobs|work)/ask", _lists.question),
    ("GET", "errors", _lists.errors),
    ("GET", "trends", _pages.trends),
    ("GET", "schedules", _pages.schedules),
    ("GET", "find", _lists.find),
    ("GET", "static/([^/]+)", _pages.static),
    ("POST", "(jobs|work)/act", _actions.act_on_many),
    ("GET", "work/([^/]+)", _pages.plan),
    ("POST", "work/([^/]+)/(cancel|restart|delete|run)", _actions.act_on_one),
    ("POST", "work/([^/]+)/stop", _actions.stop),
    ("POST", "work/([^/]+)/send", _actions.send),
    ("POST", "queues/(pause|resume)", _actions.steer_queue),
    ("POST", "schedules/(pause|resume|run)", _actions.steer_schedule),
]


class Site:
    def __init__(
        self,
        runtime: Runtime,
        authorize: Authorize,
        read_only: bool,
        work_command: str = "asyncjobs work APP",
    ) -> None:
        if not isinstance(runtime, Runtime):
            raise TypeError(f"the dashboard takes a Runtime, not {type(runtime).__name__}")
        if not callable(authorize):
            raise TypeError(
                "authorize must be a function that says whether a request may see and steer all "
                "work, as in authorize=lambda request: request.user.is_admin"
            )
        self._runtime, self._authorize, self._read_only = runtime, authorize, read_only
        self._renderer = Renderer(read_only, work_command)

    async def respond[Response](
        self,
        native: Any,
        path: str,
        query: Any,
        response_type: type[Response],
        convert: Callable[[Reply], Response],
        read_body: Callable[[], Awaitable[bytes]] | None = None,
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
        body = await read_body() if read_body and native.method == "POST" else b""
        form = dict(parse_qsl(body.decode(errors="replace")))
        request = Request(native.method, path[1:], query, native.headers, form)
        return convert(await self._reply(request))

    async def _reply(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(None if request.method == "POST" else _PATIENCE):
                answer = await self._route(request)
        except TimeoutError:
            return self._error(request, 503, "the store does not answer")
        except Refusal as error:
            return self._error(request, error.status, error)
        except NotFound as error:
            return self._error(request, 404, error)
        except InvalidState as error:
            return self._error(request, 409 if request.method == "POST" else 503, error)
        except StoreError as error:
            return self._error(request, 503, error)
        except (ValueError, InvalidArguments) as error:  # how the runtime refuses a name or a value
            return self._error(request, 400, error)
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
        said = {"title": HTTPStatus(status).phrase, "reason": masked_text(str(reason))}
        page = Page("error", said | {"may_pass": status == 503 and request.method != "POST"})
        return replace(self._renderer.render(request, page), status=status)
