"""Restarting, deleting and cancelling many plans, and freeing the jobs of dead workers."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from .._client.lookup import Scan
from .._operations import selection as changes
from .._operations import workers
from .._operations.timers import go_on_with_postponed
from .._queries import selection
from .._queries.selection import FailedPlan, Selection, Tally
from .._rules.attempts import Report
from .._runtime.runtime import Runtime
from .._stores.base import Tx
from .._stores.presence import BEAT
from .internals import client_of

_PAGE = 100


async def count(runtime: Runtime, wanted: Selection) -> Tally:
    return await client_of(runtime).browse(partial(selection.count, wanted))


async def newest_failures(runtime: Runtime, wanted: Selection, most: int) -> list[FailedPlan]:
    scan, found = Scan(client_of(runtime), wanted), list[FailedPlan]()
    while scan.before and len(found) < most:
        look = partial(selection.with_failed_jobs, wanted.job)
        found += await scan.step(look, min(most - len(found), _PAGE))
    return found


async def failed_job_names(runtime: Runtime) -> set[str]:
    return await client_of(runtime).browse(selection.failed_job_names)


async def pending_job_names(runtime: Runtime) -> set[str]:
    return await client_of(runtime).browse(selection.pending_job_names)


async def restart(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, changes.restart)


async def delete(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, changes.delete)


async def cancel(runtime: Runtime, wanted: Selection) -> int:
    return await _change_all(runtime, wanted, changes.cancel)


async def finish_postponed(runtime: Runtime) -> None:
    """See a large cancel, restart or delete through, which would otherwise wait for a worker."""
    while await client_of(runtime).write(go_on_with_postponed):
        pass


async def stalled_jobs(runtime: Runtime) -> list[tuple[str, Report]]:
    """The names and claims of the jobs that dead workers hold.

    The evidence is what a worker's own rescue asks for, so this may take a few seconds.
    """
    client = client_of(runtime)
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
        freed += await client_of(runtime).write(partial(workers.rescue, some), roots)
    return freed


async def _change_all(
    runtime: Runtime, wanted: Selection, change: Callable[[Sequence[int], str, Tx], Awaitable[int]]
) -> int:
    """Oldest first, and never going back, so that a plan that fails again is not met twice."""
    client, changed = client_of(runtime), 0
    for status in wanted.statuses:
        after = 0
        while ids := await client.read(partial(selection.oldest, wanted, status, after, _PAGE)):
            changed += await client.write(partial(change, ids, status), ids)
            after = ids[-1]
    return changed
