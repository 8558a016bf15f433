"""Choosing among ready jobs where some have tenants, which take turns for a worker's slots."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

from .._queries.rows import WITH_ARGS
from .._queries.tenants import Waiter, first_in_turn, heads_of_shares, in_turn
from .._rules.node import Node
from .._stores.sql import UNLESS_LOCKED
from .demand import Candidate, Claimant, Room
from .workspace import Workspace

_LINES_READ_IN_FULL = 8  # more lines share as much reading, so a tenant may then miss a round
_TURNS_KEPT = 1000


async def take_turns(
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
    turns = _Turns(claimant, room, [*lines, *(line for *_, line in fresh)])
    at_hand = {id: _waiter(space.nodes[id]) for _, _, id, _ in fresh}
    depth = _LINES_READ_IN_FULL * room.total // max(1, len(lines)) + 1
    while True:
        counts = {line: min(depth, room.for_line(line)) for line in lines}
        stored = await first_in_turn(space.tx, counts, turns.last_in)
        waiting = {each.id: each for some in stored.values() for each in some} | at_hand
        planned = turns.choose(room.copy(), waiting.values())
        if len(planned) == room.total or all(len(some) < depth for some in stored.values()):
            break
        depth *= 4
    shares = Counter(each[:3] for each in planned if each.id not in at_hand)
    nodes = space.adopt(await heads_of_shares(space.tx, shares, WITH_ARGS, UNLESS_LOCKED))
    gone = {id for _, _, id, _ in taken}
    nodes = [node for node in nodes if node.id not in gone]
    locked = {id: _waiter(space.nodes[id]) for _, _, id, _ in room.candidates(nodes)}
    chosen = turns.choose(room, (locked | at_hand).values())
    turns.remember()
    jobs = [room.candidate(each.line, each.priority, each.id) for each in chosen]
    return jobs, len(chosen) < len(planned)


class _Turns:
    def __init__(self, claimant: Claimant, room: Room, lines: list[str]) -> None:
        self._last, self._served = claimant.turns, dict[object, str]()
        self._ranks = {line: room.candidate(line, 0, 0)[0] for line in lines}
        # While a pool is full its jobs are not in the running, and must not lose their turns.
        self._pools = frozenset(room.pools(line) for line in lines)

    def last_in(self, line: str, priority: int) -> str:
        return self._last.get((self._ranks[line], priority, self._pools), "")

    def choose(self, room: Room, waiters: Iterable[Waiter]) -> list[Waiter]:
        by_rank: dict[int, list[Waiter]] = {}
        for each in waiters:
            rank = self._ranks.setdefault(each.line, room.candidate(each.line, 0, 0)[0])
            by_rank.setdefault(rank, []).append(each)
        chosen, passed_over, self._served = [], set[object](), {}
        for rank, some in sorted(by_rank.items()):
            for each in in_turn(some, partial(self.last_in, some[0].line)):
                if room.total <= 0:
                    break
                contest = rank, each.priority, self._pools
                if room.for_line(each.line) <= 0:
                    passed_over.add(contest)  # the next claim goes on from here
                    continue
                room.take(each.line)
                chosen.append(each)
                if contest not in passed_over:
                    self._served[contest] = each.tenant
        return chosen

    def remember(self) -> None:
        if len(self._last) > _TURNS_KEPT:
            self._last.clear()
        self._last.update(self._served)


def _waiter(node: Node) -> Waiter:
    return Waiter(node.line or "", node.priority, node.tenant, node.id, node.root or node.id)
