"""One seed: a random plan, random moves, and then all the help that it needs to end."""

import asyncio
import contextlib
import itertools
from functools import partial
from random import Random
from unittest.mock import patch

from asyncjobs import InvalidState, Runtime
from asyncjobs._base.time import SECOND
from asyncjobs._client.results import rebuild
from asyncjobs._operations import timers, workspace
from asyncjobs._queries.loading import Loader
from asyncjobs._queries.results import results
from asyncjobs._rules import tree
from asyncjobs._rules.kinds import job
from asyncjobs._values.codec import OPEN
from asyncjobs.testing import Clock

from ...support.waiting import deadline, listed
from ..stage import plain
from .judge import Judge
from .plans import PAUSE, SIGNALS, TURNS, Shaper, actors, build, shapes
from .view import View, is_at_rest

MOST_MOVES = 40
_ENDED = "completed", "failed", "cancelled"


async def play(seed, db, workers=1):
    random, clock = Random(seed), Clock()
    async with contextlib.AsyncExitStack() as stack:
        chunk = random.choice([1, 250, 250])
        for module in (tree, timers, workspace):
            stack.enter_context(patch.object(module, "CHUNK", chunk))
        stack.enter_context(patch.object(job, "_HOISTED_FROM", random.choice([0, 8])))
        options = {"clock": clock, "cancel_timeout": 80, "durability": "process", "keep": None}
        runtimes = [await stack.enter_async_context(Runtime(db, **options)) for _ in range(workers)]
        game = Game(random, runtimes, clock)
        try:
            await game.play()
        except Exception as error:
            error.add_note("\n".join([f"seed {seed}", *game.story]))
            raise
        finally:
            await game.clear_up()


class Game:
    def __init__(self, random, runtimes, clock):
        self._random, self._runtimes, self._clock = random, runtimes, clock
        self._runtime, self._judge, self._is_paused = runtimes[0], Judge(), False
        self._read, self._numbers = self._runtime._session.client.read, itertools.count(1)
        shapes.clear()
        self._shape = Shaper(random).shape()
        self.story = [self._shape.outline()]

    async def play(self):
        random = self._random
        self._root = await self._runtime.dispatch(build(self._shape))
        await self._look()
        meddling, self._failing = random.choice([0.1, 0.3, 0.5]), random.choice([0.1, 0.2, 0.4])
        meddlings = [self._cancel] * 3 + [self._restart] * 3 + [self._pause] * 2
        meddlings += [self._stop, self._send, self._pass_time, self._forget]
        for _ in range(MOST_MOVES):
            if self._status == "completed" and not any(map(self._is_setback, self._view.nodes)):
                break
            if self._status in (*_ENDED, "stopped") and random.random() < 0.8:
                await self._restart()
            else:
                await (random.choice(meddlings) if random.random() < meddling else self._help)()
            await self._look()
        self._failing = 0
        for _ in range(20 * len(shapes)):
            if self._status in _ENDED:
                return await self._check_listings()
            if self._status == "stopped":
                await (self._root.restart if random.random() < 0.7 else self._root.cancel)()
            await self._help()
            await self._look()
        raise AssertionError("it does not end")

    async def clear_up(self):
        await self._root.delete(force=True)
        await self._runtime.resume(TURNS)
        async with deadline(lambda: actors):
            while actors or await self._read(lambda tx: tx.rows("SELECT id FROM asyncjobs_nodes")):
                while actors:
                    actors.popitem()[1].cue.set_result(None)
                await asyncio.sleep(0.001)

    @property
    def _status(self):
        return self._view.snapshot[self._view.root].status

    async def _look(self):
        async with deadline(lambda: "it does not come to rest"):
            while not await self._read(partial(is_at_rest, self._is_paused)):
                await asyncio.sleep(0.001)
        self._view = view = await self._read(partial(View.read, self._shape))
        running = [view.label(view.by_id[id]) for id in actors]
        self.story.append(f"    {self._status} {running}")
        await self._judge.check(view, self._result_of)

    async def _result_of(self, node):
        stored = await self._read(lambda tx: results(Loader(tx), [node.id]))
        return plain(await rebuild(stored[node.id], self._read, OPEN))

    async def _check_listings(self):
        view = self._view
        failures = [view.by_id[each.id] for each in await listed(self._root.failures())]
        for plan in self._judge.failed_undos():
            undo = view.callbacks(plan)[0]
            is_listed = any(undo in failed.path() for failed in failures)
            assert is_listed or undo.state.outcome == "cancelled", f"{view.label(undo)} is unlisted"
        assert failures or self._status != "failed", "it failed, and lists no failure"
        await self._root.history()

    async def _help(self):
        waits = [n for n in self._view.nodes if self._view.snapshot[n].message]
        moves = [self._finish] * 3 * len(actors) + [self._pause] * self._is_paused
        moves += [self._send, self._pass_time] * bool(waits)
        await self._random.choice(moves or [self._pass_time])()

    async def _finish(self):
        id = self._random.choice(sorted(actors, key=lambda id: actors[id].label))
        value = None
        if self._random.random() >= self._failing:
            value = f"{actors[id].label}#{next(self._numbers)}"
            self._judge.note_return(id)
        self.story.append(f"finish {actors[id].label}: {value}")
        actors.pop(id).cue.set_result(value)

    async def _send(self):
        signal = self._random.choice(SIGNALS)
        value = f"{signal.name} {next(self._numbers)}"
        self.story.append(f"send {value}")
        key = self._random.choice([None, value])
        with contextlib.suppress(InvalidState):
            await self._root.send(signal, value, key=key)
            self._judge.sent.append(value)
            if key:
                await self._root.send(signal, "again", key=key)

    async def _pass_time(self):
        self.story.append("time passes")
        # `advance` would wait for the running jobs. A resume has the workers look at their timers.
        self._clock._now += self._random.choice([PAUSE // 2, PAUSE]) * SECOND
        await self._runtime.resume("default")

    async def _pause(self):
        self._is_paused = not self._is_paused
        self.story.append(f"turns are paused: {self._is_paused}")
        await (self._runtime.pause if self._is_paused else self._runtime.resume)(TURNS)

    async def _forget(self):
        self.story.append("workflows leave memory")
        for runtime in self._runtimes:
            runtime._session.worker.executions.close()

    async def _stop(self):
        self.story.append("stop")
        await self._root.stop()

    async def _cancel(self):
        _, handle = await self._choose("cancel", lambda node: node.finished_at is None)
        await handle.cancel(interrupt=self._random.random() < 0.8)

    async def _restart(self):
        node, handle = await self._choose("restart", self._is_setback)
        try:
            await handle.restart()
            self._judge.note_restart(node)
        except InvalidState as refusal:
            self.story.append(f"  {refusal}")

    def _is_setback(self, node):
        return self._view.snapshot[node].status in ("failed", "cancelled", "stopped")

    async def _choose(self, verb, is_apt):
        view, chance = self._view, self._random.random()
        nodes = [n for n in view.nodes if all(each.role is None for each in n.path())]
        apt = [node for node in nodes if is_apt(node) or chance > 0.8]
        node = view.root if chance < 0.35 else self._random.choice(apt or nodes)
        self.story.append(f"{verb} {view.label(node)}")
        return node, await self._runtime.get(view.snapshot[node].id)
