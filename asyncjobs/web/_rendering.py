"""Turning pages into HTML in which users' text stays text."""

import functools
import inspect
from collections.abc import Collection, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .._admin import formats
from .._base.text import printable
from .._values.digest import hashed
from ._assets import assets
from ._extra import needing_the_extra
from ._http import Reply, Request

with needing_the_extra():
    import jinja2

ROWS_A_PAGE = 50

# A URL chooses among these, so that no link can put its own words on a page.
_NOTICES = {
    "cancel": "Cancelled{what}. Running jobs are interrupted, and then the clean-up runs.",
    "stop": "Stopped. Running jobs finish, and nothing starts until a restart.",
    "restart": "Restarted{what}.",
    "delete": "Deleted{what}.",
    "run": "Brought{what} forward, to run now.",
    "send": "Sent.",
    "dispatch": "Dispatched a run of the schedule.",
    "nothing": "Nothing more was done: it had been done already, or had changed since.",
    "pause": "Paused. Running jobs finish, and no others start.",
    "resume": "Resumed.",
}


class Page(NamedTuple):
    template: str
    values: Mapping[str, Any]
    undone: Collection[str] = ()
    """The notices that the state it shows would belie."""


class Renderer:
    def __init__(self, read_only: bool, work_command: str) -> None:
        # Read and compiled now, so that no request has the event loop wait for that.
        self._templates, self._assets = _templates(), assets()
        self._read_only, self._work_command = read_only, work_command

    def render(self, request: Request, page: Page) -> Reply:
        common = {
            "url": request.url,
            "asset": lambda name: request.url(f"static/{name}", v=self._assets[name].version),
            "now": datetime.now(UTC),
            "read_only": self._read_only,
            "work_command": self._work_command,
            "notice": None if page.template == "error" else _notice(request, page),
        }
        html = self._templates[f"{page.template}.html"].render(common | dict(page.values))
        return Reply(200, html.encode(), "text/html")


def _notice(request: Request, page: Page) -> str:
    def number(name: str) -> int:
        text = request.query.get(name, "")
        return int(text) if text.isdecimal() and len(text) < 16 else 0

    did, done, asked = request.query.get("did", ""), number("done"), number("of")
    what = formats.counted(done, "job" if request.path == "jobs" else "plan") if asked else ""
    rest = f" The other {asked - done:,} had changed meanwhile." if 0 < done < asked else ""
    notice = "" if did in page.undone else _NOTICES.get(did, "")
    return notice and notice.format(what=what and f" {what}") + rest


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
    for name, function in inspect.getmembers(formats, inspect.isfunction):
        if function.__module__ == formats.__name__:
            environment.filters[name] = function
    environment.filters["slug"] = lambda text: hashed(str(text))[:12]
    return {name: environment.get_template(name) for name in environment.list_templates()}


def _spelt_out(value: object) -> object:
    """Escaping leaves characters that reorder the text around them, or cannot be encoded."""
    if isinstance(value, str) and not hasattr(value, "__html__"):
        return printable(value, multiline=True)
    return value
