"""Rounds on both stores until the campaign has its kills and its jobs, or its time is up."""

import argparse
import asyncio
import contextlib
import itertools
import logging
import sys
import tempfile
import time
from collections import Counter

from ..support.failover import LaggingPostgres
from .campaign import run_round


def main():
    parser = argparse.ArgumentParser(prog="make torture ARGS=...", description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="default: both")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=500, help="for each store")
    parser.add_argument("--jobs", type=int, default=500_000, help="for each store")
    parser.add_argument("--minutes", type=float, default=60, help="at most, for each store")
    parser.add_argument("--round", type=float, default=30, help="seconds of faults in a round")
    options = parser.parse_args()
    logging.disable(logging.ERROR)  # the client's complaints about the outages
    stores = [options.store] if options.store else ["sqlite", "postgres"]
    passed = [campaign(store, options) for store in stores]
    sys.exit(0 if all(passed) else 1)


@contextlib.contextmanager
def fresh_store(store):
    """Yields `db`, and the PostgreSQL server if there is one."""
    if store == "postgres":
        with LaggingPostgres(fsync=True) as server:
            yield server.url, server
    else:
        with tempfile.TemporaryDirectory(prefix="asyncjobs-torture-") as folder:
            yield f"{folder}/jobs.db", None


def campaign(store, options):
    totals, deadline = Counter(), time.monotonic() + 60 * options.minutes
    with fresh_store(store) as (db, server):
        for seed in itertools.count(options.seed):
            done = asyncio.run(run_round(db, server, seed, options.round))
            totals += done.counts
            print(
                f"{store}, seed {seed}: {totals['jobs']:,} jobs, {totals['kill']} kills", flush=True
            )
            if done.problems:
                print(
                    f"FAILED with {len(done.problems)} problems:", *done.problems[:20], sep="\n  "
                )
                print("The round's ledger is in", _saved(done.lines))
                return False
            is_big_enough = totals["kill"] >= options.kills and totals["jobs"] >= options.jobs
            if is_big_enough or time.monotonic() > deadline:
                break
    verdict = "passed" if is_big_enough else "ran out of time before its size, with no problem"
    print(f"{store} {verdict}: " + ", ".join(f"{count:,} {what}" for what, count in totals.items()))
    return is_big_enough


def _saved(lines):
    with tempfile.NamedTemporaryFile("w", prefix="asyncjobs-ledger-", delete=False) as file:
        file.writelines(" ".join(map(str, line)) + "\n" for line in lines)
    return file.name


if __name__ == "__main__":
    main()
