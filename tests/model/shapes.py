"""Random trees of plans, described without the product's classes."""

import itertools
from dataclasses import dataclass, field

EXIT_STATUSES = [None, None, None, "LEFT", "LOST", "ODD"]
PATTERNS = ["FAILED", "FAILED", "FAILED", "COMPLETED", "LEFT", "L*", "LO??", "*"]


@dataclass(frozen=True)
class Leave:
    """A flow's `end`, `fail` or `stop`, with its argument."""

    how: str
    detail: str | None = None


@dataclass
class Route:
    next: str | Leave | None
    on: dict[str, str | Leave]


@dataclass
class Shape:
    kind: str
    label: str
    members: list[Shape] = field(default_factory=list)
    callbacks: list[tuple[str, Shape]] = field(default_factory=list)
    rerun: bool = False
    takes_previous: bool = False
    returns: Shape | None = None
    concurrency: int | None = None
    allow_failures: bool = False
    routes: dict[str, Route] = field(default_factory=dict)
    """By the label of a flow's member, which is also its step's name."""

    def walk(self):
        yield self
        for each in [*self.members, *(shape for _, shape in self.callbacks), self.returns]:
            if each is not None:
                yield from each.walk()


class Shaper:
    def __init__(self, random):
        self._random = random
        self._numbers = itertools.count(1)
        self._room = random.choice([4, 7, 10, 16])

    def _one_in(self, n):
        return self._random.randrange(n) == n - 1

    def shape(self, depth=0, has_input=False, needs_job=False):
        self._room -= 1
        kinds = ["chain", "batch", "batch", "flow", "race"] + ["job"] * (1 + 2 * depth)
        kinds += ["wait"] * bool(depth and not needs_job)
        kind = self._random.choice(kinds) if self._room > 0 else "job"
        shape = Shape(kind, f"{kind}{next(self._numbers)}", rerun=self._one_in(6))
        if kind == "job":
            shape.takes_previous = has_input
            if self._room > -3 and self._one_in(7):
                shape.returns = self.shape(depth + 1, has_input)
        elif kind == "flow":
            self._add_steps(shape, depth + 1, has_input)
        elif kind == "race":
            count = self._random.choice([2, 3, 1])
            shape.members = [self.shape(depth + 1, has_input, needs_job=True) for _ in range(count)]
        elif kind != "wait":
            for index in range(self._random.choice([2, 3, 1, 2, 4, int(needs_job)])):
                follows = has_input or (kind == "chain" and index > 0)
                shape.members.append(self.shape(depth + 1, follows, needs_job and index == 0))
        if kind == "batch":
            shape.concurrency = self._random.choice([None, None, 1, 2])
            shape.allow_failures = self._one_in(2)
        for role in ("then", "then", "catch", "catch", "finally", "finally"):
            if self._room > -4 and self._one_in(11):
                shape.callbacks.append((role, self.shape(depth + 2, has_input or role == "then")))
        return shape

    def _add_steps(self, flow, depth, has_input):
        handles_failures = self._one_in(2)
        for index in range(self._random.choice([2, 1, 3])):
            follows = has_input or (index > 0 and not handles_failures)
            flow.members.append(self.shape(depth, follows, needs_job=True))
        names = [member.label for member in flow.members]
        patterns = [each for each in PATTERNS if handles_failures or each != "FAILED"]
        for name, following in itertools.zip_longest(names, names[1:]):
            chosen = [self._random.choice(patterns) for _ in range(self._random.randrange(3))]
            route = Route(following, {pattern: self._target(names) for pattern in chosen})
            if self._one_in(4):
                route.next = self._target(names)
                if following is not None:  # every step must be reachable
                    route.on[self._random.choice(patterns)] = following
            flow.routes[name] = route

    def _target(self, names):
        leaves = [Leave("end"), Leave("end", "LEFT"), Leave("fail"), Leave("fail", "LOST")]
        stops = [Leave("stop"), Leave("stop", self._random.choice(names))]
        return self._random.choice([*leaves, *stops, *names, *names])
