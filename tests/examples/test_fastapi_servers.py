import contextlib
import sqlite3

import pytest
from playwright.async_api import expect

from ..support.workers import ROOT
from ..web.support import browsing, press, server_process


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def test_a_server_is_created_watched_and_destroyed_in_the_browser(tmp_path):
    command = ["-m", "uvicorn", "app:app", "--app-dir", ROOT / "examples/fastapi_servers", "--port"]
    async with server_process(*command, cwd=tmp_path) as (_, http), browsing() as page:
        home = str(http.base_url.join("/"))
        await page.goto(home)
        await page.get_by_label("Name").fill(" ")
        await page.get_by_role("button", name="Create").click()
        await expect(page.get_by_role("alert")).to_have_text("A server needs a name.")
        await page.get_by_label("Name").fill("web-1")
        await page.get_by_role("button", name="Create").click()
        again = await http.post("/servers", data={"name": "web-1"})
        assert again.headers["location"] == "/servers/1"
        await expect(page.get_by_role("heading")).to_have_text("web-1")
        await expect(page.get_by_role("listitem")).to_have_count(5)
        await page.wait_for_function("document.querySelector('progress').value > 0")
        seen = await page.locator("progress").evaluate("bar => bar.value")
        await page.wait_for_function(f"document.querySelector('progress').value > {seen}")
        assert "server:1" in (await http.get("/jobs/work?status=running")).text

        await press(http, "/jobs/work/provision:1/cancel")
        await expect(page.locator("#status")).to_have_text("cancelled")
        await expect(page.locator("li.running")).to_have_count(0)
        await press(http, "/jobs/work/provision:1/delete")
        await expect(page.locator("#status")).to_have_text("unfinished")

        await press(http, "/jobs/queues/pause?queue=default")
        await page.get_by_role("button", name="Destroy").click()
        await expect(page.locator("#status")).to_have_text("being destroyed")
        assert page.questions == ["Destroy this server?"]
        await press(http, "/jobs/queues/resume?queue=default")
        await expect(page.get_by_role("heading")).to_have_text("Not here")
        await page.get_by_role("link", name="Servers").click()
        await expect(page.get_by_text("There are no servers.")).to_be_visible()
        for path in "/servers/1", "/servers/1/progress":
            assert (await http.get(path)).status_code == 404

        await http.post("/servers", data={"name": "web-2"})  # and destroyed while it is set up
        await http.post("/servers/2/destroy")
        await page.goto(f"{home}servers/2")
        await expect(page.get_by_role("heading")).to_have_text("Not here")

        await page.get_by_role("link", name="Dashboard").click()
        await expect(page.locator("#longest")).to_contain_text("No job is running.")
        await page.get_by_role("link", name="Plans", exact=True).click()
        await expect(page.locator("#rows .name")).to_have_text(["provisioning.destroy_server"] * 2)

    with contextlib.closing(sqlite3.connect(tmp_path / "servers.db")) as db:
        assert db.execute("SELECT id FROM servers UNION ALL SELECT id FROM tasks").fetchall() == []
