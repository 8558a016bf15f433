"""Fresh processes, sizes and meters."""

import asyncio
import contextlib
import importlib
import inspect
import itertools
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import psutil
import uvloop

from asyncjobs import Runtime

# In the environment, so that they reach the processes that measure.
QUICK_VARIABLE, SERVER_VARIABLE = "BENCH_QUICK", "BENCH_SERVER_PID"

spawn = multiprocessing.get_context("spawn")


def size(full, quick=None):
    """`full`, but under --quick `quick`, or a hundredth."""
    if QUICK_VARIABLE not in os.environ:
        return full
    return max(3, full // 100) if quick is None else quick


def apart(function, *arguments):
    """Call a function in a new process, so that no measurement inherits another's heap."""
    with ProcessPoolExecutor(1, mp_context=spawn) as pool:
        return pool.submit(_call, function, *arguments).result()


def _call(function, *arguments):
    result = function(*arguments)
    if inspect.iscoroutine(result):  # a worker that has died must not hang the run
        return uvloop.run(asyncio.wait_for(result, size(1800, quick=120)))
    return result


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


def workers(db, module="jobs", count=1, **options):
    """Workers in the background, with the jobs of one of these modules."""
    return in_background(_serve, db, module, options, count=count)


async def _serve(db, module, options, begin):
    importlib.import_module(f"{__package__}.{module}")
    runtime = Runtime(db, **options)
    begin()
    async with runtime:
        await asyncio.Event().wait()


async def dispatch_all(runtime, plans):
    plans = iter(plans)
    while chunk := list(itertools.islice(plans, 1000)):
        await runtime.dispatch_many(chunk)


async def run_all(runtime, plans):
    await dispatch_all(runtime, plans)
    await runtime.drain()


async def require_no_failure(runtime):
    failed = await anext(runtime.find(status="failed"), None)
    assert failed is None, failed.error


async def seconds(awaitable):
    began = time.perf_counter()
    await awaitable
    return time.perf_counter() - began


async def median_ms(call, times):
    """Of `await call(number)`, for each number in turn."""
    return 1000 * statistics.median([await seconds(call(number)) for number in range(times)])


async def cpu_seconds(awaitable):
    """Those of this process, and of the PostgreSQL server if that is the store."""
    before = _server_cpu() + time.process_time()
    await awaitable
    return time.process_time() + _server_cpu() - before


def _server_cpu():
    if SERVER_VARIABLE not in os.environ:
        return 0
    server = psutil.Process(int(os.environ[SERVER_VARIABLE]))
    total = sum(server.cpu_times()[:4])  # with the children that have ended
    for child in server.children():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(child.cpu_times()[:2])
    return total


class Idle(NamedTuple):
    percent: float
    """Of one core."""
    megabytes: float


async def idle():
    """What this process costs, once it has settled."""
    await asyncio.sleep(size(1, quick=0.1))
    duration, before = size(3, quick=0.3), time.process_time()
    await asyncio.sleep(duration)
    percent = 100 * (time.process_time() - before) / duration
    return Idle(percent, psutil.Process().memory_info().rss / 2**20)


async def idle_worker(db):
    async with Runtime(db):
        return await idle()
