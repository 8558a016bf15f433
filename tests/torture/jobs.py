"""The campaign's jobs. Each writes its start and its end to the ledger."""

import asyncio
import contextlib
import secrets
import time
from typing import Any

from asyncjobs import Limit, Plan, Rate, Snooze, batch, current, job

from . import ledger

RETRIES = 1
LIMIT = 2
RATE, RATE_SPAN = 40, 0.2


class Planned(Exception):
    pass


@contextlib.contextmanager
def noted(tag, previous):
    """Yields a value that only this attempt returns, which shows whose outcome was recorded."""
    id, value = current().id, secrets.token_hex(4)
    ledger.write("start", tag, id, previous if isinstance(previous, str) else "-")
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
