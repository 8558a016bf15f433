"""The dashboard in Chromium."""

import asyncio
import re

import pytest
from aiohttp import web
from playwright.async_api import expect

from asyncjobs import batch, chain, end, flow, job, step
from asyncjobs._admin.trends import trends
from asyncjobs._client import lookup
from asyncjobs.web import _actions, _lists, mount_aiohttp

from ..support.waiting import listed, reaches, until
from .jobs import asks, broken, echo, exits_with, hangs, waits_for
from .support import http_client, launched_chromium, page_in, serving

MARKUP = "\"'><img id=injected src=x></title></pre>{{7*7}}'); DROP TABLE asyncjobs_nodes;--"
CLIPPED_CARDS = """
[...document.querySelectorAll(".card")]
  .filter((c) => c.scrollWidth > c.clientWidth).map((c) => c.id)
"""


@job(name=f"{MARKUP}.{MARKUP}")
async def marked_up(**arguments: str) -> None:
    raise ValueError(f"{MARKUP} \x1b[31m \u202e \ud800")


@pytest.fixture(scope="module")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
async def browser():
    async with launched_chromium() as browser:
        yield browser


@pytest.fixture
async def base(local_runtime):
    app = web.Application()
    mount_aiohttp(app, "/jobs", local_runtime, authorize=bool)
    async with serving(app) as origin:
        yield f"{origin}/jobs/"


