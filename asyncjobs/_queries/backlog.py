"""Whether there is anything left for a worker to do, for those who wait until there is not."""

from collections.abc import Callable, Iterable

from .._rules import lines
from .._rules.node import ENDED
from .._stores.base import Tx
from .._stores.sql import lookup
from .stats import CLAIMED_JOBS, lines_with
from .survey import survey

CanRun = Callable[[str, str], bool]
"""Of a queue and a job's name."""


async def has_work(can_run: CanRun, waits_too: bool, tx: Tx) -> bool:
    """Whether anything that a worker could run is due or running.

    With `waits_too`, jobs count that wait for a retry, a limit or a rate.
    """
    found = await survey(tx)
    if found.has_post or (found.next_wake is not None and found.next_wake <= tx.now):
        return True

    def any_runnable(jobs: Iterable[Iterable[str]]) -> bool:
        return any(can_run(queue, name) and queue not in found.paused for queue, name in jobs)

    ready = [lines.parse_job_line(line)[1:] for line in found.heads]
    if any_runnable(job for job in ready if waits_too or job[1] not in found.snoozed):
        return True
    if not waits_too:
        return False
    claimed = await tx.rows(f"SELECT DISTINCT queue, name {CLAIMED_JOBS}")
    if any(can_run(queue, name) for queue, name in claimed):
        return True
    if any_runnable(lines.parse_job_line(line)[1:] for line in await lines_with(tx, lines.BACKOFF)):
        return True
    # A gate counts only while a permit will come free by itself, as a rate's does. Any other
    # holder is running, and was seen above, or is a plan that waits for something else.
    return found.next_permit is not None and any_runnable(
        await tx.rows(
            "SELECT DISTINCT queue, name FROM asyncjobs_nodes WHERE line IN (SELECT"
            f" '{lines.GATED}' || gate FROM asyncjobs_permits WHERE until IS NOT NULL)"
            " AND line IS NOT NULL"
        )
    )


async def first_due_of_script(tag: str, after: int, can_run: CanRun, tx: Tx) -> int | None:
    """The next dispatched plan with this tag that has work for a worker, now or after a retry."""
    paused = (await survey(tx)).paused
    while roots := await tx.rows(
        f"SELECT t.node, n.worker, n.line, n.due FROM asyncjobs_tags t"
        f" {lookup('asyncjobs_nodes', 'n', 'n.id = t.node')}"
        f" WHERE t.tag = $1 AND t.node > $2 AND n.stage < {ENDED} ORDER BY t.node LIMIT 20",
        tag,
        after,
    ):
        for after, worker, line, due in roots:
            claimed, waiting = await tx.gather(
                ("SELECT 1 FROM asyncjobs_nodes WHERE root = $1 AND worker IS NOT NULL", after),
                (
                    "SELECT line FROM asyncjobs_nodes WHERE root = $1 AND line IS NOT NULL"
                    f" AND line NOT LIKE '{lines.DELAYED}%' LIMIT 100",
                    after,
                ),
            )
            is_moving = worker or claimed or (due is not None and due <= tx.now)
            if is_moving or any(_is_due(each, can_run, paused) for (each,) in [(line,), *waiting]):
                return int(after)
    return None


def _is_due(line: str | None, can_run: CanRun, paused: set[str]) -> bool:
    if line is None or line.startswith((lines.DELAYED, lines.STOPPED)):
        return False
    prefix, queue, name = lines.parse_job_line(line)
    return prefix == lines.GATED or (can_run(queue, name) and queue not in paused)
