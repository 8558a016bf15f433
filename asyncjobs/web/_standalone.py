"""The dashboard as a server of its own, for the `dashboard` command."""

import contextlib
import re
import secrets
import socket
from collections.abc import Callable, Iterator

from .._base.signals import handling
from .._base.system import STOP_SIGNALS
from .._runtime.runtime import Runtime
from ._asgi import AsgiDashboard, to_response
from ._extra import needing_the_extra
from ._http import Reply

with needing_the_extra():
    import uvicorn
    from starlette.requests import Request
    from starlette.responses import Response

_ADDRESS = "127.0.0.1"
# Any other name may be a site that has pointed its DNS here. The port is free, for SSH tunnels.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)


async def serve(runtime: Runtime, *, port: int, announce: Callable[[str], object]) -> None:
    """Serve on loopback until SIGINT or SIGTERM. Port 0 is any that is free.

    `announce` gets the URL that lets a browser in. A port that is taken raises `OSError`.
    """
    with socket.create_server((_ADDRESS, port)) as listener:
        port = listener.getsockname()[1]
        app = _BehindToken(runtime, port)
        server = _Server(
            uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                proxy_headers=False,
                log_config=None,
                access_log=False,  # it would hold the token
                timeout_graceful_shutdown=5,
            )
        )
        with handling(STOP_SIGNALS, server.handle_exit):
            announce(f"http://{_ADDRESS}:{port}/?token={app.token}")
            await server.serve([listener])


class _BehindToken(AsgiDashboard):
    """The token comes once in the URL, and from then on in a cookie."""

    def __init__(self, runtime: Runtime, port: int) -> None:
        super().__init__(runtime, self._authorize, read_only=False)
        self.token = secrets.token_urlsafe(32)
        self._cookie = f"asyncjobs_{port}"  # browsers share cookies between ports

    async def respond(self, request: Request) -> Response:
        response = await super().respond(request)
        if self._is_token(request.query_params.get("token")):
            response.set_cookie(self._cookie, self.token, httponly=True, samesite="strict")
        return response

    def _authorize(self, request: Request) -> Response | bool:
        given = request.query_params.get("token"), request.cookies.get(self._cookie)
        if not _OWN_HOST.fullmatch(request.headers.get("host", "")):
            return to_response(Reply(403, b"This dashboard answers only as localhost.\n"))
        if not any(map(self._is_token, given)):
            return to_response(
                Reply(403, b"Open the address that `asyncjobs dashboard` printed.\n")
            )
        return True

    def _is_token(self, text: str | None) -> bool:
        return text is not None and text.isascii() and secrets.compare_digest(text, self.token)


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        # uvicorn would raise the signal again when done, before the runtime has closed.
        yield
