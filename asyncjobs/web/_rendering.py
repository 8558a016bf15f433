"""Turning pages into HTML in which users' text stays text."""

import functools
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .._admin import formats
from .._base.text import printable
from ._assets import assets
from ._extra import needing_the_extra
from ._http import Reply, Request

with needing_the_extra():
    import jinja2

# A URL chooses among these, so that no link can put its own words on a page.
_NOTICES = {
    "cancel": "Cancelled. Running jobs are interrupted, and then the clean-up runs.",
    "stop": "Stopped. Running jobs finish, and nothing starts until a restart.",
    "restart": "Restarted.",
    "restart-all": "Restarted {count:,} failed {plans}.",
    "delete": "Deleted.",
    "nothing": "Too late: its outcome was set already.",
    "pause": "Paused. Running jobs finish, and no others start.",
    "resume": "Resumed.",
}


class Page(NamedTuple):
    template: str
    values: Mapping[str, Any]


class Renderer:
    def __init__(self, read_only: bool) -> None:
        # Read and compiled now, so that no request has the event loop wait for that.
        self._templates, self._assets = _templates(), assets()
        self._read_only = read_only

    def render(self, request: Request, page: Page) -> Reply:
        common = {
            "url": request.url,
            "asset": lambda name: request.url(f"static/{name}", v=self._assets[name].version),
            "now": datetime.now(UTC),
            "read_only": self._read_only,
            "notice": None if page.template == "error" else _notice(request),
        }
        html = self._templates[f"{page.template}.html"].render(common | dict(page.values))
        return Reply(200, html.encode(), "text/html")


def _notice(request: Request) -> str:
    text = request.query.get("count", "")
    count = int(text) if text.isdecimal() and len(text) < 16 else 0
    notice = _NOTICES.get(request.query.get("did", ""), "")
    return notice.format(count=count, plans="plan" if count == 1 else "plans")


@functools.cache
def _templates() -> dict[str, jinja2.Template]:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_spelt_out,
        undefined=jinja2.StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("arguments", "call", "duration", "number", "percent", "relative", "shortened"):
        environment.filters[name] = getattr(formats, name)
    return {name: environment.get_template(name) for name in environment.list_templates()}


def _spelt_out(value: object) -> object:
    """Escaping leaves characters that reorder the text around them, or cannot be encoded."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return printable(value, multiline=True)
    return value
