"""Ordered, weighted and collected jobs of several tenants, and what the ledger must say of them."""

import asyncio
import contextlib
import itertools
import statistics
from collections import defaultdict

from asyncjobs import AsyncJobsError, Ordered, Rate, Snooze, batch, collect, current, job

from . import ledger
from .jobs import RETRIES, Planned, noted
from .plans import Facts

TOKENS, SPAN = 20, 0.1
BACKLOG = 60
_ACCOUNTS = 3


# A job whose workers keep dying fails, and would hold its account up for good.
@job(ordered=Ordered("account", skip_failed=True), retries=RETRIES, backoff=0.01)
async def in_order(tag: str, account: int, how: str) -> str:
    with noted(tag, None) as value:
        await asyncio.sleep(0.001)
        if current().attempt == 1 and how != "quick":
            raise Snooze(0.02) if how == "snooze" else Planned
    return value


@job(rate=Rate(TOKENS, SPAN, cost="tokens"))
async def weighted(tag: str, tokens: int, snoozes: bool = False) -> str:
    with noted(tag, None) as value:
        if snoozes and current().attempt == 1:
            raise Snooze(0.05, shared=True)
    return value


@collect(size=8, within=0.02)
async def gathered(tags: list[str]) -> None:
    for tag in tags:
        ledger.write("start", tag, tag)
    how = "paused"
    try:
        await asyncio.sleep(0.005)
        how = "returned"
    finally:
        for tag in tags:
            ledger.write(how, tag, tag)


class Sharing:
    """Its plans are the user's too, and so are held to all that the checker asks of those."""

    def __init__(self, user, random):
        self._user, self._random = user, random
        self._tags = (f"s{number}" for number in itertools.count())
        self._orders, self._costs, self._small = defaultdict(list), {}, []

    async def keep_busy(self, seconds):
        deadline = asyncio.get_running_loop().time() + seconds

        async def repeat(send, *arguments):
            """Each sends once, however short the round, and again when that has ended."""
            while True:
                handle = await send(*arguments)
                with contextlib.suppress(TimeoutError, AsyncJobsError):
                    async with asyncio.timeout_at(deadline):
                        await (handle.wait() if handle else asyncio.sleep(0.1))
                if asyncio.get_running_loop().time() >= deadline:
                    return

        feeds = [repeat(self._send_in_order, account) for account in range(_ACCOUNTS)]
        await asyncio.gather(*feeds, repeat(self._send_tenants), repeat(self._send_gathered))

    async def _send(self, tag, plan):
        ledger.write("dispatch", tag)
        with contextlib.suppress(AsyncJobsError):
            handle = await self._user.client.dispatch(plan)
            self._user.acknowledge(handle, Facts(tag))
            return handle
        return None

    async def _send_in_order(self, account):
        for how in self._random.sample(["quick"] * 4 + ["flaky", "snooze"], 6):
            call = in_order(tag := next(self._tags), account, how)
            if handle := await self._send(tag, call.options(priority=self._random.randrange(3))):
                self._orders[account].append(tag)
        return handle

    async def _send_tenants(self):
        large, small = next(self._tags), next(self._tags)
        costs = {f"{large}.{index}": self._random.randint(2, 5) for index in range(BACKLOG)}
        self._costs |= costs | {small: 1}
        members = [weighted(tag, cost, self._random.random() < 0.02) for tag, cost in costs.items()]
        if handle := await self._send(large, batch(members).options(tenant="large")):
            await self._send(small, weighted(small, 1).options(tenant="small"))
            self._small.append((small, large))
        return handle

    async def _send_gathered(self):
        tag = next(self._tags)
        return await self._send(tag, batch([gathered(f"{tag}.{index}") for index in range(20)]))

    def check(self, runs, lines):
        """`runs` are the checker's, by plan."""
        return [*self._check_order(runs), *self._check_rate(runs), *self._check_turns(runs, lines)]

    def _check_order(self, runs):
        for account, tags in self._orders.items():
            sure = [run for tag in tags for run in runs[tag] if not run.is_doubtful]
            for earlier, later in itertools.pairwise(sure):
                if earlier.tag != later.tag and later.start < earlier.end:
                    yield f"ordered: {later.tag} of account {account} overtook {earlier.tag}"

    def _check_rate(self, runs):
        weighed = [r for some in runs.values() for r in some if r.tag in self._costs]
        starts = sorted((run.time, self._costs[run.tag]) for run in weighed if not run.is_doubtful)
        for index, (first, _) in enumerate(starts):
            span = [cost for time, cost in starts[index : index + TOKENS] if time < first + SPAN]
            if sum(span) > TOKENS:
                yield f"cost: {sum(span)} tokens were taken in one span, not {TOKENS}"
                return

    def _check_turns(self, runs, lines):
        """By the median, as a kill may hold up the one job that was given its turn."""
        stored = {line.subject: at for at, line in enumerate(lines) if line.event == "acknowledged"}
        overtaken = [
            sum(stored[small] < run.start < runs[small][0].start for run in runs[large])
            for small, large in self._small
            if small in stored and runs[small]
        ]
        if overtaken and (usual := statistics.median_low(overtaken)) > BACKLOG // 3:
            yield f"turns: the small tenant's job waited for {usual} of the large one's"
