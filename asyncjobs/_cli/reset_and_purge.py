"""`reset` and `purge`: count, ask, and then change what was counted."""

import sys

from .._admin import bulk
from .._admin.formats import counted, duration
from .._base.text import printable
from .._base.time import micros
from .._queries.selection import UNDER_WAY, WITH_FAILURES, Selection, Tally
from .._rules.node import WITH_ALLOWED_FAILURES
from .._runtime.runtime import Runtime
from .database import with_client
from .embedding import as_invoked
from .errors import CommandError
from .job_names import for_job, full_name, none_for_job
from .output import NO_WORKER, say


def reset(db: str | None, job: str | None, yes: bool) -> None:
    async def survey(runtime: Runtime) -> tuple[Selection, Tally, int, set[str]]:
        stalled = [name for name, _ in await bulk.stalled_jobs(runtime)]
        names = set() if job is None else {*await bulk.failed_job_names(runtime), *stalled}
        wanted = Selection(WITH_FAILURES, full_name(job, names))
        tally = await bulk.count(runtime, wanted)
        return wanted, tally, sum(wanted.job in (None, name) for name in stalled), names

    wanted, tally, stalled, names = with_client(db, survey)
    if not (tally.total or stalled):
        say(f"Nothing to reset: no work has failed or stalled{none_for_job(wanted.job, names)}")
        return
    intents = [f"restart {_failed_plans(tally)}"] if tally.total else []
    intents += [f"free {counted(stalled, 'stalled job')}"] if stalled else []
    _confirm(f"{' and '.join(intents).capitalize()}{for_job(wanted.job)}?", yes)

    async def act(runtime: Runtime) -> None:
        restarted = await bulk.restart(runtime, wanted._replace(last_id=tally.last_id))
        if tally.total:
            say(f"Restarted {counted(restarted, 'plan')}.", "green")
        if restarted < tally.total:
            say(
                f"Left {tally.total - restarted:,} that changed meanwhile, or that completed with "
                "no failure in the result: `restart ID` takes the id of a failed member too."
            )
        if stalled:  # looked for anew: a worker may have come back while the question was open
            freed = await bulk.free_stalled(runtime, wanted.job)
            say(f"Freed {counted(freed, 'stalled job')}.", "green")
        await bulk.finish_postponed(runtime)
        if sys.stdout.isatty() and not (await runtime.stats()).workers:
            say(as_invoked(NO_WORKER), "yellow")

    with_client(db, act)


def purge(
    db: str | None, job: str | None, older_than: float | None, pending: bool, yes: bool
) -> None:
    async def survey(runtime: Runtime) -> tuple[Selection, Tally, set[str]]:
        find_names = bulk.pending_job_names if pending else bulk.failed_job_names
        names = set() if job is None else await find_names(runtime)
        wanted = Selection(
            UNDER_WAY if pending else WITH_FAILURES,
            full_name(job, names),
            is_waiting=pending,
            age=None if older_than is None else micros(older_than),
        )
        return wanted, await bulk.count(runtime, wanted), names

    wanted, tally, names = with_client(db, survey)
    age = f" older than {duration(older_than)}" if older_than else ""
    if not tally.total:
        kind = "waiting" if pending else "failed"
        say(f"Nothing to purge: there is no {kind} work{age}{none_for_job(wanted.job, names)}")
        return
    what = f"Cancel {_waiting_plans(tally)}" if pending else f"Delete {_failed_plans(tally)}"
    _confirm(f"{what}{age}{for_job(wanted.job)}?", yes)

    async def act(runtime: Runtime) -> None:
        change = bulk.cancel if pending else bulk.delete
        count = await change(runtime, wanted._replace(last_id=tally.last_id))
        await bulk.finish_postponed(runtime)
        say(f"{'Cancelled' if pending else 'Deleted'} {counted(count, 'plan')}.", "green")

    with_client(db, act)


def _failed_plans(tally: Tally) -> str:
    if allowed := tally.by_status[WITH_ALLOWED_FAILURES]:
        return f"{counted(tally.total, 'plan')} ({allowed:,} completed with allowed failures)"
    return counted(tally.total, "failed plan")


def _waiting_plans(tally: Tally) -> str:
    started = tally.by_status["running"]
    return counted(tally.total, "waiting plan") + f" ({started:,} partly run)" * bool(started)


def _confirm(question: str, yes: bool) -> None:
    if yes:
        return
    print(printable(f"{question} [y/N] "), end="", flush=True)
    answer = "" if sys.stdin is None else sys.stdin.readline()
    if not (answer and sys.stdin.isatty()):
        print()
    if not answer:
        raise CommandError("there was no answer, and nothing was changed: add --yes to go ahead")
    if answer.strip().lower() not in ("y", "yes"):
        raise CommandError("nothing was changed")
