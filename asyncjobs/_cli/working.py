"""`work`, in one process."""

import asyncio
import contextlib
import os
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from logging import INFO, WARNING

from .._base import log
from .._base.text import whole_number
from .._plans.job import known_jobs
from .._runtime.runtime import Runtime
from .._runtime.session import Session
from .._runtime.settings import Settings, checked_queues
from . import logs
from .application import load_runtime
from .stopping import AT_ONCE, StopRequests, exit_despite_jobs, exit_soon

_TICK = 0.05


@dataclass(frozen=True)
class Orders:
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
    orders: Orders,
    requests: StopRequests | None = None,
    tell: Callable[[str], object] = lambda _: None,
) -> None:
    """`tell` hears "working" once it is, and "done" if it stops by its orders."""
    runtime = load_runtime(orders.app)
    runtime._settings = _settings(runtime._settings, orders)
    logs.configure(orders.log_style)
    requests = requests or StopRequests()
    with requests.taking_signals():
        asyncio.run(_work(runtime, orders, requests, tell))


def _settings(own: Settings, orders: Orders) -> Settings:
    concurrency = whole_number(orders.concurrency or own.concurrency, "concurrency", least=1)
    queues = checked_queues(orders.queues) or own.queues
    if orders.queues and isinstance(own.queues, Mapping) and own.queues.keys() & orders.queues:
        queues = {name: own.queues.get(name, concurrency) for name in orders.queues}
    return replace(own, work=True, concurrency=concurrency, queues=queues, max_jobs=orders.max_jobs)


async def _work(
    runtime: Runtime, orders: Orders, requests: StopRequests, tell: Callable[[str], object]
) -> None:
    loop, asked = asyncio.get_running_loop(), asyncio.Event()

    def heed() -> None:
        asked.set()
        if requests.urgency == AT_ONCE and runtime._session is not None:
            runtime._session.shutdown.hurry()

    def on_request() -> None:  # in a signal handler, or on another thread
        if requests.urgency == AT_ONCE:
            exit_soon()
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(heed)

    requests.on_change = on_request
    if requests.urgency:
        return
    async with runtime:
        session, settings = runtime._open_session(), runtime._settings
        worker = session.worker
        assert worker is not None
        session.shutdown.skip_drain()
        log.event(
            INFO,
            "worker_started",
            pid=os.getpid(),
            db=runtime._name,
            queues=",".join(settings.queues or ["all"]),
            concurrency=settings.concurrency,
            jobs=len(set(known_jobs.values())),
        )
        if not known_jobs:
            log.event(WARNING, "no_jobs_known", remedy=f"import the jobs' modules in {orders.app}")
        tell("working")
        reason = await _first(_endings(runtime, orders) | {"signal": asked.wait()})
        if reason not in ("signal", "breakdown"):
            tell("done")
        if worker.attempts:
            hint = f"they have {settings.shutdown_timeout:g}s to finish; Ctrl-C interrupts them"
            log.event(INFO, "worker_stopping", running=len(worker.attempts), hint=hint)
    log.event(INFO, "worker_stopped", reason=reason)
    if any(attempt.is_alive for attempt in (*worker.attempts.values(), *worker.lost)):
        exit_despite_jobs()  # Python would wait for them, and until then no other worker has them


def _endings(runtime: Runtime, orders: Orders) -> dict[str, Awaitable[object]]:
    session = runtime._open_session()
    # If the runtime itself breaks down, leaving its block raises the cause.
    endings: dict[str, Awaitable[object]] = {"breakdown": asyncio.wait([session.task])}
    if orders.stop_when_empty:
        endings["empty"] = runtime.drain()
    if orders.max_jobs is not None:
        endings["max-jobs"] = _allowance_spent(session)
    if orders.deadline is not None:
        endings["max-time"] = asyncio.sleep(orders.deadline - time.monotonic())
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


async def _allowance_spent(session: Session) -> None:
    worker = session.worker
    assert worker is not None
    extra = 0
    while worker.attempts or worker.allowance > extra:
        if worker.allowance <= 0 and worker.is_quiet(but_for_waiters=True):
            # Its last jobs await other work, which there may be no other worker to run.
            worker.allowance = extra = 1
            worker.look_for_work()
        await asyncio.sleep(_TICK)
