"""Plays a scenario on the real runtime. Jobs end only when told to, one at a time."""

import asyncio
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import asyncjobs
from asyncjobs import PREVIOUS, Failure, GiveUp, InvalidState, Runtime, Signal, current, job

from ..support.waiting import counts, listed
from .scenario import Expectation
from .shapes import Leave

PATIENCE = 30
"""Seconds until a difference from the model is taken to be lasting."""

stage: Stage


@dataclass
class Actor:
    id: str
    seen: tuple
    interruptions: int = 0
    cue: asyncio.Future = field(default_factory=asyncio.Future)


@job
async def act(label: str, previous: Any = None) -> Any:
    context = current()
    stage.starts[label] += 1
    value, outcome = f"{label}#{stage.starts[label]}", context.outcome and context.outcome.status
    actor = stage.actors[label] = Actor(context.id, (stage.starts[label], plain(previous), outcome))
    while not (actor.cue.done() or stage.ending.done()):
        try:
            await asyncio.wait([actor.cue, stage.ending], return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            actor.interruptions += 1
    succeeds, exit_status = actor.cue.result() if actor.cue.done() else (False, None)
    if not succeeds:
        raise GiveUp(value)
    if exit_status:
        context.set_exit_status(exit_status)
    returns = stage.shapes[label].returns
    return build(returns) if returns else value


def build(shape):
    members = [build(member) for member in shape.members]
    if shape.kind == "job":
        plan = act(shape.label, PREVIOUS) if shape.takes_previous else act(shape.label)
    elif shape.kind == "chain":
        plan = asyncjobs.chain(*members, name=shape.label)
    elif shape.kind == "race":
        plan = asyncjobs.race(members, name=shape.label)
    elif shape.kind == "wait":
        plan = Signal(shape.label, str).wait()
    elif shape.kind == "batch":
        options = {"allow_failures": shape.allow_failures, "concurrency": shape.concurrency}
        plan = asyncjobs.batch(members, name=shape.label, **options)
    else:
        steps = map(_step, shape.routes, members, shape.routes.values(), strict=False)
        plan = asyncjobs.flow(*steps, name=shape.label)
    for role, callback in shape.callbacks:
        plan = getattr(plan, role.replace("finally", "finally_"))(build(callback))
    return plan.options(rerun=True) if shape.rerun else plan


def _step(name, plan, route):
    def target(to):
        return getattr(asyncjobs, to.how)(to.detail) if isinstance(to, Leave) else to

    on = {pattern: target(to) for pattern, to in route.on.items()}
    return asyncjobs.step(name, plan, next=target(route.next), on=on)


def plain(value):
    if isinstance(value, Failure):
        return f"!{_reason(value)}"
    return [plain(each) for each in value] if isinstance(value, list) else value


def _reason(failure):
    return {"GiveUp": failure.message, "JobCancelled": "cancelled"}.get(failure.type, failure.type)


class Stage:
    def __init__(self, scenario, runtime):
        self.scenario, self.runtime = scenario, runtime
        self.shapes = {shape.label: shape for shape in scenario.shape.walk()}
        self.starts, self.actors, self.handles = Counter(), {}, {}
        self.ending = asyncio.Future()
        self.story = [repr(build(scenario.shape))]

    async def play(self):
        self.root = await self.runtime.dispatch(build(self.scenario.shape))
        try:
            await self._reach(self.scenario.first)
            for move in self.scenario.moves:
                self.story.append(f"{move.verb} {move.subject} {move.arguments} -> {move.answer}")
                assert await self._make(move) == move.answer
                await self._reach(move.then)
            await self._check_listings()
        except Exception as error:
            error.add_note("\n".join(self.story))
            raise
        finally:
            self.ending.set_result(None)
            await self.root.delete(force=True)

    async def _check_listings(self):
        for handle in self.handles.values():
            runs = [entry.run for entry in await handle.history()]
            assert runs == sorted(runs)
            if (await handle.snapshot()).status in ("completed", "failed", "cancelled"):
                ended = await listed(handle.as_completed())
                assert Counter(ended) == Counter(await listed(handle.members()))

    async def _make(self, move):
        if move.verb == "send":
            return await self.root.send(Signal(move.subject, str), *move.arguments)
        if move.verb == "finish":
            actor = self.actors.pop(move.subject)
            actor.cue.set_result(move.arguments)
            handle = await self.runtime.get(actor.id)
            async with asyncio.timeout(PATIENCE):
                while (now := await handle.snapshot()).running and not now.completed:
                    await asyncio.sleep(0.001)
            return None
        try:
            answer = await getattr(self.handles[move.subject], move.verb)(*move.arguments)
        except InvalidState as refusal:
            self.story.append(f"  {refusal}")
            assert move.verb == "restart"
            return False
        return answer is not False

    async def _reach(self, expected):
        loop = asyncio.get_running_loop()
        deadline = loop.time() + PATIENCE
        while (found := await self._observe(expected)) != expected and loop.time() < deadline:
            await asyncio.sleep(0.002)
        assert found.running == expected.running
        assert found.starts == expected.starts
        assert found.members == expected.members

    async def _observe(self, expected):
        self.handles, members, pages = {(): self.root}, {}, {}
        for address in expected.members:
            if address:
                above = address[:-1]
                if above not in pages:
                    pages[above] = await listed(self.handles[above].members())
                if len(pages[above]) < -address[-1]:
                    break
                self.handles[address] = pages[above][address[-1]]
            members[address] = await self._look(self.handles[address])
        running = {label: (*each.seen, each.interruptions) for label, each in self.actors.items()}
        return Expectation(running, dict(self.starts), members)

    async def _look(self, handle):
        now = await handle.snapshot()
        assert 0 <= now.progress <= 1 and (now.status != "completed" or now.progress == 1)
        ending = _reason(now.error) if now.status == "failed" else None
        if now.status == "completed":
            ending = await self._result(handle)
        status = "going" if now.status in ("pending", "running") else now.status.value
        return now.args["label"] if now.args else now.name, status, counts(now), ending

    async def _result(self, handle):
        # Not for ever: a member that is marked `rerun` may have begun again since its snapshot.
        waiter = asyncio.ensure_future(handle)
        while not (await asyncio.wait([waiter], timeout=0.1))[0]:
            if (await handle.snapshot()).status != "completed":
                waiter.cancel()
        return None if waiter.cancelled() or waiter.exception() else plain(waiter.result())


async def play(scenario, db):
    global stage
    async with Runtime(db, cancel_timeout=80, durability="process") as runtime:
        stage = Stage(scenario, runtime)
        await stage.play()
        assert runtime.healthy
    assert asyncio.all_tasks() == {asyncio.current_task()}
