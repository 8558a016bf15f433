"""Real uvicorn, Hypercorn and aiohttp processes."""

import asyncio
import signal
import subprocess
import sys

import httpx
import psutil
import pytest
from fastapi import FastAPI

from asyncjobs import Runtime, batch
from asyncjobs.web import dashboard

from ..support.system import FOREGROUND, INTERRUPTED, WINDOWS, ask_to_stop
from ..support.waiting import listed, reaches, until
from .jobs import notes, parent_pid, waits_for
from .support import OWN_PAGE, events_of, http_client, server_process

UVICORN = ["-m", "uvicorn", "--factory", "tests.web.apps:asgi", "--log-level", "warning"]
COMMANDS = {"asgi": [*UVICORN, "--port"], "aiohttp": ["-m", "tests.web.apps"]}


@pytest.fixture
async def observer(tmp_path):
    async with Runtime(tmp_path / "jobs.db", work=False) as runtime:
        yield runtime


async def test_sigterm_with_a_stream_open_finishes_what_it_can_and_loses_nothing(
    server, observer, tmp_path, ledger
):
    db, soon, later = (tmp_path / name for name in ("jobs.db", "soon", "later"))
    async with server_process(*COMMANDS[server], DB=db, SHUTDOWN_TIMEOUT="0.5") as (process, http):
        quick, slow = await observer.dispatch_many(
            [waits_for(str(path), ledger.path) for path in (soon, later)]
        )
        await ledger.has("started", 2)
        async with http.stream("GET", f"/progress/{slow.id}") as response:
            events = events_of(response)
            assert (await anext(events))["status"] == "running"
            ask_to_stop(process, signal.SIGTERM)
            soon.touch()
            assert not any(event["final"] for event in await listed(events))
        assert await asyncio.to_thread(process.wait) in (
            0,
            INTERRUPTED if WINDOWS else -signal.SIGTERM,
        )

    assert (await quick.snapshot()).status == "completed"
    assert (await slow.snapshot()).status == "pending"
    assert ledger.lines("interrupted") == ["interrupted"]
    later.touch()
    async with Runtime(db):
        assert await slow == "finished"
    assert len(ledger.lines("started")) == 3


async def test_of_four_workers_another_streams_and_cancels_the_batch(client, db, tmp_path, ledger):
    command = [*UVICORN, "--workers", "4", "--timeout-worker-healthcheck", "60", "--port"]
    async with server_process(*command, DB=db, SHUTDOWN_TIMEOUT="0") as (process, http):
        members = [waits_for(str(tmp_path / "never"), ledger.path)] * 3
        plan = batch(members, concurrency=1).finally_(notes(ledger.path, "cleaned up"))
        handle = await client.dispatch(plan)
        await reaches(handle, progress=0.5 / 3)
        [runner] = [line.split()[1] for line in ledger.lines("started")]

        async def from_another(method, path):
            headers = OWN_PAGE | {"not-pid": runner, "Connection": "close"}
            while True:
                request = http.build_request(method, path, headers=headers)
                if (response := await http.send(request, stream=True)).status_code != 403:
                    return response
                await response.aclose()

        async def has_four_workers():
            return len((await client.stats()).workers) == 4

        await until(has_four_workers)
        for path in "", "jobs?state=running", f"work/{handle.id}":
            page = await from_another("GET", f"/jobs/{path}")
            assert waits_for.name in (await page.aread()).decode() and "is gone" not in page.text
        events = events_of(await from_another("GET", f"/progress/{handle.id}"))
        assert (await anext(events))["progress"] == 0.5 / 3
        assert (await from_another("POST", f"/jobs/work/{handle.id}/cancel")).status_code == 303
        seen = await listed(events)
        while not (seen and seen[-1]["final"]):
            seen = await listed(events_of(await from_another("GET", f"/progress/{handle.id}")))
        assert (seen[-1]["status"], seen[-1]["cancelled"]) == ("cancelled", 3)
        assert ledger.lines()[1:] == ["interrupted", "cleaned up"]

        if WINDOWS:
            return  # uvicorn stops its workers with Ctrl-Break, which Wine cannot send
        ask_to_stop(process, signal.SIGTERM)
        assert await asyncio.to_thread(process.wait) == 0
        assert (await client.stats()).workers == []


