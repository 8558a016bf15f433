"""The dashboard's pages and the listing commands, in a full store."""

import asyncio
import statistics
import subprocess
import sys
import time

import httpx

from asyncjobs import batch
from asyncjobs.web import dashboard

from . import jobs
from .harness import in_background, seconds, serve


def command_time(*arguments):
    """The median of five runs of Python with these arguments, in milliseconds."""
    times = []
    for _ in range(5):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


async def with_a_running_batch(client, db, size):
    rows = []
    plan = batch(jobs.sleep(3600) for _ in range(size)).options(queue="slow")
    with in_background(serve, db, {"queues": ["slow"]}):
        handle = await client.dispatch(plan)
        while (await client.stats()).queues["slow"].ready < size - 100:  # until all are released
            await asyncio.sleep(2)

        app = httpx.ASGITransport(dashboard(client, authorize=lambda request: True))
        async with httpx.AsyncClient(transport=app, base_url="http://localhost") as browser:

            async def load(path):
                (await browser.get(path)).raise_for_status()

            pages = {
                "overview": "/",
                "list": "/work",
                "list by a rare name": "/work?name=batch",
                "list of failures": "/work?status=failed",
                "running batch": f"/work/{handle.id}",
            }
            for label, path in pages.items():
                times = [await seconds(load(path)) for _ in range(5)]
                rows.append((f"Page: {label}, ms", 1000 * statistics.median(times)))

        for words in (["status"], ["list"], ["failed"], ["show", handle.id]):
            took = command_time("-m", "asyncjobs", *words, "--db", db)
            rows.append((f"`asyncjobs {words[0]}`, start-up included, ms", took))
        await handle.delete(force=True)
    async with asyncio.timeout(600):  # the delete goes on in the background
        while (own := client._access.client)._has_postponed or own.writer.has_unwritten:
            await asyncio.sleep(0.5)
    return rows
