"""What the aggregates of past attempts say."""

from dataclasses import replace
from functools import partial

from .._base.stats import QueueStats, Stats, Trend
from .._base.text import nearest
from .._queries import trends as query
from .._runtime.runtime import Runtime
from .internals import client_of

PERIODS = tuple(query.PERIODS)


async def trends(runtime: Runtime, period: str, by: str, start: int, most: int) -> list[Trend]:
    """For each job name or queue, the busiest first."""
    if period not in PERIODS:
        raise ValueError(f"there is no period {period!r}; {nearest(period, PERIODS)}")
    if by not in ("job", "queue"):
        raise ValueError(f"trends are by job or by queue, not by {by!r}")
    look = partial(query.trends, period, "job" if by == "job" else "queue", start, most)
    return await client_of(runtime).browse(look)


async def stats_with_idle_queues(runtime: Runtime) -> Stats:
    """So that a queue can be paused, and keeps its row, while it is empty."""
    stats = await runtime.stats()
    names = await client_of(runtime).browse(partial(query.recent, "queue"))
    idle = {name: QueueStats() for name in names}
    return replace(stats, queues=dict(sorted((idle | stats.queues).items())))


async def has_run(runtime: Runtime, typed: str) -> bool:
    """Whether a job whose name ends in this, in any case, has run in the last week."""
    names = await client_of(runtime).browse(partial(query.recent, "job"))
    return any(f".{name}".lower().endswith(f".{typed}".lower()) for name in names)