async def test_a_plan_stays_live_and_is_steered_by_keyboard_behind_a_proxy(
    browser, local_runtime, base, tmp_path, ledger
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

    async with http_client(base) as upstream, serving(proxy) as origin, page_in(browser) as page:
        await page.goto(f"{origin}/ops/queue/")
        await expect(page.locator("#live")).to_contain_text("Live")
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
        await expect(page.locator("#entries")).to_contain_text("newcomer")
        await expect(page.get_by_label("Name")).to_have_value("half typed")
        assert page.complaints == []


async def test_markup_stays_text_and_every_page_fits_a_phone_in_the_dark(
    browser, local_runtime, base
):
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

    await until(lambda: trends(local_runtime, "hour", "job", 2, 1))

    async with page_in(
        browser, viewport={"width": 360, "height": 700}, color_scheme="dark"
    ) as page:
        paths = [
            "",
            "work",
            f"work?name={MARKUP}",
            *(f"work/{id}" for id in ids),
            f"work/_{MARKUP.replace('/', '')}",
            "jobs",
            f"jobs?search={MARKUP}",
            f"jobs/ask?action=cancel&tag={MARKUP}",
            "errors",
            "trends",
            "trends?by=queue",
            "schedules",
        ]
        for path in paths:
            await page.goto(base + path.replace(";", "%3B"))
            assert "<img id=injected src=x>" in await page.locator("main").inner_text(), path
            assert await page.locator("#injected").count() == 0, path
            assert await page.evaluate("document.documentElement.scrollWidth") == 360, path
            assert await page.evaluate(CLIPPED_CARDS) == [], path
        assert [complaint for complaint in page.complaints if "404" not in complaint] == []

        await page.goto(base)
        await expect(page.locator("#queues [data-label=Blocked]").first).to_be_visible()
        await page.mouse.wheel(0, 5000)
        await expect(page.locator("#live")).to_be_in_viewport()

        await page.goto(f"{base}work/{ids[1]}")
        await expect(page.locator("#error summary")).to_contain_text(r"\x1b[31m \u202e \ud800")
        background = "getComputedStyle(document.body).backgroundColor"
        dark = await page.evaluate(background)
        await page.emulate_media(color_scheme="light")
        assert await page.evaluate(background) != dark


async def test_a_form_on_another_site_is_refused(browser, local_runtime, base):
    handle = await local_runtime.dispatch(echo().options(delay=3600))

    async def form(request):
        html = (
            f'<form method="post" action="{base}work/{handle.id}/cancel"><button>Go</button></form>'
        )
        return web.Response(text=html, content_type="text/html")

    other = web.Application()
    other.router.add_get("/", form)
    async with serving(other) as origin, page_in(browser) as page:
        for site in origin, origin.replace("127.0.0.1", "localhost"):
            await page.goto(site)
            await page.get_by_role("button").click()
            await expect(page.locator("main")).to_contain_text(
                "only from the dashboard's own pages"
            )
    assert (await handle.snapshot()).status == "pending"


async def test_nothing_in_use_moves_and_the_page_tells_its_age(browser, local_runtime):
    answering = asyncio.Event()
    answering.set()
    app = web.Application()
    mount_aiohttp(app, "/", local_runtime, authorize=lambda _: answering.wait())
    await local_runtime.dispatch(echo("first").options(queue="mail", delay=600))
    async with (
        serving(app) as origin,
        page_in(browser, viewport={"width": 880, "height": 900}) as page,
    ):
        live = page.locator("#live")
        await page.goto(origin)
        await page.get_by_role("button", name="Pause mail").hover()
        await local_runtime.dispatch(echo().options(queue="above", delay=600))
        await expect(live).to_contain_text("Held")
        await expect(page.locator("#tiles")).to_contain_text("Pending jobs 2")
        await page.mouse.down(), await page.mouse.up()
        await expect(page.get_by_role("status")).to_contain_text("Paused")
        queues = (await local_runtime.stats()).queues
        assert [name for name, queue in queues.items() if queue.paused] == ["mail"]
        await local_runtime.resume("mail")
        await expect(page.get_by_role("status")).to_have_count(0, timeout=7000)

        await page.mouse.move(0, 0)
        await page.goto(f"{origin}/jobs")
        first = page.get_by_role("row").filter(has_text="first").get_by_role("checkbox")
        await first.focus()
        place = await first.bounding_box()
        await local_runtime.dispatch(echo("newcomer"))
        await expect(live).to_contain_text("Held")
        assert await first.bounding_box() == place
        await first.blur()
        await expect(page.locator("#rows")).to_contain_text("newcomer")

        await page.locator("#rows .call").first.select_text()
        await expect(live).to_contain_text("Held")
        await page.evaluate("getSelection().removeAllRanges()")
        await expect(live).to_contain_text("Live")
        answering.clear()
        await expect(live).to_have_text(re.compile("Offline · [3-9]s old"))
        answering.set()
        await live.click()
        await page.get_by_role("link", name="Plans").click()
        await expect(live).to_contain_text("Paused")
        assert page.complaints == []


@pytest.mark.parametrize("width", [1280, 360])
async def test_jobs_are_searched_chosen_and_changed_by_keyboard(
    browser, local_runtime, base, monkeypatch, width
):
    async def go_to(name, role="button"):
        named = page.get_by_role(role, name=name, exact=True).first
        await named.wait_for()
        control = await named.element_handle()  # a search by role for each key would be slow
        for _ in range(80):
            if await control.evaluate("control => control === document.activeElement"):
                return
            await page.keyboard.press("Tab")
        pytest.fail(f"Tab does not reach {name}")

    # So that searching, counting and acting each take several requests.
    for module, name, value in (
        (_lists, "_SECONDS", 0),
        (_actions, "_SECONDS", 0),
        (lookup, "_FIRST_WIDTH", 40),
        (lookup, "_WIDEST", 40),
    ):
        monkeypatch.setattr(module, name, value)
    later = [echo("Ada" if n % 45 == 0 else n).options(delay=600) for n in range(100)]
    handles = await local_runtime.dispatch_many(later)
    asking = await local_runtime.dispatch(asks(), key="asking")

    async with page_in(browser, viewport={"width": width, "height": 800}) as page:
        await page.goto(base)
        await page.keyboard.press("/")
        await page.keyboard.type("ada \n")
        await expect(page.locator("#rows > tr")).to_have_count(3)
        await expect(page.locator("#further")).to_have_count(0)
        await page.get_by_label("Name").fill("nothing")
        await page.keyboard.press("Enter")
        await expect(page.get_by_text("No job matches")).to_be_visible()
        await page.go_back()
        await expect(page.get_by_label("Name")).to_have_value("")
        await expect(page.locator("#rows > tr")).to_have_count(3)

        await go_to(f"Select {echo.name} {handles[45].id}", "checkbox")
        await page.keyboard.press("Space")
        for _ in range(10):
            await page.keyboard.press("Shift+Tab")
            if await page.evaluate("document.activeElement.value === 'run'"):
                break
        await page.keyboard.press("Enter")
        await go_to("Run 1 job now")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("status")).to_contain_text("Brought 1 job forward")
        assert await handles[45] == "Ada"

        await page.goto(f"{base}jobs?name=echo")
        await go_to("Cancel…")
        await page.keyboard.press("Enter")
        await go_to("Cancel 99 jobs")
        await page.keyboard.press("Enter")
        await expect(page.get_by_role("status")).to_contain_text("Cancelled 99 jobs.")

        await until(lambda: listed(local_runtime.find_jobs("waiting")))
        await page.goto(f"{base}work/asking")
        await go_to("Value", "textbox")
        await page.keyboard.type('{"ok": true}\n')
        await expect(page.get_by_role("status")).to_have_text("Sent.")
        assert await asking is True

        posts = []
        page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
        await page.goto(f"{base}work/{handles[0].id}")
        await page.get_by_role("button", name="Restart").dblclick(delay=100)
        await expect(page.get_by_role("status")).to_have_text("Restarted.")
        assert len(posts) == 1 and page.complaints == []
