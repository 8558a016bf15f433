"""Prints the tables of docs/performance.md, as Markdown. Progress goes to standard error."""

import argparse
import contextlib
import importlib
import os
import sys
import time
import traceback
from pathlib import Path

from . import tables
from .harness import QUICK_VARIABLE
from .stores import Postgres, SQLite

# Each is a module with a `TITLE`, and with `rows(store)` or else a `table` of its own.
SECTIONS = [
    "peers",
    "inputs",
    "network",
    "growth",
    "workflows",
    "sharing",
    "schedules",
    "blocking",
    "million",
    "guest",
]
ON_REQUEST = ["extremes"]


def main():
    options, failed, started = parse_arguments(), [], time.monotonic()
    if options.quick:
        os.environ[QUICK_VARIABLE] = "1"
    with contextlib.ExitStack() as stack:
        stores = [SQLite(), Postgres(stack)]
        for name in options.sections or SECTIONS:
            began = time.monotonic()
            try:
                run_section(name, stores, options)
            except Exception:  # the other sections' figures are still worth having
                traceback.print_exc()
                failed.append(name)
            print(f"[{name} took {time.monotonic() - began:.0f} s]", file=sys.stderr)
    print(f"[all took {time.monotonic() - started:.0f} s]", file=sys.stderr)
    sys.exit(f"failed: {' '.join(failed)}" if failed else 0)


def run_section(name, stores, options):
    section = importlib.import_module(f"{__package__}.{name}")
    chosen = [store for store in stores if options.store in (None, store.name)]
    print(f"\n## {section.TITLE}\n", flush=True)
    if hasattr(section, "table"):
        table = section.table({store.name: store for store in stores}, chosen, options.chart)
    else:
        table = tables.by_store({store.name: list(section.rows(store)) for store in chosen})
    lines = []
    for line in table:
        print(line, flush=True)
        lines.append(line)
    if options.page:
        tables.write_into(options.page, name, lines)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument(
        "sections",
        nargs="*",
        help=f"by default: {' '.join(SECTIONS)}; only when named: {' '.join(ON_REQUEST)}",
    )
    parser.add_argument("--store", choices=[SQLite.name, Postgres.name])
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that all runs")
    parser.add_argument("--chart", type=Path, help="where `peers` writes its SVG")
    parser.add_argument("--page", type=Path, help="a page whose tables are to be replaced")
    options = parser.parse_args()
    if unknown := set(options.sections) - {*SECTIONS, *ON_REQUEST}:
        parser.error(f"there is no section {unknown.pop()!r}; --help lists them")
    return options


if __name__ == "__main__":
    main()
