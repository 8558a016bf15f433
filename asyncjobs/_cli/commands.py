"""Every command, with its help."""

# Each is imported when its command runs, which keeps `--help` quick.
__lazy_modules__ = [
    "asyncjobs._cli.dashboard",
    "asyncjobs._cli.database",
    "asyncjobs._cli.dispatch",
    "asyncjobs._cli.listings",
    "asyncjobs._cli.logs",
    "asyncjobs._cli.queues",
    "asyncjobs._cli.reset_and_purge",
    "asyncjobs._cli.scaffold",
    "asyncjobs._cli.schedules",
    "asyncjobs._cli.show",
    "asyncjobs._cli.status",
    "asyncjobs._cli.steering",
    "asyncjobs._cli.supervisor",
    "asyncjobs._cli.trends",
    "asyncjobs._cli.work",
]

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from .dashboard import dashboard
from .database import setup
from .dispatch import dispatch
from .listings import list_errors, list_failures, list_jobs, list_plans
from .logs import LogStyle
from .parameters import (
    App,
    Db,
    Id,
    JobFilter,
    Json,
    Limit,
    NameFilter,
    Queue,
    QueueFilter,
    TagFilter,
    TenantFilter,
    Yes,
    comma_separated,
    count_option,
    duration_option,
    text_option,
)
from .queues import pause, resume
from .reset_and_purge import purge, reset
from .scaffold import scaffold
from .schedules import schedules
from .show import show
from .status import status
from .steering import cancel, delete, restart, send, stop, update
from .supervisor import Supervisor
from .trends import trends
from .work import WorkOptions, deadline_after, work


def _examples(*lines: str) -> str:
    # \b keeps the paragraph from being wrapped.
    return "\n".join(["\b", "For example:", *(f"  {line}" for line in lines)])


cli = typer.Typer(
    help="Durable jobs for asyncio. `asyncjobs COMMAND --help` says more about each command.",
    epilog=_examples(
        "export ASYNCJOBS_DB=jobs.db",
        "asyncjobs new greet",
        "asyncjobs dispatch greet.py greet name=Ada",
        "asyncjobs work greet.py",
    ),
    add_completion=False,
    rich_markup_mode=None,  # rich's help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"asyncjobs {version('asyncjobs-runtime')}")
        raise typer.Exit


@cli.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def command(*examples: str) -> Callable[[Callable[..., None]], Any]:
    def register(function: Callable[..., None]) -> Any:
        name = function.__name__.removesuffix("_command")
        epilog = _examples(*(f"asyncjobs {name} {each}".rstrip() for each in examples))
        summary = inspect.cleandoc(function.__doc__ or "").partition("\n")[0]
        return cli.command(name, epilog=epilog, short_help=summary)(function)

    return register


@command("send_report", "jobs/resize_image")
def new_command(
    name: Annotated[str, Argument(metavar="NAME", help="The job's name, or a path.")],
) -> None:
    """Write a file with a job and a runtime, and its test."""
    scaffold(name)


@command("--db jobs.db", "--db postgresql://app@localhost/shop")
def setup_command(db: Db = None) -> None:
    """Create the database's tables, or migrate them."""
    setup(db)


@command("greet.py greet name=Ada", "app:runtime resize 'sizes=[64,128]' --delay 5m")
def dispatch_command(
    app: App,
    job: Annotated[str, Argument(metavar="JOB", help="A job's full name, or the end of it.")],
    arguments: Annotated[
        list[str] | None,
        Argument(metavar="NAME=VALUE", help="Read as the parameter's annotation says."),
    ] = None,
    delay: Annotated[float | None, duration_option("Start no sooner than this")] = None,
    wait: Annotated[
        bool, Option("--wait", help="Wait until a worker has run it, and print its result.")
    ] = False,
) -> None:
    """Dispatch one job, and print its id."""
    dispatch(app, job, arguments or [], delay, wait)


@command("app:runtime", "greet.py --reload", "app:runtime --queue mail,default --processes 4")
def work_command(
    app: App,
    queue: Annotated[
        list[str] | None, Option(metavar="A,B", help="Only these queues, in priority order.")
    ] = None,
    concurrency: Annotated[int | None, count_option("Jobs at once, in each process.")] = None,
    processes: Annotated[
        int | None, count_option("Worker processes. One that dies is replaced.")
    ] = None,
    stop_when_empty: Annotated[
        bool, Option("--stop-when-empty", help="Stop when nothing is due, running or to retry.")
    ] = False,
    max_jobs: Annotated[int | None, count_option("Stop each process after so many jobs.")] = None,
    max_time: Annotated[float | None, duration_option("Stop after this long")] = None,
    reload: Annotated[bool, Option("--reload", help="Restart when a Python file changes.")] = False,
    log_format: Annotated[
        Literal["auto", "text", "json"], Option(help="auto is text on a terminal, else JSON.")
    ] = "auto",
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"],
        Option(help="debug adds each job's start.", case_sensitive=False),
    ] = "info",
) -> None:
    """Run a worker.

    Ctrl-C or SIGTERM lets running jobs finish. A second one puts them back and stops at once.
    """
    queues, style = comma_separated(queue), LogStyle(log_format, log_level)
    deadline = deadline_after(max_time)
    options = WorkOptions(app, queues, concurrency, stop_when_empty, max_jobs, deadline, style)
    if processes or reload:
        raise typer.Exit(Supervisor(options, processes or 1, reload).run())
    work(options)


