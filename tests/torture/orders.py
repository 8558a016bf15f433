"""Orders with signals, a race, undos and output, as chains and as workflows whose code changes."""

import asyncio
import contextlib
import itertools
import os
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

from asyncjobs import (
    PREVIOUS,
    InvalidState,
    NotFound,
    Signal,
    Snapshot,
    StoreError,
    batch,
    chain,
    changed,
    current,
    job,
    race,
    sleep,
    workflow,
)

from . import ledger
from .jobs import ORDER, VALUE_LENGTH, Planned, noted

EMITTED = 3
MOST_DIVERGENCES = 3
NOTHING = "0" * VALUE_LENGTH
_NEVER = 1e12

answer = Signal("answer", str)
born = 0.0
"""When this worker started. It has newer code than the runs that began before that."""


@job
async def act(tag: str, previous: Any = None, fails_until: float = 0) -> str:
    with noted(tag, previous) as value:
        for index in range(EMITTED):
            current().emit([value, index])
            await asyncio.sleep(0.002)
        if time.time() < fails_until:
            raise Planned
    return value


def _steps(tag, fails_until):
    """Functions from the result of one step to the next."""

    refund_fails_until = 0 if fails_until == _NEVER else fails_until - 1

    def undoable(name, fails_until=0):
        return act(f"{tag}.{name}").undo(act(f"{tag}.{name}!undo", PREVIOUS, fails_until))

    return [
        lambda _: act(f"{tag}.open"),
        lambda _: answer.wait(),
        lambda value: act(f"{tag}.first", value),
        lambda _: answer.wait(),
        lambda value: act(f"{tag}.second", value),
        lambda _: answer.wait(0.05, default=NOTHING),
        lambda value: act(f"{tag}.third", value),
        lambda _: undoable("reserve"),
        lambda _: race([undoable("left"), undoable("right"), sleep(3600)]),
        lambda value: act(f"{tag}.confirm", value),
        lambda _: sleep(0.02),
        lambda _: undoable("charge", refund_fails_until),
        lambda value: act(f"{tag}.ship", value, fails_until),
    ]


def is_newer_than(began):
    return born > began


@workflow
async def fulfil(tag: str, form: str, fails_until: float, mended: str) -> None:
    """Once the file `mended` is there, all workers have the same, sound code for it."""
    is_newer, is_rolled_out = is_newer_than(current().now.timestamp()), os.access(mended, os.F_OK)
    value = None
    try:
        if form == "unguarded" and is_newer and not is_rolled_out:
            await act(f"{tag}.audit")
        for index, step in enumerate(_steps(tag, fails_until)):
            has_audit = form == "guarded" and index == 3 and (is_newer or is_rolled_out)
            if has_audit and await changed("audit"):
                await act(f"{tag}.audit")
            value = await step(value)
    except asyncio.CancelledError:
        if form == "tidy":
            await act(f"{tag}.tidy")
        raise


@dataclass
class Order:
    tag: str
    form: str
    answers: list[str]
    random: Random
    final: Snapshot | None = None
    is_lost: bool = False
    has_crashed: bool = False
    divergences: int = 0
    streamed: list = field(default_factory=list)
    output: list = field(default_factory=list)

    @property
    def mended(self):
        return Path(tempfile.gettempdir(), f"asyncjobs-mended-{os.getpid()}-{id(self)}")


class Orders:
    def __init__(self, client, random, counts):
        self._client, self._random, self._counts = client, random, counts
        self._tags = (f"{ORDER}{number}" for number in itertools.count())
        self.all = []

    async def keep_busy(self, seconds, patience, at_once=20):
        """Each sends one, however short the round. All are followed until they have ended."""
        deadline = (loop := asyncio.get_running_loop()).time() + seconds

        async def repeat():
            while True:
                self.all.append(order := self.new_order())
                await self.see_through(order)
                self._counts["orders"] += 1
                if loop.time() > deadline:
                    return

        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout_at(deadline + patience):
                await asyncio.gather(*(repeat() for _ in range(at_once)))

    def new_order(self):
        form = self._random.choice(["chain", "plain", "tidy", "guarded", "unguarded"])
        answers = [self._random.randbytes(VALUE_LENGTH // 2).hex() for _ in range(2)]
        return Order(next(self._tags), form, answers, Random(self._random.random()))

    async def see_through(self, order):
        """Returns its handle."""
        random, now = order.random, time.time()
        fails_until = random.choice([0, 0, now + random.uniform(1, 4), _NEVER])
        if order.form == "chain":
            plan = chain(*(step(PREVIOUS) for step in _steps(order.tag, fails_until)))
        else:
            plan = fulfil(order.tag, order.form, fails_until, str(order.mended))
        plan = random.choice([plan, batch([chain(plan)])]).options(priority=1)
        ledger.write("dispatch", order.tag)
        handle = await insist(lambda: self._client.dispatch(plan, key=f"{order.tag} {now}"))
        try:
            await self._steer(order, handle)
            failures = await insist(lambda: listed(handle.failures()))
            order.has_crashed = any(each.error.type == "WorkerCrashed" for each in failures)
            order.output = await insist(lambda: listed(handle.output()))
        except NotFound:
            order.is_lost = True
        finally:
            order.mended.unlink(missing_ok=True)
        ledger.write("settled", order.tag)
        return handle

    async def _steer(self, order, handle):
        random, restarts = order.random, order.random.randrange(3)
        # A run that is cancelled while its code does not fit cannot clean up.
        cancels = order.form == "tidy" or (order.form in ("chain", "plain") and restarts == 1)
        if cancels:
            await self._follow(order, handle, 5, entries=random.randrange(9 * EMITTED))
            await insist(handle.cancel)
        while True:
            await self._follow(order, handle, 2)
            now = await insist(handle.snapshot)
            if now.status == "stopped":
                order.divergences += 1
                self._counts["diverged"] += 1
                order.mended.touch()
                if order.divergences > MOST_DIVERGENCES:
                    order.final = now
                    return
            elif not now.status.is_final:
                continue
            elif now.status == "completed" or not restarts:
                order.final = now
                return
            else:
                restarts -= 1
                await asyncio.sleep(random.uniform(0, 0.5))
            with contextlib.suppress(StoreError, InvalidState):
                await handle.restart()

    async def _follow(self, order, handle, seconds, entries=None):
        """Send each answer twice more, as a webhook would, and read on in the output."""
        for value in [value for value in order.answers for _ in range(2)]:
            with contextlib.suppress(InvalidState):
                await insist(lambda value=value: handle.send(answer, value, key=value))
        with contextlib.suppress(TimeoutError, StoreError):
            async with asyncio.timeout(seconds):
                after = order.streamed[-1].position if order.streamed else None
                async for entry in handle.output(after):
                    if len(order.streamed) == entries:
                        return
                    order.streamed.append(entry)


async def insist(call):
    while True:
        try:
            return await call()
        except StoreError:
            await asyncio.sleep(0.1)


async def listed(iterator):
    return [each async for each in iterator]
