"""Every control at once, on two runtimes, while work is steered at random."""

import asyncio
import contextlib
import random
from collections import Counter

from asyncjobs import InvalidState, Limit, Rate, Runtime, batch, current, job

inside, most = Counter(), Counter()


async def occupy(*places):
    inside.update(places)
    most.update(inside - most)
    try:
        await asyncio.sleep(0.002)
    finally:
        inside.subtract(places)


@job(
    unique="n",
    limit=Limit(2, name="two"),
    rate=Rate(3, per=0.01, key="user"),
    retries=1,
    backoff=0,
)
async def everything(user: int, n: int) -> None:
    await occupy("two", n)
    if current().attempt == 1 and n % 3 == 0:
        raise ValueError


@job(limit=Limit(2, name="two"), queue="other")
async def limited() -> None:
    await occupy("two")


async def test_no_bound_is_passed_and_no_place_is_lost(db):
    chance = random.Random(1)
    most.clear()

    def a_plan(n):
        call = everything(n % 3, n % 7)
        both = batch([call, limited()])
        return chance.choice([limited(), both, both.options(limit=Limit(1, name="plans"))])

    async with Runtime(db) as first, Runtime(db) as second:
        handles = []
        for n in range(60):
            runtime = chance.choice([first, second])
            handles.append(await runtime.dispatch(a_plan(n)))
            handle = chance.choice(handles[-10:])
            with contextlib.suppress(InvalidState):
                await chance.choice([handle.cancel, handle.stop, handle.restart, handle.snapshot])()
            await chance.choice([runtime.pause, runtime.resume])(
                chance.choice(["default", "other"])
            )
        for queue in ("default", "other"):
            await first.resume(queue)

        async def complete(handle):
            while (await handle.wait()).status != "completed":
                await handle.restart()

        await asyncio.gather(*map(complete, handles))
        await first.drain()
        assert not any(queue.pending for queue in (await first.stats()).queues.values())
    assert most.pop("two") == 2 and set(most.values()) == {1}
