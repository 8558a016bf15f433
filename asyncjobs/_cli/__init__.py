"""The command line. It is a client of the runtime, and has no SQL. `commands` lists it all."""

import io
import sys
from typing import NoReturn

import typer

from .commands import cli
from .embedding import as_invoked, embed
from .errors import EXPECTED, one_line


def main(
    words: list[str] | None = None, program: str = "asyncjobs", app: str | None = None
) -> None:
    """A `program` that embeds the command line gives its `app`, and sets the database."""
    run = cli if app is None else typer.main.get_command(cli)
    if app is not None:
        embed(run, program, app)
    if isinstance(sys.stdout, io.TextIOWrapper):  # users' text may not fit the locale's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = run(words or sys.argv[1:] or ["--help"], prog_name=program, standalone_mode=False)
    except typer.TyperException as error:
        context = getattr(error, "ctx", None)
        command = program if context is None else context.command_path
        _fail(f"{error.format_message()} (see `{command} --help`)", error.exit_code)
    except EXPECTED as error:
        _fail(error, 1)
    sys.exit(status)


def _fail(problem: object, status: int) -> NoReturn:
    print(f"error: {as_invoked(one_line(problem))}", file=sys.stderr)
    sys.exit(status)
