"""Jobs that do next to nothing, so that what is timed is the runtime."""

import asyncio

from asyncjobs import Limit, Rate, Retry, current, job


@job
async def nothing(number: int) -> None:
    pass


@job
async def yielding(number: int) -> None:
    await asyncio.sleep(0)


@job
async def plus_one(number: int) -> int:
    return number + 1


@job
async def length(of: list[None]) -> int:
    return len(of)


@job
async def measure(text: str) -> int:
    return len(text)


@job
def in_thread(number: int) -> None:
    pass


@job(process=True)
def in_process(number: int) -> None:
    pass


@job(retries=1)
async def second_time_lucky(number: int) -> None:
    if current().attempt == 1:
        raise Retry(0)


@job
async def reporting(times: int) -> None:
    for done in range(times):
        current().progress(done, times)
        await asyncio.sleep(0)


@job
async def sleep(seconds: float) -> None:
    await asyncio.sleep(seconds)


@job(limit=Limit(1, key="key"))
async def limited(key: int, seconds: float) -> None:
    await asyncio.sleep(seconds)


@job(rate=Rate(1, 3600, key="key"))
async def hourly(key: int) -> None:
    pass
