"""The dashboard in Chromium."""

import pytest
from aiohttp import web
from playwright.async_api import expect

from asyncjobs import batch, chain, end, flow, job, step
from asyncjobs.web import mount_aiohttp

from ..support.waiting import listed, reaches
from .jobs import broken, echo, exits_with, hangs, waits_for
from .support import browsing, http_client, serving

MARKUP = "\"'><img id=injected src=x></title></pre>{{7*7}}'); DROP TABLE asyncjobs_nodes;--"
CLIPPED_CARDS = """
[...document.querySelectorAll(".card")]
  .filter((c) => c.scrollWidth > c.clientWidth).map((c) => c.id)
"""


@job(name=f"{MARKUP}.{MARKUP}")
async def marked_up(**arguments: str) -> None:
    raise ValueError(f"{MARKUP} \x1b[31m \u202e \ud800")


@pytest.fixture
async def base(local_runtime):
    app = web.Application()
    mount_aiohttp(app, "/jobs", local_runtime, authorize=bool)
    async with serving(app) as origin:
        yield f"{origin}/jobs/"


async def test_a_plan_stays_live_and_is_steered_by_keyboard_behind_a_proxy(
    local_runtime, base, tmp_path, ledger
):
    async def forward(request):
        headers = {name: value for name, value in request.headers.items() if name != "Host"}
        path = request.raw_path.removeprefix("/ops/queue/")
        reply = await upstream.request(request.method, path, headers=headers)
        return web.Response(body=reply.content, status=reply.status_code, headers=reply.headers)

    proxy = web.Application()
    proxy.router.add_route("*", "/ops/queue/{rest:.*}", forward)
    plan = chain(waits_for(str(tmp_path / "go"), ledger.path), hangs("second step"), name="import")
    handle = await local_runtime.dispatch(plan, key="mine")

    async with http_client(base) as upstream, serving(proxy) as origin, browsing() as page:
        await page.goto(f"{origin}/ops/queue/")
        await expect(page.locator("#live")).to_have_text("Live")
        await page.keyboard.press("/")
        await page.keyboard.type("mine\n")
        bar = page.locator("#summary").get_by_role("progressbar")
        await expect(bar).to_have_attribute("aria-valuenow", "25")

        cancel = page.get_by_role("button", name="Cancel")
        await cancel.focus()
        (tmp_path / "go").touch()
        await expect(bar).to_have_attribute("aria-valuenow", "62")
        await expect(page.locator("#members")).to_contain_text("second step")
        await expect(cancel).to_be_focused()

        await page.keyboard.press("Enter")
        await expect(page.locator(".heading .badge")).to_have_text("cancelled")
        assert (await handle.snapshot()).status == "cancelled"
        await page.get_by_role("button", name="Delete").press("Enter")
        await expect(page.get_by_role("status")).to_have_text("Deleted.")
        await expect(page).to_have_url(f"{origin}/ops/queue/work")
        assert [question.split()[0] for question in page.questions] == ["Cancel", "Delete"]

        await page.get_by_label("Name").fill("half typed")
        await local_runtime.dispatch(echo("newcomer"))
        await expect(page.locator("#plans")).to_contain_text("newcomer")
        await expect(page.get_by_label("Name")).to_have_value("half typed")
        assert page.complaints == []


async def test_markup_stays_text_and_every_page_fits_a_phone_in_the_dark(local_runtime, base):
    local_runtime.schedule("@yearly", echo(), name=MARKUP)
    failing = marked_up(**{MARKUP: MARKUP}).options(
        queue=MARKUP, tags=[MARKUP], retries=1, backoff=0
    )
    steps = flow(step(MARKUP, exits_with(MARKUP), next=end(MARKUP)), name=MARKUP)
    members = [failing, steps, hangs(MARKUP).options(queue=MARKUP), broken("x" * 500)]
    plan = batch(members, allow_failures=True, name=MARKUP).options(tags=[MARKUP])
    handle = await local_runtime.dispatch(plan, key=MARKUP)
    await reaches(handle, progress=3.25 / 4)
    ids = [each.id for each in [handle, *await listed(handle.members())][:4]]

    async with browsing(viewport={"width": 360, "height": 700}, color_scheme="dark") as page:
        paths = [
            "",
            "work",
            f"work?name={MARKUP}",
            *(f"work/{id}" for id in ids),
            f"find?q=_{MARKUP}",
        ]
        for path in paths:
            await page.goto(base + path.replace(";", "%3B"))
            assert "<img id=injected src=x>" in await page.locator("main").inner_text(), path
            assert await page.locator("#injected").count() == 0, path
            assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
            assert await page.evaluate(CLIPPED_CARDS) == [], path
        assert [complaint for complaint in page.complaints if "404" not in complaint] == []

        await page.goto(f"{base}work/{ids[1]}")
        await expect(page.locator("#error summary")).to_contain_text(r"\x1b[31m \u202e \ud800")
        background = "getComputedStyle(document.body).backgroundColor"
        dark = await page.evaluate(background)
        await page.emulate_media(color_scheme="light")
        assert await page.evaluate(background) != dark


async def test_a_form_on_another_site_is_refused(local_runtime, base):
    handle = await local_runtime.dispatch(echo().options(delay=3600))

    async def form(request):
        html = (
            f'<form method="post" action="{base}work/{handle.id}/cancel"><button>Go</button></form>'
        )
        return web.Response(text=html, content_type="text/html")

    other = web.Application()
    other.router.add_get("/", form)
    async with serving(other) as origin, browsing() as page:
        for site in origin, origin.replace("127.0.0.1", "localhost"):
            await page.goto(site)
            await page.get_by_role("button").click()
            await expect(page.locator("main")).to_contain_text(
                "only from the dashboard's own pages"
            )
    assert (await handle.snapshot()).status == "pending"
