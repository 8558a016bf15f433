"""Jobs of other shapes than the smallest. Each function yields rows of a label and a figure."""

import asyncio
import logging
import time

import pydantic

from asyncjobs import PREVIOUS, Runtime, batch, chain, flow, job, step

from . import jobs
from .harness import dispatch_all, in_background, seconds, serve


class Order(pydantic.BaseModel):
    number: int
    lines: list[tuple[str, int]]


@job
async def echo_order(order: Order) -> Order:
    return order


def _an_order(number):
    return echo_order(Order(number=number, lines=[("a", 1)] * 5))


def _three_steps(number):
    return flow(
        step("a", jobs.plus_one(number), next="b"),
        step("b", jobs.plus_one(PREVIOUS), next="c"),
        step("c", jobs.plus_one(PREVIOUS)),
    )


# Each has the plan for a number, how many such plans to run, and how many jobs one holds.
_SHAPES = {
    "A job that does nothing": (jobs.nothing, 30_000, 1),
    "A job that awaits once": (jobs.yielding, 20_000, 1),
    "An argument of 1 KB": (lambda n: jobs.measure(f"{n:1000}"), 20_000, 1),
    "An argument of 100 KB": (lambda n: jobs.measure(f"{n:100000}"), 1000, 1),
    "A pydantic model in and out": (_an_order, 10_000, 1),
    "Thread jobs": (jobs.in_thread, 5000, 1),
    "Process jobs": (jobs.in_process, 3000, 1),
    "Jobs that are retried once": (jobs.second_time_lucky, 5000, 1),
    "Chains of three": (lambda n: chain(jobs.plus_one(n), *[jobs.plus_one(PREVIOUS)] * 2), 5000, 3),
    "Flows of three": (_three_steps, 3000, 3),
    "Jobs under a limit, 100 keys": (lambda n: jobs.limited(n % 100, 0), 5000, 1),
    "Jobs that report progress 100 times": (lambda n: jobs.reporting(100), 2000, 1),
}  # fmt: skip


async def shapes(db):
    """From the first dispatch to the last outcome, in one process."""
    logging.disable(logging.WARNING)
    rows = []
    async with Runtime(db) as runtime:
        await runtime.run(batch([jobs.in_process(n) for n in range(8)]))  # starts the children
        for label, (plan, count, each) in _SHAPES.items():
            began = time.perf_counter()
            await dispatch_all(runtime, map(plan, range(count)))
            await runtime.drain()
            rows.append((f"{label}, jobs/s", count * each / (time.perf_counter() - began)))
        assert (await runtime.stats()).failed == 0
    return rows


async def crowds(db):
    async with Runtime(db, concurrency=10_000) as runtime:
        sleepers = await seconds(runtime.run(batch(jobs.sleep(2) for _ in range(10_000))))
        began = time.perf_counter()
        handles = await runtime.dispatch_many([jobs.plus_one(n) for n in range(10_000)])
        assert sum(await asyncio.gather(*handles)) == sum(range(1, 10_001))
        awaited = time.perf_counter() - began
    return [
        ("10,000 jobs that sleep 2 s at once, s", sleepers),
        ("10,000 handles dispatched and awaited at once, s", awaited),
    ]


async def workers(db):
    rows = []
    async with Runtime(db, work=False) as client:
        for count in (1, 2, 4):
            await dispatch_all(client, map(jobs.nothing, range(60_000)))
            with in_background(serve, db, {}, count=count):
                began = time.perf_counter()
                while await anext(client.find(status=["pending", "running"]), None):
                    await asyncio.sleep(0.02)
                rate = 60_000 / (time.perf_counter() - began)
            rows.append((f"Queued jobs, {count} worker{'s' * (count > 1)}, jobs/s", rate))
    return rows
