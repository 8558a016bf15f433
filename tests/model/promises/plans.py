"""Random shapes, and the plans that they stand for. No flow loops, so a label has one place."""

import asyncio
import itertools
from dataclasses import dataclass, field
from typing import Any

import asyncjobs
from asyncjobs import PREVIOUS, GiveUp, JobCancelled, JobFailed, Signal, current, job, workflow

from ..stage import plain

SIGNALS = [Signal(name, str) for name in ("north", "south")]
TURNS = "turns"
"""The queue of the workflows alone. Pausing it holds them between a step and their next turn."""
PAUSE = 10

shapes: dict[str, Shape] = {}
actors: dict[str, Actor] = {}
"""The jobs that are running, by id."""


@dataclass(eq=False)
class Shape:
    kind: str
    label: str
    parent: Shape | None
    role: str | None
    """That of a callback."""
    members: list[Shape] = field(default_factory=list)
    callbacks: list[Shape] = field(default_factory=list)
    traits: set[str] = field(default_factory=set)
    has_input: bool = False

    def path(self):
        return [self, *(self.parent.path() if self.parent else [])]

    def member_that(self, trait):
        return next((member for member in self.members if trait in member.traits), None)

    def outline(self, indent=""):
        lines = [f"{indent}{self.role or ''} {self.label} {' '.join(sorted(self.traits))}"]
        return "\n".join(lines + [s.outline(indent + "  ") for s in self.members + self.callbacks])


_TRAITS = {
    "batch": {"allows failures": 0.5, "one at a time": 0.2},
    "flow": {"goes past failures": 0.25, "stops": 0.1},
    "wait": {"south": 0.3, "times out": 0.6, "default": 0.4},
    "workflow": {"raises": 0.15, "only on cancel": 0.5},
}


class Shaper:
    def __init__(self, random):
        self._random, self._numbers = random, itertools.count(1)
        self._room = random.choice([4, 7, 10, 16])

    def shape(self, parent=None, has_input=False, role=None, kind=None):
        random, depth = self._random, len(parent.path()) if parent else 0
        self._room -= 1
        kinds = ["job"] * 6 + ["sleep", "wait", "wait"] if depth else ["job"]
        if self._room > 0:
            kinds += ["chain", "chain", "batch", "flow", "race", "workflow", "workflow"]
        kind = kind or random.choice(kinds)
        shape = Shape(kind, f"{kind}{next(self._numbers)}", parent, role, has_input=has_input)
        shapes[shape.label] = shape
        chances = {"rerun": 0.05, **_TRAITS.get(kind, {})}
        shape.traits = {trait for trait, chance in chances.items() if random.random() < chance}
        if kind not in ("job", "sleep", "wait"):
            self._add_members(shape)
        if kind in ("job", "workflow") and self._room > -3 and random.random() < 0.2:
            self._add(shape, has_input and kind == "job").traits.add("returned")
        for role, chance in {"then": 0.1, "catch": 0.07, "finally": 0.08, "undo": 0.4}.items():
            if self._room > -8 and random.random() < chance:
                # It begins with a job, so the moment before it ends can be observed.
                kind = "chain" if self._room > -2 and random.random() < 0.2 else "job"
                is_fed = has_input or role in ("then", "undo")
                shape.callbacks.append(self.shape(shape, is_fed, role, kind))
        return shape

    def _add_members(self, shape):
        random, is_workflow = self._random, shape.kind == "workflow"
        for index in range(random.choice([1, 2, 2, 3, 3])):
            has_input = (shape.has_input and not is_workflow) or (index and shape.kind == "chain")
            member = self._add(shape, bool(has_input), "job" if shape.role and not index else None)
            if is_workflow and random.random() < 0.2:
                member.traits.add("caught")
        if is_workflow and random.random() < 0.4:
            self._add(shape, False).traits.add("clean-up")

    def _add(self, shape, has_input, kind=None):
        shape.members.append(self.shape(shape, has_input, kind=kind))
        return shape.members[-1]


@dataclass
class Actor:
    label: str
    previous: Any
    cue: asyncio.Future = field(default_factory=asyncio.Future)
    """Its result, or None to fail."""


@job(queue="default")
async def perform(label: str, previous: Any = None) -> Any:
    actor = actors[current().id] = Actor(label, plain(previous))
    while not actor.cue.done():
        try:
            await asyncio.wait([actor.cue])
        except asyncio.CancelledError:
            continue
    if actor.cue.result() is None:
        raise GiveUp(label)
    returned = shapes[label].member_that("returned")
    return build(returned) if returned else actor.cue.result()


@workflow(queue=TURNS)
async def direct(label: str) -> Any:
    shape, value = shapes[label], None
    clean_up, returned = shape.member_that("clean-up"), shape.member_that("returned")
    try:
        for step in shape.members:
            try:
                value = value if step in (clean_up, returned) else await build(step)
            except JobFailed, JobCancelled:
                if "caught" not in step.traits:
                    raise
        if "raises" in shape.traits and str(value)[-1] in "13579":
            raise GiveUp(label)
    except (Exception, asyncio.CancelledError) as error:
        if clean_up and not (isinstance(error, Exception) and "only on cancel" in shape.traits):
            await build(clean_up)
        raise
    return build(returned) if returned else label


def build(shape):
    plan = _bare(shape, shape.label, shape.traits)
    for callback in shape.callbacks:
        plan = getattr(plan, callback.role.replace("finally", "finally_"))(build(callback))
    return plan.options(rerun=True) if "rerun" in shape.traits else plan


def _bare(shape, label, traits):
    if shape.kind == "job":
        return perform(label, PREVIOUS) if shape.has_input else perform(label)
    if shape.kind == "workflow":
        return direct(label)
    if shape.kind == "sleep":
        return asyncjobs.sleep(PAUSE)
    if shape.kind == "wait":
        default = {"default": "default"} if "default" in traits else {}
        return SIGNALS["south" in traits].wait(PAUSE if "times out" in traits else None, **default)
    members = [build(member) for member in shape.members]
    if shape.kind == "chain":
        return asyncjobs.chain(*members, name=label)
    if shape.kind == "race":
        return asyncjobs.race(members, name=label)
    if shape.kind == "batch":
        allowed, most = "allows failures" in traits, 1 if "one at a time" in traits else None
        return asyncjobs.batch(members, name=label, allow_failures=allowed, concurrency=most)
    names, steps = [member.label for member in shape.members], []
    for name, plan, following in itertools.zip_longest(names, members, names[1:]):
        on = {"FAILED": asyncjobs.stop()} if "stops" in traits else {}
        on = {"FAILED": following} if following and "goes past failures" in traits else on
        steps.append(asyncjobs.step(name, plan, next=following, on=on))
    return asyncjobs.flow(*steps, name=label)