@command("--db jobs.db", "--watch")
def status_command(
    watch: Annotated[bool, Option("--watch", help="Refresh every second, until Ctrl-C.")] = False,
    json: Json = False,
    db: Db = None,
) -> None:
    """Show queues, workers and the longest-running jobs."""
    status(db, watch, json)


@command("--db jobs.db", "--status pending,running --queue mail --json")
def list_command(
    status: Annotated[
        list[str] | None, Option(metavar="A,B", help="Only plans with one of these statuses.")
    ] = None,
    name: NameFilter = None,
    queue: QueueFilter = None,
    tenant: TenantFilter = None,
    tag: TagFilter = None,
    limit: Limit = 20,
    json: Json = False,
    db: Db = None,
) -> None:
    """List dispatched plans, newest first."""
    filters = {"name": name, "queue": queue, "tenant": tenant, "tag": tag}
    list_plans(db, filters | {"status": ",".join(status or ())}, limit, json)


@command("--search ada@example.com", "--state failed --since 2h --by-error")
def jobs_command(
    state: Annotated[
        list[str] | None,
        text_option(
            "--state",
            "A,B",
            "ready, scheduled, retrying, blocked, waiting (for a signal), upcoming, running, "
            "continuing, failed, completed or cancelled.",
        ),
    ] = None,
    search: Annotated[str | None, text_option("--search", "TEXT", "In the arguments.")] = None,
    name: NameFilter = None,
    queue: QueueFilter = None,
    tenant: TenantFilter = None,
    tag: TagFilter = None,
    plan: Annotated[str | None, text_option("--plan", "ID", "Only inside this plan.")] = None,
    error: Annotated[str | None, text_option("--error", "TEXT", "In the error.")] = None,
    since: Annotated[str | None, text_option("--since", "WHEN", "2h, or 2030-01-02T03:04.")] = None,
    until: Annotated[str | None, text_option("--until", "WHEN", "Likewise.")] = None,
    by_error: Annotated[bool, Option("--by-error", help="Count failures by their error.")] = False,
    limit: Limit = 20,
    json: Json = False,
    db: Db = None,
) -> None:
    """List jobs, wherever they are in a plan, newest first."""
    filters = {"name": name, "queue": queue, "tenant": tenant, "tag": tag, "plan": plan}
    filters |= {"search": search, "error": error, "since": since, "until": until}
    filters["state"] = ",".join(state or ())
    (list_errors if by_error else list_jobs)(db, filters, limit, json)


@command("--db jobs.db", "--by queue --period week")
def trends_command(
    period: Annotated[Literal["hour", "day", "week"], Option(help="How far back.")] = "hour",
    by: Annotated[Literal["job", "queue"], Option(help="What a row is.")] = "job",
    limit: Limit = 20,
    json: Json = False,
    db: Db = None,
) -> None:
    """Show throughput, failures, waits and durations."""
    trends(db, period, by, limit, json)


@command("--db jobs.db", "send_report --json")
def failed_command(
    job: JobFilter = None, limit: Limit = 20, json: Json = False, db: Db = None
) -> None:
    """List the plans in which a job failed, newest first."""
    list_failures(db, job, limit, json)


@command("2a-09f1c3d5e7b24680 --db jobs.db")
def show_command(
    id: Id,
    start: Annotated[
        int, Option(metavar="N", min=0, max=2**53, help="Pass over so many of its members.")
    ] = 0,
    history_start: Annotated[
        int, Option(metavar="N", min=0, max=2**53, help="Pass over so much of its history.")
    ] = 0,
    limit: Limit = 20,
    json: Json = False,
    db: Db = None,
) -> None:
    """Show one plan or job: its tree, result and history."""
    show(db, id, start, history_start, limit, json)


