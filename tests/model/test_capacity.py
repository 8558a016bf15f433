"""Order, weighted rates and turns together, under random failures and steering.

The reference is one queue for each account. Each second, it says which jobs may start, and which
must have. It knows the runtime only by the starts that the jobs have noted.
"""

import asyncio
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asyncjobs import GiveUp, Handle, Rate, Retry, Runtime, Snooze, job
from asyncjobs._operations import admission
from asyncjobs.testing import Clock

from .test_model import quickly

TOKENS, SPAN, PAUSE = 10, 3, 2
_ERRORS = {"retry": Retry(PAUSE), "snooze": Snooze(PAUSE), "fail": GiveUp()}

calls, started = [], []


@dataclass(eq=False)
class Call:
    tenant: str | None
    account: int
    tokens: int
    script: list[str]
    """How its next attempts end, before one completes."""
    handle: Handle | None = None
    may_start_at: float = 0
    overtaken_by: Counter = field(default_factory=Counter)


@job(ordered="account", rate=Rate(TOKENS, SPAN, cost="tokens"), retries=9)
async def send(number: int, account: int, tokens: int) -> None:
    call = calls[number]
    started.append((call, how := call.script.pop(0) if call.script else "complete"))
    if how in _ERRORS:
        raise _ERRORS[how].with_traceback(None)


class Reference:
    def __init__(self):
        self.now, self.queues, self._spent = 0, defaultdict(list), []

    @property
    def heads(self):
        return [queue[0] for queue in self.queues.values() if queue]

    def check_second(self, starts):
        waited = [call for call in self.heads if call.may_start_at < self.now]
        for call, how in starts:
            assert call in self.heads and call.may_start_at <= self.now, "out of order"
            self._spent.append((self.now, call.tokens))
            if how == "complete":
                self.remove(call)
            else:
                call.may_start_at = float("inf") if how == "fail" else self.now + PAUSE
        free = TOKENS - sum(tokens for time, tokens in self._spent if time > self.now - SPAN)
        assert free >= 0, "over the rate"
        waiting = [call for call in self.heads if call.may_start_at <= self.now]
        assert not waiting or max(call.tokens for call in waiting) > free, "idle for no reason"
        served = Counter(call.tenant for call, _ in starts)
        for call in waited:
            call.overtaken_by = Counter() if served[call.tenant] else call.overtaken_by + served
            assert max(call.overtaken_by.values(), default=0) <= 1, "out of turn"

    def remove(self, call):
        queue = self.queues[call.account]
        if queue[0] is call and len(queue) > 1:
            queue[1].may_start_at = self.now
        queue.remove(call)


async def play(random, db):
    calls.clear()
    reference, clock = Reference(), Clock(datetime(2030, 1, 1, tzinfo=UTC))
    async with Runtime(db, clock=clock) as runtime:

        async def settle(seconds):
            await clock.advance(seconds)
            reference.now += seconds
            reference.check_second(started[:])
            started.clear()

        async def dispatch():
            account = random.randrange(8)
            script = random.choices([*_ERRORS], k=random.choice([0, 0, 0, 1, 2]))
            call = Call([None, "a", "a", "b"][account % 4], account, random.randint(1, 9), script)
            calls.append(call)
            call.may_start_at = reference.now
            reference.queues[account].append(call)
            plan = send(len(calls) - 1, account, call.tokens).options(tenant=call.tenant)
            call.handle = await runtime.dispatch(plan)

        async def steer():
            call = random.choice([call for queue in reference.queues.values() for call in queue])
            has_failed = call.may_start_at == float("inf")
            if has_failed and random.random() < 0.7:
                call.may_start_at = reference.now
                await call.handle.restart()
            else:
                reference.remove(call)
                await (call.handle.delete() if has_failed else call.handle.cancel())

        for _ in range(25):
            for _ in range(random.randrange(3)):
                await (steer() if reference.heads and random.random() < 0.25 else dispatch())
                await settle(0)
            await settle(1)
        await runtime.pause("default")  # the next example has the same store
        for call in calls:
            if call in reference.queues[call.account]:
                await call.handle.delete(force=True)
        await runtime.resume("default")
        await clock.advance(SPAN)
        started.clear()


@pytest.mark.parametrize("chunk", [1, 250])
@settings(quickly, max_examples=1)
@given(st.randoms(use_true_random=True))
def test_order_rates_and_turns_agree_with_the_reference(db, monkeypatch, chunk, random):
    monkeypatch.setattr(admission, "CHUNK", chunk)
    asyncio.run(play(random, db))
