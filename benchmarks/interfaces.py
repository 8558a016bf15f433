"""The dashboard's pages and the listing commands, in a full store."""

import asyncio
import statistics
import subprocess
import sys
import time

import httpx

from asyncjobs.web import dashboard

from .harness import median_ms, size
from .tables import Row

_PAGES = {
    "overview": "/",
    "jobs": "/jobs",
    "ready jobs": "/jobs?state=ready",
    "completed jobs": "/jobs?state=completed",
    "failed jobs": "/jobs?state=failed",
    "a search that finds nothing, first part": "/jobs?search=nowhere",
    "failures by error": "/errors",
    "a week's trends": "/trends?period=week",
    "the question before cancelling all": "/jobs/ask?action=cancel",
    "dispatched plans": "/work",
    "those of a rare name": "/work?name=chain",
    "those that failed": "/work?status=failed",
}


def command_time(*arguments):
    """The median of three runs of Python with these arguments, in milliseconds."""
    times = []
    for _ in range(size(3, quick=1)):
        began = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        times.append(1000 * (time.perf_counter() - began))
    return statistics.median(times)


def start_up(db):
    took = command_time("-m", "asyncjobs", "list", "--db", db)
    return Row("Of each command's time, start-up (`list` on an empty store)", took, " ms")


async def pages_and_commands(client, db, batch_id):
    found = [Row("`stats()`", await median_ms(lambda _: client.stats(), 5), " ms")]
    app = httpx.ASGITransport(dashboard(client, authorize=lambda request: True))
    async with httpx.AsyncClient(transport=app, base_url="http://localhost") as browser:

        async def load_time(path):
            async def load(_):
                (await browser.get(path)).raise_for_status()

            return await median_ms(load, 5)

        for label, path in (_PAGES | {"a large batch": f"/work/{batch_id}"}).items():
            found.append(Row(f"Dashboard: {label}", await load_time(path), " ms", "100 ms"))
    for words in (["status"], ["list"], ["jobs"], ["failed"], ["show", batch_id]):
        took = await asyncio.to_thread(command_time, "-m", "asyncjobs", *words, "--db", db)
        found.append(Row(f"`asyncjobs {words[0]}`", took, " ms"))
    return found
