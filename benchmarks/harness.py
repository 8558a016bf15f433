"""Fresh stores, fresh processes and printed rows."""

import asyncio
import contextlib
import inspect
import itertools
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor

import psutil
import uvloop

from asyncjobs import Runtime
from tests.support.postgres import Postgres

spawn = multiprocessing.get_context("spawn")


class Stores:
    """Empty stores that sync every commit. The PostgreSQL server starts at its first use."""

    def __init__(self, stack):
        self._stack, self._postgres = stack, None

    @contextlib.contextmanager
    def fresh(self, store):
        if store == "SQLite":
            with tempfile.TemporaryDirectory(prefix="asyncjobs-bench-") as folder:
                yield f"{folder}/jobs.db"
            return
        self._postgres = self._postgres or self._stack.enter_context(Postgres(fsync=True))
        url = self._postgres.new_database()
        try:
            yield url
        finally:
            self._postgres.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


def apart(function, *arguments):
    """Call a function in a new process, so that no measurement inherits another's heap."""
    with ProcessPoolExecutor(1, mp_context=spawn) as pool:
        return pool.submit(_call, function, *arguments).result()


def _call(function, *arguments):
    result = function(*arguments)
    return uvloop.run(result) if inspect.iscoroutine(result) else result


@contextlib.contextmanager
def in_background(function, *arguments, count=1):
    """Processes that run `function(*arguments, begin)`, which calls `begin()` once it is loaded.

    They all begin together, as the body does.
    """
    barrier = spawn.Barrier(count + 1)
    processes = [
        spawn.Process(target=_call, args=(function, *arguments, barrier.wait)) for _ in range(count)
    ]
    for process in processes:
        process.start()
    try:
        barrier.wait(60)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.join()


async def serve(db, options, begin):
    """A worker, for `in_background`."""
    from . import jobs  # noqa: F401

    runtime = Runtime(db, **options)
    begin()
    async with runtime:
        await asyncio.Event().wait()


async def dispatch_all(runtime, plans):
    plans = iter(plans)
    while chunk := list(itertools.islice(plans, 1000)):
        handles = await runtime.dispatch_many(chunk)
    return handles[-1]


async def seconds(awaitable):
    began = time.perf_counter()
    await awaitable
    return time.perf_counter() - began


async def cpu_share(pid, duration):
    process = psutil.Process(pid)
    before = sum(process.cpu_times()[:2])
    await asyncio.sleep(duration)
    return 100 * (sum(process.cpu_times()[:2]) - before) / duration


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def print_row(*cells):
    print("| " + " | ".join(map(_text, cells)) + " |", flush=True)


def print_heading(title, *columns):
    print(f"\n## {title}\n")
    print_row(*columns)
    print("|---" * len(columns) + "|")


def _text(cell):
    if isinstance(cell, float):
        return f"{cell:,.0f}" if cell >= 20 else f"{cell:.2g}" if cell < 1 else f"{cell:.1f}"
    return str(cell)
