"""Crawl one site: each page once, politely, as a single batch that grows.

    python examples/crawl.py                          # a small site of its own, full of cycles
    python examples/crawl.py https://example.org/     # yours

After Ctrl-C or a crash, the same command goes on where it was. How far it has come is kept in
crawl.db: delete that to crawl again. It prints a line for each page, with its status and title.
"""

import argparse
import asyncio
import contextlib
import functools
import http.client
import logging
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, urljoin, urlsplit
from urllib.robotparser import RobotFileParser

import asyncjobs
from asyncjobs import JobFailed, Limit, Plan, Rate, Snooze, StoreError, batch, current, job

AGENT, LARGEST_PAGE = "asyncjobs-example-crawler", 2_000_000


@dataclass
class Page:
    url: str
    status: int
    title: str


def visit_once(url: str, per_second: int) -> Plan[Page]:
    """A batch holds one member for each key, so a link that it has seen adds nothing."""
    pace = Rate(per_second, per=1, name=origin(url))
    return visit(url, per_second).options(key=url, rate=pace)


@job(limit=Limit(2), retries=2, timeout=60)
async def visit(url: str, per_second: int) -> Page:
    response, text = await asyncio.to_thread(fetch, url)
    if response.status in (429, 503) and current().attempt < 10:
        wait = response.getheader("Retry-After", "")
        raise Snooze(int(wait) if wait.isdecimal() else 10, shared=True)  # every page waits
    if response.status >= 500:
        raise ConnectionError(f"{url} answered {response.status}")

    html = Html()
    if response.status == 200 and response.headers.get_content_type() == "text/html":
        html.feed(text)
    links = [*html.links, response.getheader("Location", "")]  # a redirect is one more link
    robots = await asyncio.to_thread(robots_of, origin(url))
    wanted = [each for each in on_site(url, links) if robots.can_fetch(AGENT, each)]

    crawl = current().batch
    assert crawl is not None
    # Stored together with this job's result, so a crash neither loses nor repeats them.
    await crawl.add([visit_once(each, per_second) for each in wanted])
    return Page(url, response.status, " ".join(html.title.split()))


def fetch(url: str) -> tuple[http.client.HTTPResponse, str]:
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    try:
        with contextlib.closing(kind(parts.netloc, timeout=20)) as connection:
            connection.request("GET", url.removeprefix(origin(url)), headers={"User-Agent": AGENT})
            response = connection.getresponse()
            body = response.read(LARGEST_PAGE)
    except (OSError, http.client.HTTPException) as error:
        raise ConnectionError(f"{url}: {error}") from error
    try:
        return response, body.decode(response.headers.get_content_charset("utf-8"), "replace")
    except LookupError:
        return response, body.decode(errors="replace")


@functools.cache
def robots_of(site: str) -> RobotFileParser:
    response, text = fetch(f"{site}/robots.txt")
    if response.status == 429 or response.status >= 500:
        raise ConnectionError(f"{site}/robots.txt answered {response.status}")
    robots = RobotFileParser()
    robots.parse(text.splitlines() if response.status == 200 else [])
    return robots


def origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}"


def normal_form(url: str) -> str:
    parts = urlsplit(url)
    rest = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    return origin(url) + quote(rest, safe="%/?:@!$&'()*+,;=")


def on_site(page: str, links: list[str]) -> Iterator[str]:
    for link in links:
        with contextlib.suppress(ValueError):  # it is no URL
            url = normal_form(urljoin(page, link.strip()))
            if origin(url) == origin(page):
                yield url


class Html(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title = ""
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a" and (link := dict(attrs).get("href")):
            self.links.append(link)

    def handle_data(self, data: str) -> None:
        if self.lasttag == "title" and not self.title:
            self.title = "".join(each if each.isprintable() else " " for each in data)


class DemoSite(ThreadingHTTPServer):
    """Pages that link in circles, a redirect, a dead link, a private part, and one 429."""

    def __init__(self, port: int, pages: int) -> None:
        super().__init__(("127.0.0.1", port), DemoHandler)
        self.url, self.pages = f"http://127.0.0.1:{self.server_port}/", pages
        self.requests: list[tuple[float, str, int]] = []
        self._has_refused = False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, path: str) -> tuple[int, dict[str, str], str]:
        number = path.removeprefix("/page/")
        if path == "/robots.txt":
            return 200, {}, "User-agent: *\nDisallow: /private"
        if path == "/":
            return 302, {"Location": "/page/0"}, ""
        if not number.isdecimal():
            return 404, {}, ""
        if int(number) == self.pages - 1 and not self._has_refused:
            self._has_refused = True
            return 429, {"Retry-After": "1"}, ""
        others = [f"{(2 * int(number) + step) % self.pages}#top" for step in (0, 1, 2)]
        links = [*others, "/", "/gone", "/private/diary", "mailto:nobody@example.org"]
        body = "".join(f'<a href="{link}">more</a>' for link in links)
        return 200, {"Content-Type": "text/html"}, f"<title>Page {number}</title>{body}"


class DemoHandler(BaseHTTPRequestHandler):
    server: DemoSite

    def do_GET(self) -> None:
        status, headers, body = self.server.answer(self.path)
        self.server.requests.append((time.monotonic(), self.path, status))
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object) -> None:
        pass


def crawl(url: str, per_second: int, db: str) -> None:
    if not robots_of(origin(url)).can_fetch(AGENT, url):
        sys.exit(f"robots.txt does not allow {url}")
    plan = batch([visit_once(url, per_second)], name="crawl", allow_failures=True, max_failures=50)
    results = asyncjobs.run(plan, db=db, key=url)
    for each in results:
        if isinstance(each, Page):
            print(each.status, each.url, each.title)
        else:
            print("failed:", each.message)
    print(f"{len(results):,} pages", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("url", nargs="?")
    parser.add_argument("--per-second", type=int, default=10, help="default: %(default)s")
    parser.add_argument("--db", default="crawl.db", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8642, help="of its own site")
    options = parser.parse_args()
    if options.url and not options.url.startswith(("http://", "https://")):
        parser.error("the URL must start with http:// or https://")
    if options.per_second < 1:
        parser.error("--per-second must be at least 1")
    logging.getLogger("asyncjobs").addHandler(logging.NullHandler())  # failures are printed
    try:
        url = options.url or DemoSite(options.port, pages=200).url
        crawl(normal_form(url), options.per_second, options.db)
    except asyncjobs.KeyConflict:
        sys.exit(f"this crawl began with another --per-second: give that, or delete {options.db}")
    except (JobFailed, OSError, StoreError, ValueError) as error:
        sys.exit(f"The crawl has stopped: {error}")
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on.", file=sys.stderr)
        sys.exit(130)


if __name__ == "__main__":
    main()
