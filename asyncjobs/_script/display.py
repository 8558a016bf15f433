"""A script's live progress, on stderr."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from functools import partial
from typing import Any

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from .._base.errors import AsyncJobsError
from .._base.snapshot import Snapshot
from .._base.text import printable
from .._client.handle import Handle
from .._queries.snapshots import overview

_MOST_JOBS = 6
_INTERVAL = 0.1

STATUS_STYLES = {
    "running": "cyan",
    "completed": "green",
    "failed": "red",
    "cancelling": "yellow",
    "cancelled": "yellow",
    "stopping": "magenta",
    "stopped": "magenta",
}


@contextlib.asynccontextmanager
async def showing(handle: Handle[Any]) -> AsyncIterator[None]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    # What jobs print goes above the display, unless stdout is being sent elsewhere.
    live = Live(console=console, auto_refresh=False, redirect_stdout=sys.stdout.isatty())

    async def draw() -> None:
        with contextlib.suppress(AsyncJobsError):
            plan, jobs = await handle._client.browse(partial(overview, handle._ref, _MOST_JOBS))
            live.update(_picture(plan, jobs, console.width), refresh=True)

    async def keep_drawing() -> None:
        while True:
            await draw()
            await asyncio.sleep(_INTERVAL)

    with live:
        drawing = asyncio.create_task(keep_drawing())
        try:
            yield
        finally:
            drawing.cancel()
            await asyncio.wait([drawing])
            await draw()


def _picture(plan: Snapshot, jobs: list[Snapshot], width: int) -> RenderableType:
    counts = f"{plan.completed:,}/{plan.total:,}"
    counts += "".join(
        f", {n:,} {what}" for what in ("failed", "cancelled") if (n := getattr(plan, what))
    )
    status = Text(f"{plan.status} ", STATUS_STYLES.get(plan.status, ""))
    table = Table.grid(padding=(0, 1))
    for most in (width // 3, None, None, width // 2):
        table.add_column(no_wrap=True, max_width=most)
    note = f"  {printable(plan.message)}" if plan.message else ""
    table.add_row(*_bar(plan, "", width, "bold"), Text.assemble(status, counts, note))
    for job in jobs:
        table.add_row(*_bar(job, "  ", width, "dim"), Text(printable(job.message or ""), "dim"))
    more = plan.running - len(jobs) if len(jobs) == _MOST_JOBS else 0
    return Group(table, Text(f"  and {more:,} more", "dim")) if more > 0 else table


def _bar(plan: Snapshot, indent: str, width: int, style: str) -> tuple[RenderableType, ...]:
    name = plan.name.rpartition(".")[2] if plan.kind == "job" else plan.name
    bar = ProgressBar(1.0, plan.progress, width=min(30, width // 4))
    return Text(indent + printable(name), style), bar, Text(f"{int(plan.progress * 100):3}%", style)
