"""A script's live progress, on stderr or in a notebook's cell."""

import asyncio
import contextlib
import io
import sys
from collections.abc import AsyncIterator, Callable, Iterator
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
from .notebook import shows_html

Picture = Callable[[int], RenderableType]
"""From the width that there is."""

_MOST_JOBS = 6
_INTERVAL = 0.1
_HTML = '<pre style="white-space: pre; overflow-x: auto">{code}</pre>'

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
    async def draw() -> None:
        with contextlib.suppress(AsyncJobsError):
            plan, jobs = await handle._client.browse(partial(overview, handle._ref, _MOST_JOBS))
            show(partial(_picture, plan, jobs))

    async def keep_drawing() -> None:
        while True:
            await draw()
            await asyncio.sleep(_INTERVAL)

    with (_in_cell if shows_html() else _on_terminal)() as show:
        drawing = asyncio.create_task(keep_drawing())
        try:
            yield
        finally:
            drawing.cancel()
            await asyncio.wait([drawing])
            await draw()


@contextlib.contextmanager
def _on_terminal() -> Iterator[Callable[[Picture], None]]:
    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    # What jobs print goes above the display, unless stdout is being sent elsewhere.
    with Live(console=console, auto_refresh=False, redirect_stdout=sys.stdout.isatty()) as live:
        yield lambda picture: live.update(picture(console.width), refresh=True)


@contextlib.contextmanager
def _in_cell() -> Iterator[Callable[[Picture], None]]:
    """One output that is updated. Rich's own way needs ipywidgets."""
    from IPython.display import display

    console = Console(
        file=io.StringIO(), record=True, width=100, force_jupyter=False, color_system="truecolor"
    )
    output, shown = display({"text/plain": ""}, raw=True, display_id=True), ""

    def show(picture: Picture) -> None:
        nonlocal shown
        console.file = io.StringIO()
        console.print(picture(console.width))
        text = console.export_text(clear=False)
        html = console.export_html(inline_styles=True, code_format=_HTML)
        if html != shown:
            output.update({"text/plain": text, "text/html": (shown := html)}, raw=True)

    yield show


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
