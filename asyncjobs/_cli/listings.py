"""`list` and `failed`."""

import sys
from collections.abc import Sequence

from rich.text import Text

from .._admin import bulk
from .._admin.formats import call, relative, shortened
from .._base.snapshot import Snapshot
from .._queries.selection import WITH_FAILURES, FailedPlan, Selection
from .._runtime.runtime import Runtime
from .database import db_option, with_client
from .job_names import about, full_name
from .output import draw, plain, print_json, say, status_text, table, text

_LONGEST_CELL = 120


def list_plans(
    db: str | None,
    statuses: Sequence[str] | None,
    name: str | None,
    queue: str | None,
    tag: str | None,
    limit: int,
    as_json: bool,
) -> None:
    async def newest(runtime: Runtime) -> list[Snapshot]:
        plans: list[Snapshot] = []
        async for plan in runtime.find(statuses, name, queue, tag):
            plans.append(plan)
            if len(plans) > limit:
                break
        return plans

    plans = with_client(db, newest)
    if as_json:
        print_json([plain(plan) for plan in plans[:limit]])
    elif not plans:
        hint = " --name takes a full name, as `asyncjobs list` shows it." * bool(name)
        is_filtered = statuses or name or queue or tag
        say(f"No work matches.{hint}" if is_filtered else "There is no work.")
    else:
        rows = (
            (p.id, status_text(p.status), _title(p), p.queue, _done(p), relative(p.created_at))
            for p in plans[:limit]
        )
        draw(table(["ID", "STATUS", "PLAN*", "QUEUE*", "DONE", "CREATED"], rows))
        _mention_more(len(plans), limit)


def list_failures(db: str | None, job: str | None, limit: int, as_json: bool) -> None:
    async def report(runtime: Runtime) -> None:
        names = set() if job is None else await bulk.failed_job_names(runtime)
        wanted = Selection(WITH_FAILURES, full_name(job, names))
        found = await bulk.newest_failures(runtime, wanted, limit + 1)
        if as_json:
            print_json([plain(p) | {"failed_job": j and plain(j)} for p, j in found[:limit]])
        elif not found:
            say(f"No work has failed{about(wanted.job, names)}")
        else:
            draw(table(["ID", "JOB*", "ERROR*", "FAILED"], map(_failure_row, found[:limit])))
            _mention_more(len(found), limit)
            if sys.stdout.isatty():
                say(
                    f"For a traceback: asyncjobs show {found[0].plan.id}{db_option(runtime)}", "dim"
                )

    with_client(db, report)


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


def _done(plan: Snapshot) -> str:
    return f"{plan.completed:,}/{plan.total:,}"


def _mention_more(found: int, limit: int) -> None:
    if found > limit:
        say(f"These are the newest {limit:,}; --limit shows more.", "dim")
