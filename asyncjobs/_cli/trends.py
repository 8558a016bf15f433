"""`trends`."""

from .._admin import trends as aggregates
from .._admin.formats import duration
from .database import with_client
from .output import draw, print_json, say, table


def trends(db: str | None, period: str, by: str, limit: int, as_json: bool) -> None:
    found = with_client(db, lambda runtime: aggregates.trends(runtime, period, by, 0, limit))
    if as_json:
        print_json(found)
    elif not found:
        say(f"No attempt has ended in the last {period}.")
    else:
        times = [(t.median_wait, t.p95_wait, t.median_duration, t.p95_duration) for t in found]
        rows = [
            (t.name, t.completed, t.failed, *map(duration, each))
            for t, each in zip(found, times, strict=True)
        ]
        headings = ["COMPLETED", "FAILED", "MEDIAN WAIT", "95% WAIT", "MEDIAN RUN", "95% RUN"]
        draw(table([f"{by.upper()}*", *headings], rows))
