"""Ordinary jobs: retries, a timeout, a dataclass, one `await` and a result.

They do next to nothing else, so that what is timed is the runtime.
"""

import asyncio
import time
from functools import partial

from asyncjobs import PREVIOUS, Limit, chain, flow, job, step

from .orders import Order, an_order, total

ordinary = partial(job, retries=3, timeout=60)


@ordinary()
async def price(order: Order) -> float:
    await asyncio.sleep(0)
    return total(order)


@ordinary()
async def add_fee(amount: float) -> float:
    await asyncio.sleep(0)
    return amount + 1


@ordinary()
async def count(results: list[float]) -> int:
    await asyncio.sleep(0)
    return len(results)


@ordinary(timeout=7200)
async def slow(order: Order, seconds: float) -> float:
    await asyncio.sleep(seconds)
    return total(order)


@ordinary()
async def start_time(order: Order) -> float:
    started = time.time()
    await asyncio.sleep(0)
    return started


@ordinary(limit=Limit(1, key="key"), timeout=7200)
async def limited(order: Order, key: int, seconds: float = 0) -> float:
    await asyncio.sleep(seconds)
    return total(order)


def a_call(number):
    return price(an_order(number))


def a_chain(number, steps=3):
    return chain(a_call(number), *(add_fee(PREVIOUS) for _ in range(steps - 1)))


def a_flow(number):
    return flow(
        step("price", a_call(number), next="fee"),
        step("fee", add_fee(PREVIOUS), next="tax"),
        step("tax", add_fee(PREVIOUS)),
    )
