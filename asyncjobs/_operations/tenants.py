"""Choosing among ready jobs where some have tenants, which get a worker's slots in rotation."""

from collections import Counter
from collections.abc import Collection, Iterable
from functools import partial

from .._queries.rows import WITH_ARGS
from .._queries.tenants import Waiter, first_in_rotation, heads_of_shares, in_rotation
from .._rules.node import Node
from .._stores.sql import UNLESS_LOCKED
from .demand import Candidate, Claimant, Room
from .workspace import Workspace

_LINES_READ_IN_FULL = 8  # more lines share as much reading
_CONTESTS_KEPT = 1000


async def rotate_tenants(
    space: Workspace,
    claimant: Claimant,
    room: Room,
    lines: list[str],
    fresh: list[Candidate],
    taken: list[Candidate],
) -> tuple[list[Candidate], bool]:
    """The jobs, at hand and locked, and whether another worker got to some of them first.

    `fresh` are those that have just become ready in the workspace, and `taken` have been chosen.
    """
    rotation = _Rotation(claimant, room, [*lines, *(line for *_, line in fresh)])
    at_hand = {id: _waiter(space.nodes[id]) for _, _, id, _ in fresh}
    depth = _LINES_READ_IN_FULL * room.total // max(1, len(lines)) + 2
    while True:
        # One more than a pool has room for, to see whom it passes over.
        counts = {line: min(depth, room.total, room.for_line(line) + 1) for line in lines}
        stored = await first_in_rotation(space.tx, counts, rotation.last_in)
        waiting = {each.id: each for some in stored.values() for each in some} | at_hand
        edges = [some[-1] for line, some in stored.items() if _may_have_others(some, counts[line])]
        planned, served = rotation.choose(room.copy(), waiting.values(), edges)
        if len(planned) == room.total or all(len(some) < depth for some in stored.values()):
            break
        depth *= 4
    shares = Counter(each[:3] for each in planned if each.id not in at_hand)
    nodes = space.adopt(await heads_of_shares(space.tx, shares, WITH_ARGS, UNLESS_LOCKED))
    gone = {id for _, _, id, _ in taken}
    nodes = [node for node in nodes if node.id not in gone]
    locked = {id: _waiter(space.nodes[id]) for _, _, id, _ in room.candidates(nodes)}
    chosen, _ = rotation.choose(room, (locked | at_hand).values())
    rotation.remember(served)
    jobs = [room.candidate(each.line, each.priority, each.id) for each in chosen]
    return jobs, len(chosen) < len(planned)


class _Rotation:
    def __init__(self, claimant: Claimant, room: Room, lines: list[str]) -> None:
        self._last = claimant.last_tenants
        self._ranks = {line: room.candidate(line, 0, 0)[0] for line in lines}
        # While a pool is full its jobs are not in the running, and must not be passed over.
        self._pools = frozenset(room.pools(line) for line in lines)

    def last_in(self, line: str, priority: int) -> str:
        return self._last.get((self._ranks[line], priority, self._pools), "")

    def choose(
        self, room: Room, waiters: Iterable[Waiter], edges: Collection[Waiter] = ()
    ) -> tuple[list[Waiter], dict[object, str]]:
        """Those that get a slot, and for each contest the tenant after which to go on next time.

        That is before any that was passed over: for a full pool, or as it is beyond an edge of
        what was read.
        """
        unseen_after = {(self._ranks[each.line], each.priority, each.tenant) for each in edges}
        by_rank: dict[int, list[Waiter]] = {}
        for each in waiters:
            rank = self._ranks.setdefault(each.line, room.candidate(each.line, 0, 0)[0])
            by_rank.setdefault(rank, []).append(each)
        chosen, passed_over, served = [], set[object](), dict[object, str]()
        for rank, some in sorted(by_rank.items()):
            for each in in_rotation(some, partial(self.last_in, some[0].line)):
                if room.total <= 0:
                    break
                contest = rank, each.priority, self._pools
                if room.for_line(each.line) <= 0:
                    passed_over.add(contest)
                    continue
                room.take(each.line)
                chosen.append(each)
                if contest not in passed_over:
                    served[contest] = each.tenant
                if (rank, each.priority, each.tenant) in unseen_after:
                    passed_over.add(contest)
        return chosen, served

    def remember(self, served: dict[object, str]) -> None:
        if len(self._last) > _CONTESTS_KEPT:
            self._last.clear()
        self._last.update(served)


def _may_have_others(read: list[Waiter], count: int) -> bool:
    """Whether the reading of a line stopped before it had come round to a tenant again."""
    lowest = [each.tenant for each in read if each.priority == read[-1].priority]
    return len(read) == count > 0 and len(set(lowest)) == len(lowest)


def _waiter(node: Node) -> Waiter:
    return Waiter(node.line or "", node.priority, node.tenant, node.id, node.root or node.id)
