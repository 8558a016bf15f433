"""Jobs for the tests of handles."""

import asyncio
from collections import defaultdict

from asyncjobs import current, job

latches = defaultdict(asyncio.Event)
"""By name. A test sets one to let the jobs that wait at it go on."""

ran = []


@job
async def square(n: int) -> int:
    return n * n


@job
async def note(text: str) -> str:
    ran.append(text)
    return text


@job
async def boom(message: str = "boom"):
    raise ValueError(message)


@job
async def held(latch: str) -> str:
    current().progress(1, 2, message="waiting")
    await latches[latch].wait()
    return latch
