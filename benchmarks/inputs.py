"""An ordinary job with one thing changed, from the first dispatch to the last outcome."""

import asyncio
import logging
import tempfile
import time

import pydantic

from asyncjobs import Retry, Runtime, batch, current

from . import jobs
from .harness import (
    apart,
    dispatch_all,
    median_ms,
    require_no_failure,
    run_all,
    seconds,
    size,
    workers,
)
from .jobs import a_call, ordinary
from .orders import Order, an_order, order_fields, total
from .tables import Row

TITLE = "Other shapes of work"


class ItemModel(pydantic.BaseModel):
    article: str
    count: int
    price: float


class OrderModel(pydantic.BaseModel):
    number: int
    email: str
    country: str
    items: list[ItemModel]


@ordinary()
async def echo_model(order: OrderModel) -> OrderModel:
    await asyncio.sleep(0)
    return order


@ordinary()
async def render(order: Order) -> str:
    await asyncio.sleep(0)
    return f"{order.number:>9} " * 1000


@ordinary()
async def measure(text: str) -> int:
    await asyncio.sleep(0)
    return len(text)


@ordinary()
def in_thread(order: Order) -> float:
    return total(order)


@ordinary(process=True)
def in_process(order: Order) -> float:
    return total(order)


@ordinary()
async def second_time_lucky(order: Order) -> float:
    await asyncio.sleep(0)
    if current().attempt == 1:
        raise Retry(0)
    return total(order)


@ordinary()
async def reporting(order: Order) -> float:
    for done in range(100):
        current().progress(done, 100)
        await asyncio.sleep(0)
    return total(order)


async def passing_on(context, call_next):
    return await call_next()


_BARE = "An ordinary job"

# The plan for a number, how many such plans to run, and how many jobs one holds.
_SHAPES = {
    _BARE: (a_call, 10_000, 1),
    "A pydantic model in and out": (lambda n: echo_model(OrderModel(**order_fields(n))), 5000, 1),
    "A result of 10 KB": (lambda n: render(an_order(n)), 3000, 1),
    "An argument of 100 KB": (lambda n: measure(f"{n:100000}"), 500, 1),
    "In a thread": (lambda n: in_thread(an_order(n)), 5000, 1),
    "In a process": (lambda n: in_process(an_order(n)), 2000, 1),
    "Retried once": (lambda n: second_time_lucky(an_order(n)), 3000, 1),
    "Reporting progress 100 times": (lambda n: reporting(an_order(n)), 2000, 1),
    "In chains of three": (jobs.a_chain, 2500, 3),
    "In flows of three": (jobs.a_flow, 2000, 3),
}  # fmt: skip


def rows(store):
    for label in _SHAPES:
        yield Row(label, store.measure(rate, label), "/s")
    yield Row("With middleware", store.measure(rate, _BARE, [passing_on]), "/s")
    yield Row("Logging to a file at INFO", store.measure(rate_when_logging), "/s")
    yield Row("On asyncio's default loop", store.measure(rate_on_the_default_loop), "/s")
    with store.with_slow_sync(2000) as db:
        yield Row("With a sync that takes 2 ms more", apart(rate, db, _BARE), "/s")
        yield Row("The steps of one chain, with that sync", apart(steps_with_slow_sync, db), "/s")
    yield from store.measure(crowds)
    yield from store.measure(several_workers)


async def rate(db, shape, middleware=(), log_level=logging.ERROR, log_file=None):
    logging.basicConfig(level=log_level, stream=log_file)
    plan, count, jobs_in_each = _SHAPES[shape]
    async with Runtime(db, middleware=middleware) as runtime:
        await run_all(runtime, map(plan, range(8)))  # starts threads and child processes
        took = await seconds(run_all(runtime, map(plan, range(size(count)))))
        await require_no_failure(runtime)
    return size(count) * jobs_in_each / took


async def rate_when_logging(db):
    with tempfile.TemporaryFile("w") as file:
        figure = await rate(db, _BARE, log_level=logging.INFO, log_file=file)
        assert file.tell() > 0
    return figure


def rate_on_the_default_loop(db):
    return asyncio.run(rate(db, _BARE))


async def steps_with_slow_sync(db):
    async with Runtime(db) as runtime:
        took = await median_ms(lambda n: runtime.dispatch(a_call(n).options(delay=3600)), 5)
        assert took >= 2, "the sync has not been slowed"
        return size(200) / await seconds(runtime.run(jobs.a_chain(0, size(200))))


async def crowds(db):
    count, nap = size(10_000), size(2, quick=0.1)
    async with Runtime(db, concurrency=count) as runtime:
        sleepers = batch(jobs.slow(an_order(n), nap) for n in range(count))
        slept = await seconds(runtime.run(sleepers))
        began = time.perf_counter()
        await asyncio.gather(*await runtime.dispatch_many(map(a_call, range(count))))
        awaited = time.perf_counter() - began
    return [
        Row(f"{count:,} jobs that sleep {nap} s at once", slept, " s"),
        Row(f"{count:,} handles dispatched and awaited at once", awaited, " s"),
    ]


async def several_workers(db):
    found, count = [], size(20_000)
    async with Runtime(db, work=False) as client:
        for many in (1, 2, 4):
            await dispatch_all(client, map(a_call, range(count)))
            with workers(db, count=many):
                began = time.perf_counter()
                while await anext(client.find(status=["pending", "running"]), None):
                    await asyncio.sleep(0.02)
                figure = count / (time.perf_counter() - began)
            found.append(Row(f"Queued jobs, {many} worker{'s' * (many > 1)}", figure, "/s"))
    return found
