import contextlib

import pytest
from playwright.async_api import expect

from asyncjobs import Runtime

from ..support.ledger import Ledger
from ..support.waiting import ended, reaches
from ..support.workers import ROOT
from ..web.support import browsing, server_process

COMMAND = ["-m", "uvicorn", "app:app", "--app-dir", ROOT / "examples/order_approval", "--port"]


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def partners(tmp_path):
    return Ledger(tmp_path / "partners.log")


def actions(partners):
    return [line.split()[0] for line in partners.lines()]


async def test_an_order_is_taken_back_three_ways_and_then_shipped(tmp_path, partners):
    async with server_process(*COMMAND, cwd=tmp_path) as (_, http), browsing() as page:

        async def press(button, until):
            await page.get_by_role("button", name=button).click()
            await expect(page.get_by_role("status")).to_contain_text(until)

        await http.post("/strike")
        await page.goto(str(http.base_url.join("/")))
        await page.get_by_label("Item").fill("<b>tea")
        await press("Order", "running")
        await press("Refuse", "failed: the order was refused")
        await press("Restart", "running")
        await expect(page.get_by_role("button", name="Approve")).to_be_visible()
        await press("Cancel", "cancelled")
        await press("Restart", "running")
        await press("Approve", "failed: the courier is on strike")
        await http.post("/strike")
        await press("Restart", "running")
        await press("Approve", "completed")
        await expect(page.get_by_role("listitem")).to_have_count(15)
        await expect(page.get_by_role("listitem").last).to_have_text("Shipped 1 of <b>tea")
        assert page.complaints == []
    assert " ".join(actions(partners)) == (
        "reserve release reserve release reserve charge refund release reserve charge ship"
    )
    assert len(set(partners.lines("charge"))) == 2


async def test_killing_the_server_at_each_step_repeats_none(tmp_path, partners):
    @contextlib.asynccontextmanager
    async def until_killed():
        async with server_process(*COMMAND, cwd=tmp_path) as (_, http):
            yield http

    async with Runtime(tmp_path / "orders.db", work=False) as observer:
        async with until_killed() as http:
            placed = await http.post("/orders", data={"item": "tea", "quantity": "2"})
            page = placed.headers["location"]
            order = await observer.get(page.rpartition("/")[2])
            await reaches(order, step="approval")
        async with until_killed() as http:
            await http.post(f"{page}/approve")
            await reaches(order, step="orders.charge")
        async with until_killed():
            await reaches(order, step="orders.ship")
        async with until_killed():
            assert (await ended(order)).status == "completed"
    # A step that was killed may have reached its partner, and then comes with the same key.
    assert [line.split()[0] for line in dict.fromkeys(partners.lines())] == [
        "reserve",
        "charge",
        "ship",
    ]
    assert actions(partners).count("reserve") == 1
