"""Requests and replies, in terms that both servers share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_ON_EVERY_REPLY = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    # With "no-referrer", browsers would post the dashboard's own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """Below where the dashboard is mounted, without a leading slash."""
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """Looked up in lower case."""
    form: Mapping[str, str] = field(default_factory=dict)

    def url(self, path: str = "", **query: object) -> str:
        """A link to a path of the dashboard.

        It is relative, as a proxy may show the dashboard under a host and a path unknown here.
        """
        given = {name: value for name, value in query.items() if value not in (None, "")}
        top = "../" * self.path.count("/") or "./"
        return top + path + (f"?{urlencode(given)}" if given else "")

    def number(self, name: str) -> int:
        text = self.query.get(name) or "0"
        if not (text.isascii() and text.isdigit() and len(text) < 19):
            raise Refusal(400, f"{name} must be a whole number, not {text[:40]!r}")
        return int(text)

    def is_from_own_page(self) -> bool:
        """Judged by headers that a page cannot forge. A request with none of them is not."""
        if (site := self.headers.get("sec-fetch-site")) is not None:
            return site == "same-origin"
        # Browsers send that only over HTTPS and to loopback.
        source = self.headers.get("origin") or self.headers.get("referer") or ""
        source_host = source.partition("://")[2].partition("/")[0]
        hosts = self.headers.get("host", ""), self.headers.get("x-forwarded-host", "").split(",")[0]
        return bool(source_host) and source_host.lower() in map(str.lower, hosts)


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    content_type: str = "text/plain"
    own_headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def headers(self) -> dict[str, str]:
        content_type = f"{self.content_type}; charset=utf-8"
        return {**_ON_EVERY_REPLY, "Content-Type": content_type, **self.own_headers}


class Refusal(Exception):
    """Raised to answer with an error page."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def redirect(url: str) -> Reply:
    return Reply(303, own_headers={"Location": url})
