"""Workflows, signals, undo and shared capacity, all in flight. Stores have these since 0.2.0.

`python -m tests.releases.coordination FOLDER` writes a new pair.
"""

import asyncio
import logging
import sys
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from asyncjobs import (
    PREVIOUS,
    Debounce,
    Rate,
    Runtime,
    Signal,
    Snooze,
    batch,
    chain,
    changed,
    collect,
    current,
    job,
    race,
    sleep,
    workflow,
)
from asyncjobs.testing import Clock

from .files import save_both

START = datetime(2027, 1, 4, tzinfo=UTC)
HOUR = timedelta(hours=1)

world = {"is_mended": False, "ran": []}
request_id = ContextVar("request_id")


@dataclass
class Decision:
    by: str


approval, number = Signal("approval", Decision), Signal("number", int)


@job(name="release.do")
async def do(what: str) -> str:
    if what.startswith("fragile") and not world["is_mended"]:
        raise ValueError("not yet")
    world["ran"].append(what)
    current().emit(what)
    return what


@workflow(name="release.order")
async def order() -> tuple[bool, str]:
    key = await do(str(current().uuid())).undo(do(PREVIOUS))
    is_new = await changed("ask")
    return is_new and len(key) == 36, (await approval.wait(timeout=HOUR * 48)).by


@workflow(name="release.tidy")
async def tidy() -> None:
    try:
        await approval.wait()
    finally:
        await sleep(HOUR)
        await do("tidied")


@job(name="release.loop")
async def loop(turn: int):
    return turn if turn == 12 else chain(sleep(HOUR * (turn == 10)), loop(turn + 1))


@job(name="release.in_order", ordered="account")
async def in_order(account: int, what: str) -> str:
    return await do.fn(what)


@job(name="release.debounced", debounce=Debounce(HOUR, key="doc"))
async def debounced(doc: int, text: str) -> str:
    return text


@collect(name="release.lengths", size=10, within=HOUR)
async def lengths(texts: list[str]) -> list[tuple[int, int]]:
    return [(len(text), len(texts)) for text in texts]


@job(name="release.costly", rate=Rate(10, per=HOUR, cost="tokens"))
async def costly(tokens: int) -> str:
    return request_id.get()


@job(name="release.snoozing")
async def snoozing() -> str:
    if not world["is_mended"]:
        raise Snooze(HOUR, shared=True)
    return "awake"


PLANS = {
    "order": order(),
    "tidy": tidy(),
    "early": chain(sleep(HOUR), number.wait()),
    "race": race([number.wait(), chain(sleep(HOUR), do("timer"))]),
    "undone": chain(do("a").undo(do("undo a")), do("b").undo(do("fragile undo")), do("fragile")),
    "loop": loop(0),
    "first": in_order(1, "fragile first"),
    "second": in_order(1, "second"),
    "collected": batch([lengths("a").options(key="a"), lengths("bb")]),
    "costly": batch([costly(7), costly(7)]).options(tenant="acme"),
    "snoozing": snoozing(),
}


async def write(db):
    clock = Clock(START)
    request_id.set("r-1")
    async with Runtime(db, keep=None, clock=clock, carry=[request_id]) as runtime:
        await runtime.schedules.set("hourly", HOUR * 1.5, do("tick"))
        handles = {key: await runtime.dispatch(plan, key=key) for key, plan in PLANS.items()}
        await handles["early"].send(number, 7, key="webhook")
        for text in ("old", "new"):
            await runtime.dispatch(debounced(1, text))
        await clock.advance(1)
        await handles["tidy"].cancel()
        await clock.advance(1)


def main(folder):
    logging.disable(logging.ERROR)
    for each in (do, in_order):  # keeps this machine's folders out of the stored tracebacks
        each.fn.__code__ = each.fn.__code__.replace(co_filename="coordination.py")
    files = folder / "coordination.sqlite", folder / "coordination.sql"
    save_both(lambda db: asyncio.run(write(db)), *files)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
