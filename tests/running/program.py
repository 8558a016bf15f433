"""A script for the tests to run: `program.py SCENE LEDGER [DB [KEY]]`."""

import asyncio
import os
import sys
import time

import asyncjobs
from asyncjobs import Runtime, chain, current, job

scene, ledger, *rest = sys.argv[1:]
options = dict(zip(["db", "key"], rest, strict=False))


def record(line):
    with open(ledger, "a") as file:
        print(line, file=file)


@job
async def first() -> None:
    record("first")
    print("[/printed]", end="", flush=True, file=sys.stderr)
    print(file=sys.stderr)


@job
async def waits(name: str) -> str:
    record(f"{name} began")
    current().progress(1, 2, "[red]half\x1b[2J")
    while not os.path.exists(f"{ledger}.{name}"):
        await asyncio.sleep(0.005)
    return "the result"


@job
def sleeps() -> None:
    record("work began")
    time.sleep(600)


@job
async def blocks() -> None:
    record("work began")
    time.sleep(600)


@job
async def fails() -> None:
    raise ValueError("no good")


@job
async def tidy() -> None:
    record(f"tidied after {current().outcome.status}")


async def serve():
    async with Runtime(**options) as runtime:
        await runtime.run(blocks(), key="blocker")


if scene == "server":
    asyncio.run(serve())
elif scene == "bare loop":
    asyncio.new_event_loop().run_until_complete(serve())
else:
    work = {"thread": sleeps(), "blocking": blocks(), "failing": fails()}.get(scene, waits("work"))
    plan = chain(first(), work, name="errand")
    last = waits("finally") if scene == "slow finally" else tidy()
    print(asyncjobs.run(plan.finally_(last), cancel_timeout=0.1, **options))
