"""For servers: the dashboard, and event streams for the application's own pages.

Only the dashboard needs the `web` extra, so it is imported when it is asked for.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._streams import output_events, progress_events

if TYPE_CHECKING:
    from aiohttp.web import Application
    from starlette.types import ASGIApp

    from .._runtime.runtime import Runtime

__all__ = ["dashboard", "mount_aiohttp", "output_events", "progress_events"]


def dashboard(
    runtime: Runtime, *, authorize: Callable[[Any], object], read_only: bool = False
) -> ASGIApp:
    """The dashboard, as an ASGI app to mount at any path.

    `authorize`, sync or async, gets each Starlette request, and admits it by returning a true
    value. To ask for a login, it can return a response or raise `HTTPException`.
    """
    from ._asgi import AsgiDashboard

    return AsgiDashboard(runtime, authorize, read_only)


def mount_aiohttp(
    app: Application,
    path: str,
    runtime: Runtime,
    *,
    authorize: Callable[[Any], object],
    read_only: bool = False,
) -> None:
    """Serve the dashboard at `path` of an aiohttp application. `authorize` gets its requests."""
    from ._aiohttp import mount

    mount(app, path, runtime, authorize, read_only)
