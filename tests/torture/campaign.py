"""One round: dispatch and steer random plans under faults, let it all settle, and check."""

import asyncio
import contextlib
import itertools
import tempfile
from collections import Counter
from dataclasses import dataclass
from random import Random

from asyncjobs import InvalidState, NotFound, Runtime, StoreError

from . import jobs, ledger
from .application import write_beside
from .checker import Checker
from .faults import Faults
from .fleet import Fleet
from .order_checks import check_orders
from .orders import Orders
from .plans import random_plan
from .sharing import Sharing
from .stored import results_since
from .trials import CARRIED, Trials

_KILL_INTERVAL = 0.4


@dataclass
class Round:
    problems: list[str]
    counts: Counter
    lines: list[ledger.Line]


async def run_round(
    db,
    postgres,
    seed,
    seconds,
    *,
    plans=150,
    orders=20,
    with_faults=True,
    sabotage=None,
    patience=120,
):
    """`plans` and `orders` are how many of each are under way at once."""
    with tempfile.TemporaryDirectory(prefix="asyncjobs-torture-") as folder:
        with ledger.collecting(folder) as pipe:
            async with Runtime(db, work=False, carry=CARRIED) as client:
                user = User(client, Random(f"plans {seed}"))
                sharing = Sharing(user, Random(f"sharing {seed}"))
                shop = Orders(client, Random(f"orders {seed}"), user.counts)
                trials = Trials(client, Random(f"trials {seed}"))
                Faults.prepare(db, postgres)
                fleet = Fleet(db, pipe, 3 if with_faults else 1, sabotage)
                faults = Faults(Random(f"faults {seed}"), fleet, db, postgres)
                problems = []
                try:
                    async with asyncio.TaskGroup() as tasks:
                        tasks.create_task(user.keep_busy(seconds, plans, steers=with_faults))
                        tasks.create_task(sharing.keep_busy(seconds))
                        if with_faults:
                            tasks.create_task(shop.keep_busy(seconds, patience, orders))
                            tasks.create_task(trials.keep_busy(seconds, patience))
                            tasks.create_task(faults.inflict(seconds, _KILL_INTERVAL))
                        if with_faults and postgres is None:
                            problems = await write_beside(db, user, Random(seed), seconds)
                    endings, crashed = await user.settle(patience)
                finally:
                    deaths = fleet.close()
        lines, results = ledger.read(folder), results_since(db, faults.began)
    checker = Checker(lines, user.facts, endings, crashed, results)
    problems += checker.check() + [f"bug: a worker exited with {code}" for code in deaths]
    problems += sharing.check(checker.runs, lines) + trials.check(lines)
    found, user.counts["orders fully judged"] = check_orders(shop.all, checker.runs, lines)
    problems += found
    statuses = Counter(final.status.value for final in endings.values() if final is not None)
    totals = Counter(jobs=checker.job_count, plans=len(endings))
    return Round(problems, totals + faults.counts + user.counts + trials.counts + statuses, lines)


class User:
    """Dispatches plans, and cancels, stops and restarts some."""

    def __init__(self, client, random):
        self.client, self._random = client, random
        self._handles = {}
        self._tags = (f"p{number}" for number in itertools.count())
        self.facts, self.counts = {}, Counter()

    async def keep_busy(self, seconds, at_once, *, steers):
        loop = asyncio.get_running_loop()
        deadline, room = loop.time() + seconds, asyncio.Semaphore(at_once)
        following = set()
        with contextlib.suppress(TimeoutError):
            while True:
                # However short the round or slow the machine, the first ones are all dispatched.
                async with asyncio.timeout_at(deadline if len(following) >= at_once else None):
                    await room.acquire()
                    await asyncio.sleep(0)
                plan, facts = random_plan(self._random, next(self._tags))
                task = asyncio.create_task(self._follow(plan, facts, deadline, steers))
                following.add(task)
                task.add_done_callback(lambda _: room.release())
        await asyncio.gather(*following)

    async def _follow(self, plan, facts, deadline, steers):
        tag = facts.tag
        ledger.write("dispatch", tag)
        try:
            handle = await self.client.dispatch(plan)
        except StoreError:
            return
        self.acknowledge(handle, facts)
        with contextlib.suppress(NotFound):  # the checker judges whether it may be lost
            await self._steer(tag, handle, deadline, steers)

    def acknowledge(self, handle, facts):
        ledger.write("acknowledged", facts.tag)
        self._handles[facts.tag], self.facts[facts.tag] = handle, facts

    async def _steer(self, tag, handle, deadline, steers):
        random = self._random
        if steers and random.random() < 0.2:
            await asyncio.sleep(random.uniform(0, 0.3))
            how = random.choice(["cancel", "cancel", "stop"])
            with contextlib.suppress(StoreError):
                await getattr(handle, how)()
                self.counts[how] += 1
        for _ in range(2):
            try:
                async with asyncio.timeout_at(deadline):
                    final = await handle.wait()
            except TimeoutError:
                return
            if final.status == "completed" or not steers or random.random() < 0.5:
                return
            await self._restart(tag, handle)

    async def _restart(self, tag, handle):
        ledger.write("restart", tag)
        with contextlib.suppress(StoreError, InvalidState):
            await handle.restart()
            self.counts["restart"] += 1
        ledger.write("restart", tag)

    async def settle(self, patience):
        """With the faults over, every plan must end. One that has stopped is cancelled."""
        deadline, crashed = asyncio.get_running_loop().time() + patience, set()

        async def ending(tag, handle):
            try:
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout_at(deadline):
                        while (await handle.wait()).status == "stopped":
                            await handle.cancel()
                async for failed in handle.failures():
                    if failed.error.type == "WorkerCrashed":
                        crashed.add(failed.args.get("tag") or failed.args["tags"])  # if collected
                if (final := await handle.snapshot()).status == "completed":
                    for text in _texts_in(await handle):
                        ledger.write("received", tag, detail=jobs.value_in(text))
                return final
            except NotFound:
                return None

        endings = await asyncio.gather(*itertools.starmap(ending, self._handles.items()))
        self.counts["lost in failovers"] += endings.count(None)
        self.counts["given up after five crashes"] += len(crashed)
        return dict(zip(self._handles, endings, strict=True)), crashed


def _texts_in(result):
    if isinstance(result, list):
        return [text for member in result for text in _texts_in(member)]
    return [result] if isinstance(result, str) else []
