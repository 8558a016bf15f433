"""Restarting, deleting and cancelling many plans, and freeing the jobs of dead workers."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from functools import partial
from typing import TYPE_CHECKING

from .._base.text import label
from .._operations import selection, workers
from .._operations.selection import FAILED, FailedPlan, Selection, Tally
from .._operations.timers import go_on_with_postponed
from .._rules.attempts import Report
from .._stores.base import Tx
from .._stores.presence import BEAT

if TYPE_CHECKING:
    from .._runtime.runtime import Runtime

_PAGE = 100


async def restart_failed(
    runtime: Runtime,
    *,
    job: str | None = None,
    name: str | None = None,
    queue: str | None = None,
    tag: str | None = None,
) -> int:
    """Restart the failed plans that match, each once. `job` names a job that failed in them."""
    texts = {"job": job, "name": name, "queue": queue, "tag": tag}
    job, name, queue, tag = (None if t is None else label(t, what) for what, t in texts.items())
    wanted = Selection(FAILED, job, name, queue, tag)
    return await restart(runtime, wanted._replace(last_id=(await count(runtime, wanted)).last_id))


async def count(runtime: Runtime, wanted: Selection) -> Tally:
    return await runtime._access.client.browse(partial(selection.count, wanted))


async def newest_failures(runtime: Runtime, wanted: Selection, most: int) -> list[FailedPlan]:
    return await runtime._access.client.browse(partial(selection.newest_failures, wanted, most))


async def failed_job_names(runtime: Runtime) -> set[str]:
    return await runtime._access.client.browse(selection.failed_job_names)


async def pending_job_names(runtime: Runtime) -> set[str]:
    return await runtime._access.client.browse(selection.pending_job_names)


def names_meant_by(given: str, names: Collection[str]) -> list[str]:
    """The full name, or else each that ends in it: `send` and `mail.send` mean `a.mail.send`."""
    return [given] if given in names else sorted(n for n in names if n.endswith(f".{given}"))


async def restart(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, selection.restart)


async def delete(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, selection.delete)


async def cancel(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, selection.cancel)


async def finish_sweeps(runtime: Runtime) -> None:
    """See a large cancel, restart or delete through, which would otherwise wait for a worker."""
    while await runtime._access.client.write(go_on_with_postponed):
        pass


async def stalled_jobs(runtime: Runtime) -> list[tuple[str, Report]]:
    """The names and claims of the jobs that dead workers hold.

    The evidence is what a worker's own rescue asks for, so this may take a few seconds.
    """
    client = runtime._access.client
    absent, held = await client.read(partial(workers.stalled, client.store, None))
    missed_since = looked_at = time.monotonic()
    while held and looked_at - missed_since < max(absent.values()):
        await asyncio.sleep(BEAT / 2)
        looked_at = time.monotonic()
        absent, held = await client.read(partial(workers.stalled, client.store, absent))
    return held


async def free_stalled(runtime: Runtime, job: str | None = None) -> int:
    """Put back the jobs of dead workers, or those of them that have one name."""
    reports = [report for name, report in await stalled_jobs(runtime) if job in (None, name)]
    freed = 0
    for start in range(0, len(reports), _PAGE):
        some = reports[start : start + _PAGE]
        roots = {report.root for report in some}
        freed += await runtime._access.client.write(partial(workers.rescue, some), roots)
    return freed


async def _change_all(
    runtime: Runtime, wanted: Selection, change: Callable[[Sequence[int], str, Tx], Awaitable[int]]
) -> int:
    """Oldest first, and never going back, so that a plan that fails again is not met twice."""
    client, changed = runtime._access.client, 0
    for status in wanted.statuses:
        after = 0
        while ids := await client.read(partial(selection.page, wanted, status, after, _PAGE)):
            changed += await client.write(partial(change, ids, status), ids)
            after = ids[-1]
    return changed
