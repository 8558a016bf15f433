"""A plan as a tree for people to read. Its cost does not grow with the plan."""

from __future__ import annotations

from dataclasses import dataclass, replace

import msgspec

from .._base.snapshot import HistoryEntry, Snapshot
from .._rules.ids import Ref
from .._rules.node import CLAIMED, Node
from .._rules.restart import can_restart
from .._rules.spec import Role
from .._stores.base import Tx
from .history import history
from .loading import Loader
from .snapshots import failures, snapshots

_NESTED_MEMBERS = 10
_NESTED_IN_ALL = 200
_LEVELS = 8
_HIGHLIGHTS = 10
_FURTHER_PAGES_OF_FAILURES = 10
_MEMBERS_IN_A_HISTORY = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Branch:
    """A plan and some of what is below it. Long arguments are left out: `snapshot.args` is None."""

    snapshot: Snapshot
    role: Role | None
    """Which kind of callback it is; None for a member."""
    step: str | None
    """The step of a flow that it is a visit to."""
    members: tuple[Branch, ...]
    """In order: a flow's visits, or the plan that a job returned."""
    more: int
    """How many members follow those here."""
    callbacks: tuple[Branch, ...]

    @property
    def is_whole(self) -> bool:
        """Whether no member is left out, at any depth."""
        return not self.more and all(each.is_whole for each in self.members + self.callbacks)


@dataclass(frozen=True, slots=True, kw_only=True)
class Outline(Branch):
    """The plan that was asked about."""

    start: int
    """How many members come before those here."""
    ancestors: tuple[Snapshot, ...]
    """The dispatched plan first."""
    running: tuple[Snapshot, ...]
    """The jobs below it that have been running longest."""
    failures: tuple[Snapshot, ...]
    """The first few jobs at or below it that failed for good."""
    history: tuple[HistoryEntry, ...] | None
    """None if it has too many members to list."""
    can_restart: bool


async def outline(ref: Ref, start: int, limit: int, tx: Tx) -> Outline:
    tree = Loader(tx)
    top = await tree.get(ref)
    children = await _load_below(tree, top, start, limit)
    below = [node for nodes in children.values() for node in nodes]
    [own] = await snapshots(tree, [top])
    # That has loaded every running job of the tree.
    running = [n for n in tree.nodes.values() if n.stage == CLAIMED and top in n.path()[1:]]
    running.sort(key=lambda job: (job.started_at, job.id))
    ancestors = top.path()[:0:-1]
    others = [*below, *ancestors]
    seen = dict(zip(others, await snapshots(tree, others, with_args=False), strict=True))

    def branch(node: Node, snapshot: Snapshot, skipped: int = 0) -> Branch:
        shown = [
            branch(each, _with_short_args(each, seen[each])) for each in children.get(node, ())
        ]
        members = tuple(each for each in shown if each.role is None)
        return Branch(
            snapshot=snapshot,
            role=node.role,
            step=node.state.step,
            members=members,
            more=max(0, len(node.state.positions()) - skipped - len(members)),
            callbacks=tuple(each for each in reversed(shown) if each.role is not None),
        )

    trunk = branch(top, own, start)
    is_short = _has_short_history(top, children)
    entries = tuple([e async for e in history(ref, lambda look: look(tx))]) if is_short else ()
    return Outline(
        snapshot=own,
        role=trunk.role,
        step=trunk.step,
        members=trunk.members,
        more=trunk.more,
        callbacks=trunk.callbacks,
        start=start,
        ancestors=tuple(seen[node] for node in ancestors),
        running=tuple(await snapshots(tree, running[:_HIGHLIGHTS])),
        failures=await _first_failures(ref, own.failed, tx),
        history=entries if is_short else None,
        can_restart=can_restart(top),
    )


async def _load_below(tree: Loader, top: Node, start: int, limit: int) -> dict[Node, list[Node]]:
    """The children to show of each node, by position. Shallow ones come before deep ones."""
    children: dict[Node, list[Node]] = {}
    wanted, room = [(top, top.state.positions()[start : start + limit])], _NESTED_IN_ALL
    for _ in range(_LEVELS):
        ranges = [
            (node.id, positions[0], positions[-1])
            for node, members in wanted
            for positions in (range(-len(node.spec.callbacks), 0), members)
            if positions
        ]
        level = sorted(await tree.fetch_children(ranges), key=lambda n: (n.parent, n.position))
        wanted = []
        for node in level:
            children.setdefault(tree.nodes[node.parent or 0], []).append(node)
            # A returned plan stands for its job, so it gets that job's share.
            most = limit if node.up is top and top.state.has_function else _NESTED_MEMBERS
            members = node.state.positions()[:most]
            if room > 0:
                room -= len(members) + len(node.spec.callbacks)
                wanted.append((node, members))
    return children


async def _first_failures(ref: Ref, known: int, tx: Tx) -> tuple[Snapshot, ...]:
    """They are indexed by tree, so a member's may lie behind those of others."""
    found, after = await failures(ref, 0, _HIGHLIGHTS, tx)
    for _ in range(_FURTHER_PAGES_OF_FAILURES):
        if after is None or len(found) >= min(known, _HIGHLIGHTS):
            break
        page, after = await failures(ref, after, 100, tx)
        found += page
    return tuple(found[:_HIGHLIGHTS])


def _with_short_args(node: Node, snapshot: Snapshot) -> Snapshot:
    if not node.state.has_function or node.args is None:
        return snapshot
    return replace(snapshot, args=msgspec.json.decode(node.args))


def _has_short_history(node: Node, children: dict[Node, list[Node]]) -> bool:
    """A history lists every member, and for a job those of the plan that it returned."""
    if not node.state.has_function:
        return node.state.size <= _MEMBERS_IN_A_HISTORY
    returned = [each for each in children.get(node, ()) if each.position >= 0]
    return _has_short_history(returned[0], children) if returned else not node.state.size
