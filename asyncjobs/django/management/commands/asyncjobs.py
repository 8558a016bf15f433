"""`manage.py asyncjobs COMMAND`: the command line, with the site as its APP and its database."""

import argparse
import os
from typing import Any

from django.core.management.base import BaseCommand

from ...._admin.internals import store_address
from ...._cli import main
from ...._cli.parameters import DB_VARIABLE
from ... import worker


class Command(BaseCommand):
    help = "Run a worker, or look at and steer jobs. With no COMMAND, it lists them."
    requires_system_checks = ()

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("args", nargs=argparse.REMAINDER, metavar="COMMAND ...")

    def handle(self, *args: str, **_: Any) -> None:
        words = _without_djangos_options(args)
        os.environ[DB_VARIABLE] = store_address(worker.runtime)
        try:
            main(words or ["--help"], "manage.py asyncjobs", worker.__name__)
        except SystemExit as end:
            if end.code:  # else `call_command` returns, as it does from any command
                raise


def _without_djangos_options(args: tuple[str, ...]) -> list[str]:
    """Django has heeded these already, wherever they stood."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--settings")
    parser.add_argument("--pythonpath")
    return parser.parse_known_args(args)[1]
