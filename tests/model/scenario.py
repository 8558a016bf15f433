"""A random plan and random moves, each with what the reference model expects to follow."""

from dataclasses import dataclass

from .reference import HARD
from .shapes import EXIT_STATUSES, Shape, Shaper
from .world import World

MOST_MOVES = 40


@dataclass
class Expectation:
    running: dict[str, tuple]
    """By label: which start this is, `PREVIOUS`, the outcome it sees, and its interruptions."""
    starts: dict[str, int]
    members: dict[tuple, tuple]
    """By address: the label, the status, the counts, and the result or the error."""


@dataclass
class Move:
    verb: str
    subject: str | tuple
    """The label of a running job or of a wait, or a member's address."""
    arguments: tuple
    answer: bool | None
    then: Expectation


@dataclass
class Scenario:
    shape: Shape
    first: Expectation
    moves: list[Move]


def make_scenario(random):
    shape = Shaper(random).shape()
    world = World(shape)
    scenario = Scenario(shape, _expect(world), [])
    meddling, failing = random.choice([2, 4, 8]), random.choice([2, 4, 8])
    for _ in range(MOST_MOVES):
        running = world.running()
        if (waits := world.waiting()) and random.randrange(3) == 0:
            wait = random.choice(waits)
            move = "send", wait.shape.label, (world.send(wait),), None
        elif running and random.randrange(meddling) < meddling - 1:
            job = random.choice(running)
            arguments = random.randrange(failing) < failing - 1, random.choice(EXIT_STATUSES)
            move = "finish", job.shape.label, arguments, world.finish(job, *arguments)
        else:
            move = _steer(world, random, is_idle=not running)
        if world.has_raced:
            break
        scenario.moves.append(Move(*move, _expect(world)))
        if world.root.status() == "completed" and not world.root.counts()["failed"]:
            break
    return scenario


def _steer(world, random, is_idle):
    verb = random.choice(["restart"] * (30 if is_idle else 3) + ["cancel", "cancel", "stop"])
    members = [each for each in world.visible() if verb != "cancel" or not _would_race(each[1])]
    if random.randrange(8):  # mostly where it has an effect
        is_apt = _has_setback if verb == "restart" else lambda node: node.phase != "ended"
        members = [each for each in members if is_apt(each[1])] or members
    address, node = random.choice(members)
    if verb == "cancel":
        interrupt = random.randrange(4) < 3
        return verb, address, (interrupt,), world.cancel(node, interrupt)
    return verb, address, (), world.stop() if verb == "stop" else world.restart(node)


def _has_setback(node):
    status = node.status()
    is_unfinished = status == "completed" and (node.is_owed or node.is_flawed())
    return (
        is_unfinished
        or status in ("failed", "cancelled")
        or (status == "stopped" and node.parent is None)
    )


def _would_race(node):
    """A cancel that waits in a batch yet to open meets its siblings just as they are starting."""
    batches = [each for each in node.path()[1:] if each.shape.kind in ("batch", "race")]
    return any(each.phase == "new" and not each.shape.allow_failures for each in batches)


def _expect(world):
    running = {
        job.shape.label: (
            world.starts[job.shape.label],
            job.previous,
            job.seen_outcome,
            int(job.cancel_level() == HARD),
        )
        for job in world.running()
    }
    members = {address: _look(node) for address, node in world.visible()}
    return Expectation(running, dict(world.starts), members)


def _look(node):
    status = node.status()
    ending = node.result() if status == "completed" else node.error if status == "failed" else None
    return node.shape.label, status, node.visible_counts(), ending
