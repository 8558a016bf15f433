"""Jobs that say what they did, and that a test can make fail or hold up."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from asyncjobs import PREVIOUS, Signal, job

done: list[str] = []
broken: set[str] = set()
gates: dict[str, asyncio.Event] = defaultdict(asyncio.Event)


def reset():
    done.clear()
    broken.clear()
    gates.clear()


@dataclass
class Decision:
    ok: bool
    by: str = ""


approval = Signal("approval", Decision)
go = Signal("go")
number = Signal("number", int)


@job
async def do(what: str) -> str:
    if what in broken:
        raise ValueError(f"{what} is broken")
    done.append(what)
    return what


@job
async def take_back(what: str) -> None:
    await do.fn(f"un{what}")


@job
async def hold(what: str) -> str:
    """Runs until the test opens its gate."""
    done.append(f"{what} began")
    await gates[what].wait()
    return await do.fn(what)


@job
async def add(value: int, amount: int = 1) -> int:
    return value + amount


def undoable(what):
    return do(what).undo(take_back(PREVIOUS))
