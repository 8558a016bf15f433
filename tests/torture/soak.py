"""Steady work with pruning on: memory, open files, the database and its log must stay level."""

import argparse
import asyncio
import contextlib
import itertools
import logging
import os
import statistics
import sys
import time
from collections import Counter
from random import Random
from types import SimpleNamespace

import psutil

from asyncjobs import Runtime

from . import ledger
from .__main__ import fresh_store
from .fleet import Fleet
from .orders import Orders
from .plans import random_plan
from .sharing import Sharing
from .trials import CARRIED, Trials

_PLANS_AN_ORDER = 5
_KEEP = 20
_SAMPLE_INTERVAL = 5
_TOLERANCE = 1.25


def main():
    parser = argparse.ArgumentParser(prog="make soak ARGS=...", description=__doc__)
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="default: both at once")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument(
        "--rate",
        type=int,
        default=15,
        help="plans a second. If the machine cannot keep up, its backlog will look like a leak",
    )
    options = parser.parse_args()
    logging.disable(logging.ERROR)
    ledger.attach(os.devnull)

    async def soak_all():
        stores = [options.store] if options.store else ["sqlite", "postgres"]
        return await asyncio.gather(
            *(soak(store, 60 * options.minutes, options.rate) for store in stores)
        )

    sys.exit(0 if all(asyncio.run(soak_all())) else 1)


async def soak(store, seconds, rate):
    samples, random, jobs, ordering = [], Random(store), [], []
    with fresh_store(store) as (db, server):
        if server is not None:
            # Its log levels off only after several checkpoints, by default five minutes apart.
            server.sql("ALTER SYSTEM SET checkpoint_timeout = '30s'")
            server.sql("SELECT pg_reload_conf()")
        async with Runtime(db, work=False, carry=CARRIED) as client, asyncio.TaskGroup() as tasks:
            with contextlib.closing(Fleet(db, os.devnull, 2, keep=_KEEP)) as fleet:
                began, orders = time.monotonic(), Orders(client, random, Counter())
                user = SimpleNamespace(client=client, acknowledge=lambda *_: None)
                trials = Trials(client, random)
                controls = [
                    tasks.create_task(Sharing(user, random).keep_busy(seconds)),
                    tasks.create_task(trials.keep_busy(seconds, _KEEP)),
                ]
                for number in itertools.count():
                    await asyncio.sleep(began + number / rate - time.monotonic())
                    if time.monotonic() > began + seconds:
                        break
                    plan, _ = random_plan(random, "p", is_steady=True)
                    tasks.create_task(_see_through(client, plan, jobs))
                    if not number % _PLANS_AN_ORDER:
                        ordering.append(tasks.create_task(_see_order_through(orders)))
                    if not number % (rate * _SAMPLE_INTERVAL) and number:
                        samples.append(await asyncio.to_thread(_measure, fleet, db, server))
                while len(jobs) < number or not all(task.done() for task in ordering + controls):
                    await asyncio.sleep(0.1)

    # The first quarter is for caches to fill, and for pruning to begin.
    quarter = len(samples) // 4
    print(f"{store}: {len(jobs):,} plans, {sum(jobs):,} jobs. Medians, 2nd and 4th quarter:")
    is_level = True
    for name in samples[0]:
        early, late = (
            statistics.median(sample[name] for sample in part)
            for part in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        grows = late > _TOLERANCE * early
        is_level &= not grows
        print(f"  {name:24}{early:9.1f}{late:9.1f}  {'GROWS' if grows else 'level'}")
    print(*trials.problems.values(), sep="\n")
    return is_level and not trials.problems


async def _see_through(client, plan, jobs):
    """Work that failed stays until it is purged, so this purges it, as an operator would."""
    handle = await client.dispatch(plan)
    final = await handle.wait()
    if final.status in ("stopped", "failed") or final.failed:
        await handle.delete(force=True)
    jobs.append(final.completed + final.failed)


async def _see_order_through(orders):
    began = time.monotonic()
    handle = await orders.see_through(order := orders.new_order())
    if order.is_lost:  # a busy client may look only after it has been pruned
        assert time.monotonic() - began > _KEEP, f"{order.tag} was lost"
    elif order.final.status == "failed":
        await handle.delete()


def _measure(fleet, db, server):
    processes = [psutil.Process(worker.pid) for worker in fleet.working]
    if server is None:
        sizes = os.path.getsize(db), os.path.getsize(f"{db}-wal")
    else:
        query = "SELECT pg_database_size('postgres'), sum(size) FROM pg_ls_waldir()"
        sizes = [int(size) for size in server.sql(query).split("|")]
    return {
        "a worker's memory, MB": max(p.memory_info().rss for p in processes) / 1e6,
        "a worker's open files": max(p.num_fds() for p in processes),
        "database, MB": sizes[0] / 1e6,
        "write-ahead log, MB": sizes[1] / 1e6,
    }


if __name__ == "__main__":
    main()