async def test_aiohttp_streams_and_cancels_what_another_process_runs(observer, tmp_path, ledger):
    db = tmp_path / "jobs.db"
    async with Runtime(db, shutdown_timeout=0):
        handle = await observer.dispatch(batch([waits_for(str(tmp_path / "never"), ledger.path)]))
        await reaches(handle, progress=0.5)
        async with server_process(*COMMANDS["aiohttp"], DB=db, SHUTDOWN_TIMEOUT="0") as (_, http):
            async with http.stream("GET", f"/progress/{handle.id}") as response:
                events = events_of(response)
                assert (await anext(events))["progress"] == 0.5
                await http.post(f"/jobs/work/{handle.id}/cancel", headers=OWN_PAGE)
                await listed(events)
            assert (await handle.wait()).status == "cancelled"
    assert ledger.lines()[1:] == ["interrupted"]


async def test_a_process_job_runs_under_hypercorns_daemonic_worker(observer, tmp_path):
    command = "-m", "tests.web.apps", "hypercorn"
    async with server_process(*command, DB=tmp_path / "jobs.db", SHUTDOWN_TIMEOUT="0") as (main, _):
        assert psutil.Process(await observer.run(parent_pid())).ppid() == main.pid
        ask_to_stop(main, signal.SIGTERM)
        status = await asyncio.to_thread(main.wait)
        assert status == 0 or WINDOWS  # where Hypercorn's own supervisor trips over Ctrl-C


@pytest.mark.filterwarnings("ignore:The `root_path` parameter is deprecated")
@pytest.mark.parametrize("mount", ["/jobs", "/admin/jobs", "/apis", ""])
@pytest.mark.parametrize("kept", ["", "/api"], ids=["stripped", "kept"])
async def test_pages_open_under_a_root_path(observer, mount, kept):
    app = FastAPI(root_path="/api")
    app.mount(mount, dashboard(observer, authorize=bool))
    transport = httpx.ASGITransport(app)
    async with http_client(f"http://app.test{kept}{mount}", transport=transport) as http:
        for page in "", "work", "static/dashboard.css":
            assert (await http.get(page)).status_code == 200
        assert (await http.post("queues/pause?queue=q", headers=OWN_PAGE)).status_code == 303


@pytest.mark.parametrize("leave", [signal.SIGINT, signal.SIGTERM])
async def test_the_standalone_server_checks_its_token_and_host_and_leaves_on_a_signal(leave):
    code = """
import asyncio
from asyncjobs import Runtime
from asyncjobs.web._standalone import serve

async def main():
    async with Runtime(":memory:", work=False) as runtime:
        await serve(runtime, port=0, announce=print)
    print("closed")

asyncio.run(main())
"""
    with subprocess.Popen(
        [sys.executable, "-uc", code], stdout=subprocess.PIPE, text=True, **FOREGROUND
    ) as process:
        try:
            url = httpx.URL((await asyncio.to_thread(process.stdout.readline)).strip())
            assert url.host == "127.0.0.1"
            async with http_client(url.copy_with(query=None)) as http:
                for path in "", "?token=", "?token=wrong", "?token=é", "static/dashboard.css":
                    assert (await http.get(path)).status_code == 403
                assert (await http.get(url)).status_code == 200
                assert (await http.get("work")).status_code == 200  # by the cookie
                for host, status in (
                    ("other.test", 403),
                    ("localhost.test", 403),
                    ("localhost:1", 200),
                ):
                    assert (await http.get(url, headers={"Host": host})).status_code == status
                ask_to_stop(process, leave)
                assert await asyncio.to_thread(process.wait) == 0
            assert process.stdout.read() == "closed\n"
        finally:
            process.kill()
