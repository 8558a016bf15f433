"""Prints the tables of docs/performance.md, and with --chart redraws its chart."""

import argparse
import contextlib
import importlib
from pathlib import Path

from . import chart
from .harness import Stores, apart, print_heading, print_row
from .peers.comparison import compare

STORES = ["SQLite", "PostgreSQL"]

# By module, imported only when it runs, so that an idle worker is weighed without the rest.
ON_EACH_STORE = {
    "shapes": ["shapes", "crowds", "workers"],
    "guest": ["loop_delays", "idle"],
    "scale": ["held_back", "cancel", "backlogs", "lazy_batch"],
}
ON_NO_STORE = {"guest": ["start_up", "scripts"]}


def main():
    names = [name for group in (*ON_EACH_STORE.values(), *ON_NO_STORE.values()) for name in group]
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"any of: peers {' '.join(names)}")
    parser.add_argument("--store", choices=STORES)
    parser.add_argument("--chart", type=Path, help="where to write the SVG")
    options = parser.parse_args()
    if unknown := set(options.only) - {"peers", *names}:
        parser.error(f"there is no benchmark {unknown.pop()!r}")

    def chosen(groups):
        for module, group in groups.items():
            for name in group:
                if name in (options.only or names):
                    yield getattr(importlib.import_module(f"{__package__}.{module}"), name)

    with contextlib.ExitStack() as stack:
        stores, columns = Stores(stack), [options.store] if options.store else STORES
        if "peers" in (options.only or ["peers"]):
            ratios = compare(stores)
            if options.chart:
                options.chart.write_text(chart.draw(ratios))
        for benchmark in chosen(ON_EACH_STORE):
            tables = []
            for store in columns:
                with stores.fresh(store) as db:
                    tables.append(apart(benchmark, db))
            print_heading(benchmark.__name__, "", *columns)
            for rows in zip(*tables, strict=True):
                print_row(rows[0][0], *(figure for _, figure in rows))
        for benchmark in chosen(ON_NO_STORE):
            print_heading(benchmark.__name__, "", "")
            for row in apart(benchmark):
                print_row(*row)


if __name__ == "__main__":
    main()
