"""The campaign's jobs. Each writes its start and its end to the ledger."""

import asyncio
import contextlib
import json
import secrets
import time
from typing import Any

from asyncjobs import AsyncJobsError, Limit, Plan, Rate, Snooze, batch, current, job

from . import ledger

RETRIES = 1
LIMIT = 2
RATE, RATE_SPAN = 40, 0.2
VALUE_LENGTH = 8
CHILD = "child-"
"""How the tag of a job begins that another job dispatched. It is a plan of its own."""
ORDER = "order-"
"""How an order's tag begins. Its steps may be undone and run again, so it has its own checks."""

_DOCUMENT = json.dumps([{"number": number} for number in range(10_000)])


class Planned(Exception):
    pass


def value_in(text):
    """A large text is one value many times over. If it is not, no job returned it."""
    value = text[:VALUE_LENGTH]
    return value if text == value * (len(text) // VALUE_LENGTH) else "damaged"


def child_of(tag):
    return CHILD + tag.replace(".", "-")


@contextlib.contextmanager
def noted(tag, previous):
    """Yields a value that only this attempt returns, which shows whose outcome was recorded."""
    id, value = current().id, secrets.token_hex(VALUE_LENGTH // 2)
    ledger.write("start", tag, id, value_in(previous) if isinstance(previous, str) else "-")
    try:
        yield value
    except BaseException as error:
        ledger.write("raised" if isinstance(error, Planned) else "paused", tag, id)
        raise
    ledger.write("returned", tag, id, value)


@job(retries=RETRIES, backoff=0.01)
async def work(tag: str, how: str, previous: Any = None) -> str:
    with noted(tag, previous) as value:
        is_first = current().attempt == 1
        if how == "slow":
            await asyncio.sleep(0.05)
        elif how == "snooze" and is_first:
            raise Snooze(0.02)
        elif how == "fail" or (how == "flaky" and is_first):
            raise Planned
    return value


@job
def threaded(tag: str, previous: Any = None) -> str:
    with noted(tag, previous) as value:
        time.sleep(0.001)
    return value


@job
def crunching(tag: str, seconds: float, previous: Any = None) -> str:
    """It holds the GIL for milliseconds at a time."""
    with noted(tag, previous) as value:
        end = time.thread_time() + seconds
        while time.thread_time() < end:
            json.loads(_DOCUMENT)
    return value


@job
async def bulky(tag: str, ballast: str, previous: Any = None) -> str:
    """Its result is as large as its argument."""
    with noted(tag, previous) as value:
        if value_in(ballast) == "damaged":
            ledger.write("bug", detail=f"{tag} got a damaged argument")
    return value * (len(ballast) // VALUE_LENGTH)


@job(retries=RETRIES, backoff=0.01)
async def awaiting(tag: str, previous: Any = None) -> str:
    with noted(tag, previous) as value:
        try:
            result = await current().runtime.run(work(child_of(tag), "quick"))
        except AsyncJobsError:  # a fault refused the child, or lost it
            raise Planned from None
        ledger.write("received", child_of(tag), detail=result)
    return value


@job(limit=Limit(LIMIT, key="key"))
async def limited(tag: str, key: int, previous: Any = None) -> str:
    with noted(tag, previous) as value:
        await asyncio.sleep(0.005)
    return value


@job(rate=Rate(RATE, RATE_SPAN))
async def rated(tag: str, previous: Any = None) -> str:
    with noted(tag, previous) as value:
        return value


@job
async def fan_out(tag: str, count: int, previous: Any = None) -> Plan[list[str]]:
    def members():
        with noted(tag, previous):  # until its batch has been read, the job can be interrupted
            yield from (work(f"{tag}.{index}", "quick") for index in range(count))

    return batch(members())
