"""The work that those databases hold. `python -m tests.releases.work FOLDER` writes a new pair."""

import asyncio
import logging
import sys
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

from asyncjobs import (
    PREVIOUS,
    Limit,
    Plan,
    Rate,
    Runtime,
    batch,
    chain,
    current,
    flow,
    job,
    step,
    stop,
)

from ..support.waiting import reaches
from .files import save_both

world = {"is_mended": False, "ran": []}


@dataclass
class Invoice:
    amount: Decimal
    sent: datetime


INVOICE = Invoice(Decimal("9.90"), datetime(2027, 1, 2, tzinfo=UTC))


@job(name="release.echo")
async def echo(invoice: Invoice) -> Invoice:
    world["ran"].append("echo")
    return invoice


@job(name="release.add")
async def add(a: int, b: int) -> int:
    world["ran"].append(f"add {a} {b}")
    return a + b


@job(name="release.measure")
async def measure(text: str) -> int:
    return len(text)


@job(name="release.fragile", retries=1, backoff=0)
async def fragile(value: int) -> int:
    if not world["is_mended"]:
        await current().save_checkpoint({"row": 7})
        raise ValueError("not yet")
    return value + current().checkpoint["row"]


@job(name="release.fan_out")
async def fan_out(count: int) -> Plan[list[int]]:
    world["ran"].append("fan_out")
    return batch([add(number, 100) for number in range(count)] + [fragile(0)])


@job(name="release.guarded", unique=True, limit=Limit(1), rate=Rate(100, 1))
async def guarded(number: int) -> int:
    return number


FINISHED = {
    "completed": echo(INVOICE).options(tags=["invoices"]),
    "failed": chain(add(1, 2), fragile(PREVIOUS), add(PREVIOUS, 1)).finally_(add(0, 0)),
    "flawed": batch((add(2, 2), fragile(1)), allow_failures=True, concurrency=1),
    "fanned out": fan_out(2),
    "stopped": flow(
        step("first", add(3, 3), next="second"),
        step("second", fragile(PREVIOUS), next="third", on={"FAILED": stop()}),
        step("third", add(PREVIOUS, 1)),
    ),
}
WAITING = {
    "pending": chain(add(4, 4), add(PREVIOUS, 1)).then(add(PREVIOUS, 50)),
    "delayed": add(5, 5).options(at=datetime(2100, 1, 1, tzinfo=UTC)),
    "gated": batch([guarded(1), guarded(2)]),
    "paused": add(6, 6).options(queue="paused"),
    "large": measure("long " * 2000),
    "cancelling": add(7, 7).finally_(add(8, 8)),
}


async def write(db):
    async with Runtime(db, keep=None) as runtime:
        runtime.schedule("0 0 29 2 *", add(9, 9), name="leap day")
        for key, plan in FINISHED.items():
            await (await runtime.dispatch(plan, key=key)).wait()
    async with Runtime(db, work=False) as client:
        await client.pause("paused")
        for key, plan in WAITING.items():
            handle = await client.dispatch(plan, key=key)
        await handle.cancel()
        await reaches(handle, status="cancelling")


def main(folder):
    logging.disable(logging.ERROR)
    # Keeps this machine's folders out of the stored tracebacks.
    fragile.fn.__code__ = fragile.fn.__code__.replace(co_filename="work.py")
    folder.mkdir()
    save_both(lambda db: asyncio.run(write(db)), folder / "jobs.sqlite", folder / "postgres.sql")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
