"""Servers on loopback, in this process and in others, and a browser to visit them."""

import asyncio
import contextlib
import html
import json
import os
import re
import shutil
import socket
import subprocess
import sys

import httpx
from aiohttp import web
from fastapi import FastAPI
from playwright.async_api import async_playwright, expect

from asyncjobs.web import dashboard, mount_aiohttp

from ..conftest import skip_unless_in_ci
from ..support.system import FOREGROUND, kill_all
from ..support.waiting import until
from ..support.workers import ROOT

OWN_PAGE = {"Sec-Fetch-Site": "same-origin"}

_QUIET_CHROMIUM = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync "
    # Nobody sees its frames or its toolbar, which cost as much as the pages do.
    "--disable-smooth-scrolling --disable-gpu-rasterization --disable-software-rasterizer "
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,"
    "WebUIReloadButton,SpareRendererForSitePerProcess,RenderDocument,"
    # That option replaces Playwright's own, so these are from its list.
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,"
    "HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch"
)


def http_client(base_url, **options):
    # Plain HTTP needs no certificates, which are slow to load.
    return httpx.AsyncClient(
        base_url=base_url, timeout=None, trust_env=False, verify=False, **options
    )


@contextlib.asynccontextmanager
async def serving(app):
    """The origin of an aiohttp application that runs in this process."""
    runner = web.AppRunner(app)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@contextlib.asynccontextmanager
async def visiting(runtime, server="asgi", *, path="/admin/jobs", authorize=bool, **options):
    """An HTTP client whose base is a mounted dashboard."""
    if server == "asgi":
        app = FastAPI()
        app.mount(path, dashboard(runtime, authorize=authorize, **options))
        transport = httpx.ASGITransport(app)
        async with http_client(f"http://app.test{path}", transport=transport) as client:
            yield client
    else:
        app = web.Application()
        mount_aiohttp(app, path, runtime, authorize=authorize, **options)
        async with serving(app) as origin, http_client(origin + path) as client:
            yield client


async def press(client, action):
    """Post as a button on one of the dashboard's pages does."""
    return await client.post(action, headers=OWN_PAGE, follow_redirects=True)


def text_of(response, section=None):
    """What a page, or its section with this id, reads as."""
    markup = response.text
    if section is not None:
        markup = re.search(f'<section[^>]* id="{section}".*?</section>', markup, re.S)[0]
    return " ".join(
        html.unescape(re.sub("<[^>]*>", " ", re.sub("</?span[^>]*>|<wbr>", "", markup))).split()
    )


def listed_ids(response):
    return re.findall('<tr id="row-(.*?)"', response.text)


async def whole_page(client, url):
    """The parts of a page that searches, read one after another as its script does."""
    parts = [await client.get(url)]
    while further := re.search('id="further" href="(.*?)"', parts[-1].text):
        parts.append(await client.get(parts[-1].url.join(html.unescape(further[1]))))
    return parts


async def ids_on(client, url):
    return [id for part in await whole_page(client, url) for id in listed_ids(part)]


def link_named(response, text):
    [link] = re.findall(f'<a [^>]*href="([^"]*)"[^>]*>{re.escape(text)}</a>', response.text)
    return response.url.join(html.unescape(link))


def links_of(response, attribute="href|src|action"):
    found = re.findall(f' (?:{attribute})="([^"]*)"', response.text)
    return [response.url.join(html.unescape(link)) for link in found]


async def events_of(response):
    async for line in response.aiter_lines():
        if line.startswith("data: "):
            yield json.loads(line.removeprefix("data: "))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextlib.asynccontextmanager
async def server_process(*arguments, cwd=ROOT, port=None, **environment):
    """`python ARGUMENTS PORT` and a client of it, once it answers."""
    port = port or free_port()
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments), str(port)],
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stderr=2,  # which Windows would not pass on by itself
        **FOREGROUND,
    )
    try:
        async with http_client(f"http://127.0.0.1:{port}") as client:

            async def answers():
                assert process.poll() is None, "the server ended at its start"
                with contextlib.suppress(httpx.ConnectError):
                    return await client.get("/jobs/static/icon.svg")
                await asyncio.sleep(0.05)
                return None

            await until(answers)
            yield process, client
    finally:
        kill_all(process)


@contextlib.asynccontextmanager
async def launched_chromium():
    """The async API, since the sync one leaves an event loop running in the thread of the tests."""
    if (chromium := shutil.which("chromium")) is None:
        skip_unless_in_ci("the browser tests need Chromium on PATH: apt-get install chromium")
    expect.set_options(timeout=60_000)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium, args=_QUIET_CHROMIUM.split()
        )
        try:
            yield browser
        finally:
            await browser.close()


@contextlib.asynccontextmanager
async def page_in(browser, **options):
    """It agrees to questions, and its `complaints` are errors and violations."""

    async def agree(dialog):
        page.questions.append(dialog.message)
        await dialog.accept()

    async with await browser.new_page(**options) as page:
        page.set_default_timeout(60_000)
        page.complaints, page.questions = [], []
        page.on("dialog", agree)
        page.on("pageerror", page.complaints.append)
        page.on("console", lambda said: said.type == "error" and page.complaints.append(said.text))
        yield page


@contextlib.asynccontextmanager
async def browsing(**options):
    """A page in a Chromium of its own."""
    async with launched_chromium() as browser, page_in(browser, **options) as page:
        yield page
