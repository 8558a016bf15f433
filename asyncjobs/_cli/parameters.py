"""The arguments and options that several commands share."""

from typing import Annotated, Any

import typer
from typer import Argument, Option

from .._admin.durations import parse_duration

DB_VARIABLE = "ASYNCJOBS_DB"

App = Annotated[
    str,
    Argument(metavar="APP", help="The runtime: module:attribute, or file.py[:attribute]."),
]
Db = Annotated[
    str | None,
    Option(
        "--db",
        metavar="DB",
        envvar=DB_VARIABLE,
        help="A SQLite file or a postgresql:// URL.",
    ),
]
Id = Annotated[str, Argument(metavar="ID", help="An id, as the lists print it, or a key.")]
JobFilter = Annotated[
    str | None,
    Argument(metavar="JOB", help="A job's full name, or the end of it. The default is all jobs."),
]
Queue = Annotated[str, Argument(metavar="QUEUE", help="The queue's name, or several: A,B.")]
NameFilter = Annotated[
    str | None, Option("--name", metavar="NAME", help="Only with this name, or end of a name.")
]
QueueFilter = Annotated[str | None, Option("--queue", metavar="QUEUE", help="Only in this queue.")]
TagFilter = Annotated[str | None, Option("--tag", metavar="TAG", help="Only plans with this tag.")]
TenantFilter = Annotated[str | None, Option("--tenant", metavar="TENANT", help="Only this one's.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Limit = Annotated[int, Option(metavar="N", min=1, max=1_000_000, help="Show at most so many.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]


def duration_option(help: str) -> Any:
    return Option(metavar="T", parser=_duration, help=f"{help}: 90, 90s, 5m, 2h, 7d.")


def text_option(flag: str, metavar: str, help: str) -> Any:
    return Option(flag, metavar=metavar, help=help)


def count_option(help: str) -> Any:
    return Option(metavar="N", min=1, help=help)


def _duration(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def comma_separated(given: list[str] | None) -> tuple[str, ...] | None:
    """For an option that may be repeated, or hold several values."""
    if not given:
        return None
    return tuple(each.strip() for values in given for each in values.split(","))
