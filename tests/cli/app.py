"""The application that the command line's tests name as their APP."""

import asyncio
import multiprocessing
import os
import time
from pathlib import Path

from asyncjobs import Runtime, current, job

from ..support.ledger import record, record_pid

APP = f"{__name__}:runtime"

# `work` must work whatever the runtime's own `work` says.
runtime = Runtime(os.environ.get("ASYNCJOBS_DB", "unused.db"), work=False, shutdown_timeout=600)


@job(name="shop.mail.deliver")
async def deliver(to: str = "", password: str = "") -> str:
    current().log.info("delivering", to=to)
    return to


@job(name="shop.mail.bounce")
async def bounce(message: str = "no such user", password: str = "") -> None:
    raise RuntimeError(message)


@job(name="shop.post.bounce")
async def bounce_parcel() -> None:
    raise RuntimeError("nobody home")


@job(name="shop.refuse")
async def refuse() -> None:
    raise RuntimeError("refused")


@job(name="shop.note")
async def note(ledger: str, line: str) -> None:
    record(ledger, line)


@job(name="shop.hold")
async def hold(ledger: str) -> None:
    """Runs until the ledger says "go"."""
    record_pid(ledger, "holding")
    while "go" not in Path(ledger).read_text().splitlines():
        await asyncio.sleep(0.01)


@job(name="shop.block_thread")
def block_thread(ledger: str) -> None:
    record_pid(ledger, "holding")
    time.sleep(600)


@job(name="shop.block_loop")
async def block_loop(ledger: str) -> None:
    record_pid(ledger, "holding")
    time.sleep(600)


@job(name="shop.terminate_a_fork")
def terminate_a_fork() -> int | None:
    fork = multiprocessing.get_context("fork")
    child = fork.Process(target=lambda: (started.set(), time.sleep(600)))
    started = fork.Event()
    child.start()
    started.wait()
    child.terminate()
    child.join()
    return child.exitcode


@job(name="shop.delegate")
async def delegate() -> str:
    return await current().runtime.run(deliver("from the delegate"))


@job(name="shop.crunch", process=True)
def crunch(n: int) -> int:
    return n * n
