import subprocess
import sys

import pytest
from aiohttp import web
from fastapi import HTTPException
from fastapi.responses import RedirectResponse

from asyncjobs import Runtime
from asyncjobs.web import dashboard, mount_aiohttp

from .jobs import broken, echo
from .support import OWN_PAGE, links_of, text_of, visiting


def changes(handle):
    actions = "cancel", "stop", "restart", "delete", "run"
    steering = [f"work/{handle.id}/{action}" for action in actions]
    return [
        *steering,
        "jobs/act?action=cancel&of=9",
        "work/act?action=cancel&of=9",
        "schedules/run?name=any",
        "queues/pause?queue=default",
        "queues/resume?queue=default",
    ]


@pytest.fixture
async def waiting(local_runtime):
    return await local_runtime.dispatch(echo().options(delay=3600))


async def assert_untouched(runtime, handle):
    assert (await handle.snapshot()).status == "pending"
    assert not (await runtime.stats()).queues["default"].paused


async def test_every_route_asks_authorize(local_runtime, server, waiting):
    async def authorize(request):
        return request.headers.get("x-role") == "admin"

    pages = ["", "work", f"work/{waiting.id}", f"find?q={waiting.id}", "static/dashboard.js"]
    pages += ["jobs", "jobs/ask?action=cancel", "errors", "trends", "schedules"]
    async with visiting(local_runtime, server, authorize=authorize) as site:
        for path in [*pages, "no/such/page"]:
            assert (await site.get(path)).status_code == 403
        for path in changes(waiting):
            assert (await site.post(path, headers=OWN_PAGE)).status_code == 403
        for path in pages:
            page = await site.get(path, headers={"x-role": "admin"}, follow_redirects=True)
            assert page.status_code == 200
    await assert_untouched(local_runtime, waiting)


async def test_authorize_can_ask_for_a_login_and_its_faults_admit_nobody(local_runtime, server):
    def authorize(request):
        how = request.headers["x-how"]
        if how == "raise":
            raise HTTPException(401) if server == "asgi" else web.HTTPUnauthorized()
        if how == "respond":
            return RedirectResponse("/login") if server == "asgi" else web.Response(status=307)
        return None

    async with visiting(local_runtime, server, authorize=authorize) as site:
        for how, status in ("raise", 401), ("respond", 307), ("forget to return", 403):
            assert (await site.get("", headers={"x-how": how})).status_code == status


async def test_only_its_own_pages_can_change_anything(local_runtime, server, waiting):
    async with visiting(local_runtime, server) as site:
        host = site.base_url.netloc.decode()
        for path in changes(waiting):
            assert (await site.get(path, headers=OWN_PAGE)).status_code == 405
            for headers in (
                {},
                {"Origin": "https://other.test"},
                {"Origin": "null"},
                {"Origin": f"http://{host}.other.test"},
                {"Referer": f"https://other.test/{host}"},
                {"Sec-Fetch-Site": "cross-site"},
                {"Sec-Fetch-Site": "same-site", "Origin": f"https://{host}"},
            ):
                assert (await site.post(path, headers=headers)).status_code == 403
        await assert_untouched(local_runtime, waiting)

        for headers in (
            OWN_PAGE,
            {"Origin": f"http://{host}"},
            {"Referer": f"http://{host}/admin/jobs/"},
            {"Origin": "http://public.test", "X-Forwarded-Host": "public.test"},
        ):
            assert (await site.post("queues/pause?queue=q", headers=headers)).status_code == 303


async def test_read_only_shows_no_button_and_takes_no_change(local_runtime, server, waiting):
    await (await local_runtime.dispatch(broken())).wait()
    async with visiting(local_runtime, server, read_only=True) as site:
        for path in "", "work?status=failed", "jobs", "errors", f"work/{waiting.id}":
            page = await site.get(path)
            assert "read-only" in text_of(page) and 'method="post"' not in page.text
        for path in changes(waiting):
            assert (await site.post(path, headers=OWN_PAGE)).status_code == 403
    await assert_untouched(local_runtime, waiting)


@pytest.mark.parametrize("path", ["/", "/work", "/v1.0/static"])
async def test_its_links_stay_below_any_mount(local_runtime, server, waiting, path):
    async with visiting(local_runtime, server, path=path) as site:
        base = str(site.base_url)
        assert (await site.get(base.rstrip("/"), follow_redirects=True)).status_code == 200
        for page in "", "work", f"work/{waiting.id}":
            response = await site.get(page)
            policy = response.headers["content-security-policy"]
            assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
            assert "unsafe" not in policy
            assert all(str(link).startswith(base) for link in links_of(response))
            for link in links_of(response, "href|src"):
                assert (await site.get(link)).status_code == 200


async def test_bad_requests_get_a_page_that_says_why(local_runtime, server, waiting):
    async with visiting(local_runtime, server) as site:
        for method, path, status, reason in (
            ("GET", "nowhere", 404, "no such page"),
            ("GET", "static/..%2F_site.py", 404, "no such"),
            ("GET", "work/nonsense", 404, "is not an id"),
            ("GET", "find?q=%00", 400, "without NUL"),
            ("GET", "jobs?state=retry", 400, "did you mean 'retrying'"),
            ("GET", "jobs?since=yesterday", 400, "or a time such as"),
            ("GET", "jobs?since=0001-01-01", 200, "echo"),
            ("GET", "jobs?plan=gone", 404, "no stored work"),
            ("GET", "jobs/ask?action=drop", 400, "must be one of"),
            ("GET", "trends?period=year", 400, "no period"),
            ("GET", "work?status=faild", 400, "did you mean 'failed'"),
            ("GET", "work?before=x", 400, "whole number"),
            ("GET", "work?tag=%00", 400, "without NUL"),
            ("GET", f"work/{waiting.id}?from=-1", 400, "whole number"),
            ("POST", "queues/pause", 400, "queue"),
            ("POST", "work/act?action=restart&name=%00", 400, "without NUL"),
            ("POST", "schedules/pause?name=none", 404, "no schedule"),
        ):
            response = await site.request(method, path, headers=OWN_PAGE)
            assert response.status_code == status and reason in text_of(response), path


async def test_a_runtime_that_was_not_started_is_explained(server):
    async with visiting(Runtime(":memory:"), server) as site:
        response = await site.get("")
    assert response.status_code == 503 and "lifespan=runtime.lifespan" in text_of(response)


def test_it_cannot_be_set_up_open_by_mistake():
    runtime = Runtime(":memory:")
    with pytest.raises(TypeError, match="authorize"):
        dashboard(runtime)
    with pytest.raises(TypeError, match="authorize must be a function"):
        dashboard(runtime, authorize=None)
    with pytest.raises(TypeError, match="authorize must be a function"):
        mount_aiohttp(web.Application(), "/jobs", runtime, authorize=True)
    with pytest.raises(ValueError, match="start with a slash"):
        mount_aiohttp(web.Application(), "jobs", runtime, authorize=bool)


def test_without_the_extra_streams_work_and_the_dashboard_names_the_remedy():
    code = """
import asyncio, sys
sys.modules.update(jinja2=None, starlette=None, uvicorn=None, aiohttp=None)
from asyncjobs import Runtime, batch
from asyncjobs.web import dashboard, progress_events

async def main():
    async with Runtime(":memory:") as runtime:
        print([event async for event in progress_events(await runtime.dispatch(batch([])))])
    dashboard(runtime, authorize=bool)

asyncio.run(main())
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert '"status": "completed"' in done.stdout
    assert "with its `web` extra" in done.stderr.splitlines()[-1]
