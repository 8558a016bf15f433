"""Short trials of the controls whose promises show in results: debouncing, members' keys,
`max_failures`, `update`, carried variables and stored schedules."""

import asyncio
import contextlib
import itertools
import secrets
from collections import Counter
from contextvars import ContextVar
from datetime import UTC, datetime

from asyncjobs import (
    Debounce,
    InvalidState,
    JobFailed,
    NotFound,
    batch,
    chain,
    current,
    job,
)

from . import ledger
from .jobs import Planned
from .orders import insist, listed

request = ContextVar("torture.request", default=0)
CARRIED = [request]

_PAGES, _MOST_FAILURES, _TICKS = 16, 3, 3


@job(debounce=Debounce(0.05, key="document"))
async def reindex(document: str, version: int) -> int:
    return version


@job
async def crawl(page: int) -> int:
    links = [(2 * page + side) % _PAGES for side in (0, 1)]
    await current().batch.add([crawl(link).options(key=str(link)) for link in links])
    await asyncio.sleep(0.002)
    return page


@job
async def import_row(is_bad: bool) -> None:
    if is_bad:
        raise Planned


@job
async def read_request() -> int:
    return request.get()


@job
async def tick() -> float:
    return current().scheduled_at.timestamp()


class Trials:
    """Each trial gives what it got and what it should have got, and its work is then deleted."""

    def __init__(self, client, random):
        self._client, self._random = client, random
        self.all = [self.debounce, self.member_keys, self.max_failures, self.update, self.schedule]
        self._tags = (f"trial-{secrets.token_hex(4)}-{number}" for number in itertools.count())
        self.problems, self.counts = {}, Counter()

    async def keep_busy(self, seconds, patience):
        deadline = asyncio.get_running_loop().time() + seconds

        async def repeat(trial):
            while asyncio.get_running_loop().time() < deadline:
                await self.run(trial, patience)
                await asyncio.sleep(0.2)

        await asyncio.gather(*map(repeat, self.all))

    async def run(self, trial, patience):
        ledger.write("trial", tag := next(self._tags))
        try:
            async with asyncio.timeout(patience):
                got, expected = await trial(tag)
        except (JobFailed, NotFound, InvalidState, TimeoutError) as error:
            got, expected = repr(error), "an outcome"
        ledger.write("tried", tag)
        if not await self._clear_away(tag) and got != expected:
            self.problems[tag] = f"{trial.__name__}: {tag} gave {got}, not {expected}"
        self.counts["trials of controls"] += 1

    def check(self, lines):
        """A failover may take back any part of a trial that was under way during its lag."""
        under_way, excused, is_lagging = set(), set(), False
        for line in lines:
            if line.event == "trial":
                under_way.add(line.subject)
            elif line.event in ("lag", "failover"):
                is_lagging = line.event == "lag"
            if is_lagging:
                excused |= under_way
            if line.event == "tried":
                under_way.remove(line.subject)
        self.counts["trials excused by a failover"] = len(excused)
        return [problem for tag, problem in self.problems.items() if tag not in excused]

    async def debounce(self, tag):
        """Each call is served by a run with its own version, or a later one."""
        handles = []
        for version in range(5):
            handles.append(await self._dispatch(tag, reindex(tag, version)))
            await asyncio.sleep(self._random.choice([0, 0.06]) * (version > 0))
        served = [await _result(handle) for handle in handles]
        return served, [max(version, each) for version, each in enumerate(served)]

    async def member_keys(self, tag):
        handle = await self._dispatch(tag, batch([crawl(0).options(key="0")]))
        return sorted(await _result(handle)), list(range(_PAGES))

    async def max_failures(self, tag):
        async def status_with(bad):
            rows = [import_row(index < bad) for index in range(10)]
            plan = batch(rows, allow_failures=True, max_failures=_MOST_FAILURES)
            return (await insist((await self._dispatch(tag, plan)).wait)).status

        statuses = [await status_with(bad) for bad in (_MOST_FAILURES, _MOST_FAILURES + 1)]
        return statuses, ["completed", "failed"]

    async def update(self, tag):
        with request.set(number := self._random.randrange(1, 10**6)):
            handle = await self._dispatch(tag, chain(read_request()).options(delay=3600))
        await insist(lambda: handle.update(at=datetime.now(UTC)))
        return await _result(handle), number

    async def schedule(self, tag):
        """No tick is fired twice, whichever workers race for it or die at it."""
        schedules, plan = self._client.schedules, tick().options(tags=[tag])
        await insist(lambda: schedules.set(tag, 0.2, plan, overlap=True))
        try:
            while len(await self._stored(tag)) < _TICKS:
                await insist(lambda: schedules.get(tag))  # a failover may have lost it
                await asyncio.sleep(0.1)
        finally:
            with contextlib.suppress(NotFound):
                await insist(lambda: schedules.delete(tag))
        ticks = sorted([await _result(handle) for handle in await self._stored(tag)])
        return ticks, sorted(set(ticks))

    async def _dispatch(self, tag, plan):
        return await insist(lambda: self._client.dispatch(plan.options(tags=[tag])))

    async def _stored(self, tag):
        async def handles():
            return [await self._client.get(each.id) async for each in self._client.find(tag=tag)]

        return await insist(handles)

    async def _clear_away(self, tag):
        """Returns whether a job was given up because its workers kept dying."""
        failures = []
        with contextlib.suppress(NotFound):
            for handle in await self._stored(tag):
                failures += await insist(lambda handle=handle: listed(handle.failures()))
                await insist(lambda handle=handle: handle.delete(force=True))
        return any(each.error.type == "WorkerCrashed" for each in failures)


async def _result(handle):
    return await insist(lambda: handle)
