"""`list`, `jobs` and `failed`."""

import sys
from collections.abc import AsyncIterator, Callable, Sequence

from rich.text import Text

from .._admin import bulk
from .._admin.error_groups import ErrorGroups
from .._admin.filters import Filters, job_selection, plan_selection
from .._admin.formats import call, last_event, relative, shortened, waiting
from .._admin.internals import client_of
from .._admin.search import TimedSearch
from .._base.snapshot import Snapshot
from .._base.time import to_datetime
from .._client.lookup import Search
from .._queries.entries import Entry
from .._queries.selection import WITH_FAILURES, FailedPlan, Selection
from .._runtime.runtime import Runtime
from .database import db_option, with_client
from .embedding import as_invoked
from .job_names import full_name, none_for_job
from .output import (
    draw,
    masked_dict,
    mention_more,
    print_json,
    print_json_array,
    say,
    status_text,
    table,
    text,
)

_LONGEST_CELL = 120


def list_plans(db: str | None, filters: Filters, limit: int, as_json: bool) -> None:
    def row(entry: Entry) -> Sequence[object]:
        plan = entry.snapshot
        done, created = f"{plan.completed:,}/{plan.total:,}", relative(plan.created_at)
        return plan.id, status_text(plan.status), _title(plan), plan.queue, done, created

    async def report(runtime: Runtime) -> None:
        found = _entries(runtime, plan_selection(filters), limit + (not as_json))
        if as_json:
            await print_json_array(masked_dict(entry.snapshot) async for entry in found)
        else:
            nothing = "No work matches." if any(filters.values()) else "There is no work."
            headings = ["ID", "STATUS", "PLAN*", "QUEUE*", "DONE", "CREATED"]
            await _draw(found, headings, row, limit, nothing)

    with_client(db, report)


def list_jobs(db: str | None, filters: Filters, limit: int, as_json: bool) -> None:
    def row(entry: Entry) -> Sequence[object]:
        job, note = entry.snapshot, text("")
        if entry.wait is not None:
            note = text(f"waits for {waiting(entry.wait)}", "yellow" * entry.wait.needs_help)
        elif job.error is not None:
            note = text(shortened(job.error, _LONGEST_CELL), "red")
        when = relative(last_event(job))
        return job.id, status_text(entry.state), _title(job), job.queue, when, note

    async def report(runtime: Runtime) -> None:
        wanted = await job_selection(runtime, filters, None)
        found = _entries(runtime, wanted, limit + (not as_json))
        if as_json:
            await print_json_array(
                masked_dict(job) | {"state": state, "waits_for": wait, "plan": plan}
                async for job, state, wait, plan in found
            )
        else:
            headings = ["ID", "STATE", "JOB*", "QUEUE*", "WHEN", "NOTE*"]
            await _draw(found, headings, row, limit, "No job matches.")

    with_client(db, report)


def list_errors(db: str | None, filters: Filters, limit: int, as_json: bool) -> None:
    async def read(runtime: Runtime) -> ErrorGroups:
        wanted = await job_selection(runtime, {**filters, "state": "failed"}, None)
        await (groups := ErrorGroups()).add(TimedSearch(runtime, wanted), sys.maxsize)
        return groups

    found = with_client(db, read).largest_first()
    rows = [(g.count, g.name, g.pattern, to_datetime(g.latest)) for g in found[:limit]]
    if as_json:
        print_json([dict(zip(("count", "name", "error", "latest"), r, strict=True)) for r in rows])
    elif not rows:
        say("No failed job matches.")
    else:
        draw(table(["JOBS", "JOB*", "ERROR*", "LATEST"], [(*r[:3], relative(r[3])) for r in rows]))
        mention_more(len(found), limit, "most frequent")


def list_failures(db: str | None, job: str | None, limit: int, as_json: bool) -> None:
    async def report(runtime: Runtime) -> None:
        names = set() if job is None else await bulk.failed_job_names(runtime)
        wanted = Selection(WITH_FAILURES, full_name(job, names))
        found = await bulk.newest_failures(runtime, wanted, limit + 1)
        if as_json:
            print_json(
                [masked_dict(p) | {"failed_job": j and masked_dict(j)} for p, j in found[:limit]]
            )
        elif not found:
            say(f"No work has failed{none_for_job(wanted.job, names)}")
        else:
            draw(table(["ID", "JOB*", "ERROR*", "FAILED"], map(_failure_row, found[:limit])))
            mention_more(len(found), limit)
            if sys.stdout.isatty():
                show = f"asyncjobs show {found[0].plan.id}{db_option(runtime)}"
                say(as_invoked(f"For a traceback: {show}"), "dim")

    with_client(db, report)


async def _entries(runtime: Runtime, wanted: Search, most: int) -> AsyncIterator[Entry]:
    """Only one's large arguments are in memory at a time."""
    async for entry in TimedSearch(runtime, wanted).entries(most):
        yield entry._replace(snapshot=await client_of(runtime).with_large_args(entry.snapshot))


async def _draw(
    found: AsyncIterator[Entry],
    headings: Sequence[str],
    row: Callable[[Entry], Sequence[object]],
    limit: int,
    nothing: str,
) -> None:
    if rows := [row(entry) async for entry in found]:
        draw(table(headings, rows[:limit]))
        mention_more(len(rows), limit)
    else:
        say(nothing)


def _failure_row(failure: FailedPlan) -> Sequence[object]:
    plan, job = failure
    title = _title(job or plan)
    if job is not None and job.id != plan.id:
        others = f" and {plan.failed - 1:,} more" if plan.failed > 1 else ""
        allowed = ", which completed" if plan.status == "completed" else ""
        title.append_text(text(f"{others} in {plan.name}{allowed}"))
    error = (job or plan).error
    problem = text(shortened("" if error is None else str(error), _LONGEST_CELL), "red")
    return plan.id, title, problem, relative(plan.finished_at)


def _title(plan: Snapshot) -> Text:
    given = shortened(call(plan.args), _LONGEST_CELL)
    return Text.assemble(text(plan.name), text(f" {given}" if given else "", "dim"))
