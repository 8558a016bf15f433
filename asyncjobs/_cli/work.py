"""`work`, in one process."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from logging import INFO, WARNING

from .._admin.internals import store_name
from .._admin.worker_control import WorkerControl
from .._base import log
from .._plans.job import known_jobs
from . import logs
from .application import load_runtime
from .stopping import AT_ONCE, StopRequests, exit_despite_jobs, exit_soon


@dataclass(frozen=True)
class WorkOptions:
    app: str
    queues: tuple[str, ...] | None
    concurrency: int | None
    stop_when_empty: bool
    max_jobs: int | None
    deadline: float | None
    """On `time.monotonic()`, which all processes share."""
    log_style: logs.LogStyle


def deadline_after(duration: float | None) -> float | None:
    return None if duration is None else time.monotonic() + duration


def work(
    options: WorkOptions,
    requests: StopRequests | None = None,
    tell: Callable[[str], object] = lambda _: None,
) -> None:
    """`tell` hears "working" once it is, and "done" if one of its options stops it."""
    runtime = load_runtime(options.app)
    worker = WorkerControl(runtime, options.queues, options.concurrency, options.max_jobs)
    logs.configure(options.log_style)
    requests = requests or StopRequests()
    runner = asyncio.Runner()
    runner.get_loop()  # made now, or on Windows it would take the signals' wake-ups back
    with requests.taking_signals(), runner:
        runner.run(_work(worker, options, requests, tell))


async def _work(
    worker: WorkerControl,
    options: WorkOptions,
    requests: StopRequests,
    tell: Callable[[str], object],
) -> None:
    runtime, settings = worker.runtime, worker.settings
    loop, asked = asyncio.get_running_loop(), asyncio.Event()

    def heed() -> None:
        asked.set()
        if requests.urgency == AT_ONCE:
            worker.hurry()

    def on_request() -> None:  # in a signal handler, or on another thread
        if requests.urgency == AT_ONCE:
            exit_soon()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(heed)

    requests.on_change = on_request
    if requests.urgency:
        return
    async with runtime:
        worker.take_over()
        log.event(
            INFO,
            "worker_started",
            pid=os.getpid(),
            db=store_name(runtime),
            queues=",".join(settings.queues or ["all"]),
            concurrency=settings.concurrency,
            jobs=len(set(known_jobs.values())),
        )
        if not known_jobs:
            log.event(WARNING, "no_jobs_known", remedy=f"import the jobs' modules in {options.app}")
        tell("working")
        reason = await _first(_endings(worker, options) | {"signal": asked.wait()})
        if reason not in ("signal", "breakdown"):
            tell("done")
        if worker.running:
            hint = f"they have {settings.shutdown_timeout:g}s to finish; Ctrl-C interrupts them"
            log.event(INFO, "worker_stopping", running=worker.running, hint=hint)
    log.event(INFO, "worker_stopped", reason=reason)
    if worker.has_stragglers:
        exit_despite_jobs()  # Python would wait for them, and until then no other worker has them


def _endings(worker: WorkerControl, options: WorkOptions) -> dict[str, Awaitable[object]]:
    endings: dict[str, Awaitable[object]] = {"breakdown": worker.breakdown()}
    if options.stop_when_empty:
        endings["empty"] = worker.runtime.drain()
    if options.max_jobs is not None:
        endings["max-jobs"] = worker.max_jobs_reached()
    if options.deadline is not None:
        endings["max-time"] = asyncio.sleep(options.deadline - time.monotonic())
    return endings


async def _first(endings: Mapping[str, Awaitable[object]]) -> str:
    tasks = {asyncio.ensure_future(ending): name for name, ending in endings.items()}
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    (first := done.pop()).result()
    return tasks[first]
