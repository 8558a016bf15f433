"""What a worker asks for, and which of the ready jobs that comes to."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

import msgspec

from .._plans.job import known_jobs
from .._queries.survey import Survey
from .._queries.workers import Profile
from .._rules import lines
from .._rules.node import Node

# Pools bound some of a worker's jobs. Besides these there is one for each queue that has its own
# concurrency. No queue's name starts with a tab.
THREADS, PROCESSES = "\tthreads", "\tprocesses"
SUSPECTS, LAST_CHANCE = "\tsuspects", "\tlast chance"
LENDERS = "\tlenders"
"""Jobs of the same name as one that has lent its slot. They would only lend it on."""

_POOL_OF_LINE = {lines.SUSPECT: (SUSPECTS,), lines.LAST_CHANCE: (LAST_CHANCE,)}

Candidate = tuple[int, int, int, str]
"""A ready job, in the order of taking: its queue's rank, its negated urgency, its id and line."""


class Demand(msgspec.Struct):
    total: int = 0
    at_once: int = 0
    """How many of them it has a slot for. The rest are claimed ahead."""
    pools: dict[str, int] = {}
    awaited: Collection[int] = ()
    """The roots of what its jobs wait for, which lent slots go to first."""
    lenders: Collection[str] = ()
    shares_taken: int | None = None
    """Slow jobs are divided among the workers. This is how often in a row it has left some."""


class Claimant:
    """A worker, as its claims see it."""

    def __init__(self, id: int, queues: Mapping[str, int] | None) -> None:
        self.id = id
        self.queues = queues
        """Each with its rank; None for all."""
        self.peers: Sequence[Profile] = ()
        self.last_tenants: dict[object, str] = {}
        """For each set of jobs that compete, the tenant that it served last."""

    def can_run(self, queue: str, name: str) -> bool:
        return name in known_jobs and (self.queues is None or queue in self.queues)

    def is_served(self, found: Survey, queue: str, name: str) -> bool:
        """Whether any worker would start such a job."""
        if queue in found.paused or name in found.snoozed:
            return False
        return self.can_run(queue, name) or any(peer.can_run(queue, name) for peer in self.peers)

    def unserved(self, found: Survey) -> list[str]:
        """The lines whose jobs hold permits to no purpose."""
        admitted = [line for line in found.heads if line[0] == lines.ADMITTED]
        return [n for n in admitted if not self.is_served(found, *lines.parse_job_line(n)[1:])]


class Room:
    """What is left of a demand, as jobs are taken."""

    def __init__(self, claimant: Claimant, demand: Demand, found: Survey) -> None:
        self._claimant, self._demand, self._found = claimant, demand, found
        self.total, self._pools = demand.total, dict(demand.pools)
        self._lines: dict[str, tuple[int, tuple[str, ...]] | None] = {}

    def pools(self, line: str) -> tuple[str, ...]:
        """Those that a job from this line takes a place in."""
        return (self._lines[line] or (0, ()))[1]

    def for_line(self, line: str, *, is_awaited: bool = False) -> int:
        if (known := self._lines.get(line, ())) == ():
            known = self._lines[line] = self._describe(line)
        if not known or self.total <= 0:
            return 0
        room = self.total
        for pool in known[1]:
            if not (is_awaited and pool == LENDERS):
                room = min(room, self._pools[pool])
        return room

    def candidate(self, line: str, priority: int, id: int) -> Candidate:
        return (
            (self._lines[line] or (0,))[0],
            -2 * priority - (line[0] == lines.UNDER_WAY),
            id,
            line,
        )

    def first_lines(self, most: int | None) -> list[Candidate]:
        """The heads of the lines with room, in order. Only as many lines as that are looked at."""
        heads = [(0, -priority, id, line) for line, (priority, id) in self._found.heads.items()]
        if ranks := self._claimant.queues:
            heads = [(ranks.get(lines.parse_job_line(h[3])[1], 0), *h[1:]) for h in heads]
        return list(islice((head for head in sorted(heads) if self.for_line(head[3]) > 0), most))

    def candidates(self, nodes: Iterable[Node], *, is_awaited: bool = False) -> list[Candidate]:
        """Those of the nodes that are in a line with room."""
        found: list[Candidate] = []
        ranks: dict[str, int | None] = {}
        for node in nodes:
            if (line := node.line) and line >= lines.PARKED:
                if line not in ranks:
                    has_room = self.for_line(line, is_awaited=is_awaited) > 0
                    ranks[line] = self.candidate(line, 0, 0)[0] if has_room else None
                if (rank := ranks[line]) is not None:
                    found.append((rank, -node.priority, node.id, line))
        return sorted(found)

    def take(self, line: str, count: int = 1) -> None:
        self.total -= count
        for pool in self.pools(line):
            self._pools[pool] -= count

    def choose(self, ordered: Iterable[Candidate], *, is_awaited: bool = False) -> list[Candidate]:
        """Take, in order, each that still fits."""
        chosen = []
        for each in ordered:
            if self.total <= 0:
                break
            if not self.pools(each[3]):
                self.total -= 1
            elif self.for_line(each[3], is_awaited=is_awaited) > 0:
                self.take(each[3])
            else:
                continue
            chosen.append(each)
        return chosen

    def copy(self) -> Room:
        other = Room(self._claimant, self._demand, self._found)
        other.total, other._pools, other._lines = self.total, dict(self._pools), self._lines
        return other

    def _describe(self, line: str) -> tuple[int, tuple[str, ...]] | None:
        prefix, queue, name = lines.parse_job_line(line)
        is_held = queue in self._found.paused or name in self._found.snoozed
        if is_held or not self._claimant.can_run(queue, name):
            return None
        job = known_jobs[name]
        pools = [queue] if queue in self._pools else []
        pools += [PROCESSES] if job.process else [] if job.is_async else [THREADS]
        pools += _POOL_OF_LINE.get(prefix, ())
        # One that holds permits is let through, as the awaited work may need those.
        pools += [LENDERS] * (name in self._demand.lenders and prefix != lines.ADMITTED)
        return self._claimant.queues[queue] if self._claimant.queues else 0, tuple(pools)