@command("2a-09f1c3d5e7b24680 --db jobs.db")
def cancel_command(
    id: Id,
    interrupt: Annotated[bool, Option(help="Interrupt running jobs, or let them finish.")] = True,
    db: Db = None,
) -> None:
    """Cancel a plan. Its finally_ callbacks still run."""
    cancel(db, id, interrupt)


@command("2a-09f1c3d5e7b24680 --db jobs.db")
def stop_command(id: Id, db: Db = None) -> None:
    """Hold a plan: running jobs finish, and nothing starts."""
    stop(db, id)


@command("2a-09f1c3d5e7b24680 --db jobs.db")
def restart_command(id: Id, db: Db = None) -> None:
    """Run again what did not complete in a plan, or lift a stop."""
    restart(db, id)


@command("2a-09f1c3d5e7b24680 --db jobs.db")
def delete_command(
    id: Id,
    force: Annotated[
        bool, Option("--force", help="Even if it is unfinished. Its callbacks do not run.")
    ] = False,
    db: Db = None,
) -> None:
    """Delete a plan that has ended."""
    delete(db, id, force)


@command("2a-09f1c3d5e7b24680 --at now", "invoice:42 --priority 10 --queue urgent")
def update_command(
    id: Id,
    at: Annotated[str | None, text_option("--at", "WHEN", "now, 5m or 2030-01-02T03:04.")] = None,
    priority: Annotated[int | None, Option(metavar="N", help="Higher goes first.")] = None,
    queue: Annotated[str | None, text_option("--queue", "QUEUE", "Move it there.")] = None,
    db: Db = None,
) -> None:
    """Change the time, priority or queue of a waiting job."""
    update(db, id, at, priority, queue)


@command("2a-09f1c3d5e7b24680 paid", "order:42 approval '{\"ok\": true}'")
def send_command(
    id: Id,
    name: Annotated[str, Argument(metavar="NAME", help="The signal's name.")],
    value: Annotated[str | None, Argument(metavar="VALUE", help="JSON, or else text.")] = None,
    key: Annotated[str | None, text_option("--key", "KEY", "A repeated one adds nothing.")] = None,
    application: Annotated[
        str | None, text_option("--app", "APP", "Import it, to check the value's type.")
    ] = None,
    db: Db = None,
) -> None:
    """Send a signal to a plan."""
    send(db, id, name, value, key, application)


@command("--db jobs.db", "pause nightly", "run nightly")
def schedules_command(
    action: Annotated[
        Literal["list", "pause", "resume", "run", "delete"],
        Argument(metavar="ACTION", help="list, pause, resume, run or delete."),
    ] = "list",
    name: Annotated[str | None, Argument(metavar="NAME", help="The schedule's.")] = None,
    limit: Limit = 100,
    json: Json = False,
    db: Db = None,
) -> None:
    """List schedules, or pause, resume, run or delete one."""
    schedules(db, action, name, limit, json)


@command("--db jobs.db", "send_report --yes")
def reset_command(job: JobFilter = None, yes: Yes = False, db: Db = None) -> None:
    """Restart failed work, and free the jobs of dead workers.

    It says how much that is, and asks. It never takes a job from a live worker.
    """
    reset(db, job, yes)


@command("--older-than 7d --db jobs.db", "send_report --pending")
def purge_command(
    job: JobFilter = None,
    older_than: Annotated[float | None, duration_option("Only work at least this old")] = None,
    pending: Annotated[bool, Option("--pending", help="Cancel waiting work instead.")] = False,
    yes: Yes = False,
    db: Db = None,
) -> None:
    """Delete failed work, or cancel waiting work.

    It says how much that is, and asks.
    """
    purge(db, job, older_than, pending, yes)


@command("mail --db jobs.db")
def pause_command(queue: Queue, db: Db = None) -> None:
    """Keep all workers from starting a queue's jobs."""
    pause(db, queue)


@command("mail --db jobs.db")
def resume_command(queue: Queue, db: Db = None) -> None:
    """Let workers start a paused queue's jobs again."""
    resume(db, queue)


@command("--db jobs.db", "--port 9000")
def dashboard_command(
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8765,
    db: Db = None,
) -> None:
    """Serve the dashboard on this machine, behind a token."""
    dashboard(db, port)
