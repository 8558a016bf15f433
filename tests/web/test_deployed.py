"""The dashboard where things go wrong around it: the store, a worker, the server behind nginx."""

import asyncio
import contextlib
import re
import shutil
import signal
import subprocess

import httpx
import pytest
from playwright.async_api import expect

from asyncjobs import Runtime, batch
from asyncjobs.web import _site

from ..conftest import skip_unless_in_ci
from ..stores.proxy import Proxy
from ..support.system import FOREGROUND, WINDOWS, kill_all
from ..support.waiting import reaches, until
from ..support.workers import ROOT, kill
from .jobs import broken, echo, hangs, waits_for
from .support import browsing, free_port, http_client, press, server_process, text_of, visiting
from .test_servers import COMMANDS

NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .;
    scgi_temp_path .;
    server {
        listen 127.0.0.1:%d;
        location = /bar { default_type text/html; return 200 "<progress></progress>"; }
        %s
    }
}
"""


def from_the_manual(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


@contextlib.asynccontextmanager
async def nginx(folder, upstream_port):
    if (program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")) is None:
        skip_unless_in_ci("this test needs nginx: apt-get install nginx")
    port, location = free_port(), from_the_manual("dashboard.md", "nginx")
    (folder / "nginx.conf").write_text(NGINX % (port, location.replace("8000", str(upstream_port))))
    command = [program, "-p", folder, "-c", "nginx.conf", "-e", "error.log"]
    process = subprocess.Popen(command, **FOREGROUND)
    try:
        async with http_client(f"http://127.0.0.1:{port}") as client:

            async def answers():
                assert process.poll() is None, (folder / "error.log").read_text()
                with contextlib.suppress(httpx.ConnectError):
                    return await client.get("/bar")

            await until(answers)
            yield client
    finally:
        kill_all(process)


@pytest.mark.skipif(WINDOWS, reason="nginx is set up for POSIX here")
async def test_behind_nginx_a_bar_and_a_page_outlast_a_restart(tmp_path, ledger):
    db, port, go = tmp_path / "jobs.db", free_port(), tmp_path / "go"

    def application():
        return server_process(*COMMANDS["asgi"], port=port, DB=db, SHUTDOWN_TIMEOUT="0")

    async with Runtime(db, work=False) as client, nginx(tmp_path, port) as http, browsing() as bar:
        handle = await client.dispatch(batch([waits_for(str(go), ledger.path)]))
        page = await bar.context.browser.new_page()
        async with application() as (server, _):
            await bar.goto(str(http.base_url.join("/bar")))
            await bar.add_script_tag(content=from_the_manual("servers.md", "js"))
            await bar.evaluate(f"follow('/ops/progress/{handle.id}')")
            await expect(bar.locator("progress")).to_have_js_property("value", 0.5)
            await page.goto(str(http.base_url.join(f"/ops/jobs/work/{handle.id}")))
            old_browser = {"Origin": str(http.base_url).rstrip("/")}
            paused = await http.post("/ops/jobs/queues/pause?queue=q", headers=old_browser)
            assert paused.status_code == 303
            async with bar.expect_response(lambda response: response.status == 502):
                server.send_signal(signal.SIGTERM)
                await asyncio.to_thread(server.wait)
        await expect(page.locator("#live")).to_contain_text("Offline")

        go.touch()
        async with application():
            await expect(bar.locator("progress")).to_have_js_property("value", 1)
            await expect(page.locator("#result")).to_contain_text("finished")
            await expect(page.locator("#live")).to_contain_text("Live")


async def test_every_page_says_that_postgres_is_away_and_comes_back(postgres, server, monkeypatch):
    async with Proxy(postgres) as proxy, Runtime(proxy.url) as runtime:
        handle = await runtime.dispatch(batch([echo(), broken()]))
        await handle.wait()
        pages = "", "jobs?search=a", "work", "errors", "trends", "schedules", f"work/{handle.id}"

        async def statuses():
            return {page.status_code for page in await asyncio.gather(*map(site.get, pages))}

        async with visiting(runtime, server) as site:
            assert await statuses() == {200}
            with monkeypatch.context() as impatient:
                impatient.setattr(_site, "_PATIENCE", 0.2)
                proxy.flowing.clear()
                assert await statuses() == {503}
                proxy.refuses = True
                proxy.cut(), proxy.flowing.set()
                assert await statuses() == {503}
                page = await site.get("")
                assert "does not answer" in text_of(page) and "data-live" in page.text
            restart = asyncio.ensure_future(press(site, f"work/{handle.id}/restart"))
            proxy.refuses = False
            assert "Restarted." in text_of(await restart)
            assert await statuses() == {200}


async def test_the_jobs_of_a_dead_worker_do_not_look_alive(tmp_path, workers):
    db = str(tmp_path / "jobs.db")
    async with Runtime(db, work=False) as client, visiting(client) as site:
        handle = await client.dispatch(hangs())
        worker = await workers.start(db, module="tests.web.jobs")
        await reaches(handle, running=1)
        assert f":{worker.pid}" in text_of(await site.get(f"work/{handle.id}"), "history")
        kill(worker)
        page = await site.get("")
        assert "1 job held by a worker that is gone" in text_of(page)
        assert "stalled" in text_of(page, "longest")
        for path in "jobs", f"work/{handle.id}":
            assert "its own is gone" in text_of(await site.get(path))
