"""Counting the work that an action would change, and then changing it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from .._operations import actions
from .._queries.actions import Action, applies_to_many, cancelled_with
from .._queries.loading import Loader
from .._queries.waits import Link, link_to
from .._rules.ids import Ref
from .._rules.node import Node
from .._runtime.runtime import Runtime
from .internals import client_of
from .search import TimedSearch

_COUNTED_A_STEP, _CHANGED_A_STEP = 500, 100
_NAMED_PLANS = 10


@dataclass
class Reach:
    chosen: int = 0
    left: int = 0
    """How many more match, to which the action does not apply."""
    spreading: int = 0
    """How many of the chosen would take a plan around them along."""
    plans: dict[Link, None] = field(default_factory=dict)
    """The first few of those plans."""


async def count(search: TimedSearch, action: Action, as_of: int, reach: Reach) -> None:
    async def look(tree: Loader, nodes: list[Node]) -> tuple[int, list[Node]]:
        return len(nodes), [
            node for node in nodes if applies_to_many(action, node, as_of, tree.now)
        ]

    while search.goes_on:
        found, chosen = await search.step(look, _COUNTED_A_STEP)
        reach.chosen += len(chosen)
        reach.left += found - len(chosen)
        for node in chosen if action == "cancel" else ():
            if (plan := cancelled_with(node)) is not node:
                reach.spreading += 1
                if len(reach.plans) < _NAMED_PLANS:
                    reach.plans[link_to(plan)] = None


async def act_on_matches(
    runtime: Runtime, search: TimedSearch, action: Action, as_of: int, most: int
) -> int:
    """On no more than `most`, which is what the operator agreed to."""

    async def look(tree: Loader, nodes: list[Node]) -> list[Ref]:
        return [node.ref for node in nodes if applies_to_many(action, node, as_of, tree.now)]

    done = 0
    while done < most and search.goes_on:
        if refs := await search.step(look, _CHANGED_A_STEP):
            done += await act(runtime, refs[: most - done], action, as_of)
    return done


async def act(runtime: Runtime, refs: Sequence[Ref], action: Action, as_of: int) -> int:
    operation, roots = partial(actions.act, action, refs, as_of), {ref.root for ref in refs}
    return await client_of(runtime).writer.submit(operation, roots, urgent=action == "cancel")
