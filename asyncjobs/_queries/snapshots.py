"""Reading work: snapshots of single plans, of members and of failures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import msgspec

from .._base.snapshot import Snapshot, Status
from .._rules.ids import Ref
from .._rules.node import CLAIMED, OPEN, Node
from .._rules.runs import is_unreached
from .._rules.views import snapshot_of, status_of
from .._stores.base import Tx
from .._stores.sql import among
from .loading import Loader
from .rows import FAILED_WORK


async def snapshots(
    tree: Loader, nodes: Sequence[Node], *, with_args: bool = True
) -> list[Snapshot]:
    running: Counter[int] = Counter()
    reported: dict[int, float] = {}
    claimed = {node.id: node for node in nodes if node.stage == CLAIMED}
    if roots := {node.root or node.id for node in nodes if node.stage == OPEN}:
        below = await tree.select(f"root {among(1)} AND worker IS NOT NULL", list(roots))
        claimed |= {job.id: job for job in below}
    for job in claimed.values():
        each: Node | None = job
        while each is not None:
            running[each.id] += 1
            reported[each.id] = reported.get(each.id, 0.0) + job.state.reported()[0]
            each = each.container
    args = await arguments(tree.tx, nodes) if with_args else {}
    return [snapshot_of(n, args.get(n.id), running[n.id], reported.get(n.id, 0.0)) for n in nodes]


async def arguments(tx: Tx, nodes: Sequence[Node]) -> dict[int, dict[str, Any]]:
    """The arguments of jobs, as plain JSON values. Large ones are left to be read one at a time."""
    ids = [node.id for node in nodes if node.state.has_function]
    sql = f"SELECT id, args FROM asyncjobs_nodes WHERE id {among(1)} AND args IS NOT NULL"
    return {id: msgspec.json.decode(text) for id, text in (await tx.rows(sql, ids) if ids else ())}


async def watched(refs: Sequence[Ref], tx: Tx) -> dict[Ref, tuple[Snapshot, int]]:
    """Those that exist, each without its arguments, and with a count that grows with what it offers
    besides: members that have ended, and output.
    """
    tree = Loader(tx)
    found = {(node.id, node.token): node for node in await tree.load({ref.id for ref in refs})}
    nodes = {ref: found[ref.id, ref.token] for ref in refs if (ref.id, ref.token) in found}
    seen = await snapshots(tree, list(nodes.values()), with_args=False)
    counts = [node.state.ended + node.top.state.dispatched.output for node in nodes.values()]
    return dict(zip(nodes, zip(seen, counts, strict=True), strict=True))


async def snapshot(ref: Ref, tx: Tx) -> Snapshot:
    tree = Loader(tx)
    return (await snapshots(tree, [await tree.get(ref)]))[0]


async def overview(ref: Ref, most: int, tx: Tx) -> tuple[Snapshot, list[Snapshot]]:
    """A plan, and the jobs below it that have been running longest."""
    tree = Loader(tx)
    node = await tree.get(ref)
    [plan] = await snapshots(tree, [node], with_args=False)
    below = [n for n in tree.nodes.values() if n.stage == CLAIMED and node in n.path()[1:]]
    below.sort(key=lambda job: (job.started_at, job.id))
    return plan, await snapshots(tree, below[:most], with_args=False)


async def locate(ref: Ref, tx: Tx) -> Node:
    """A node with its ancestors. `ref.root` need not be known."""
    return await Loader(tx).get(ref)


async def members(ref: Ref, start: int, count: int, tx: Tx) -> list[tuple[Ref, Status]]:
    tree = Loader(tx)
    page = await member_nodes(tree, await tree.get(ref), start, count)
    return [(Ref(node.id, node.token, ref.root), status_of(node)) for node in page]


async def member_nodes(tree: Loader, node: Node, start: int, count: int) -> list[Node]:
    """Members by their order."""
    start += node.state.positions().start
    page = await tree.fetch_children([(node.id, start, start + count - 1)])
    return sorted(page, key=lambda member: member.position)


async def ended_members(
    ref: Ref, after: int, count: int, in_callback: bool, tx: Tx
) -> tuple[list[tuple[int, Ref | None]], Status]:
    """Members in the order that they ended, each with its number in it, and the plan's status.

    One that has yet to run again after a restart, or that a rerun has replaced, is None.
    """
    tree = Loader(tx)
    node = await tree.get(ref)
    page = await tree.select(
        "parent = $1 AND end_order > $2 ORDER BY end_order LIMIT $3", node.id, after, count
    )
    first = node.state.positions().start
    ended = [
        (each.end_order or 0, None if each.position < first or is_unreached(each) else each.ref)
        for each in page
    ]
    return ended, standing(node, in_callback)


def standing(plan: Node, in_callback: bool) -> Status:
    """Its status. For one of its own callbacks, which it waits for, the one it is ending in."""
    return Status(plan.state.outcome) if in_callback and plan.state.outcome else status_of(plan)


async def unreached_members(ref: Ref, start: int, count: int, tx: Tx) -> list[Ref | None]:
    """For each member of a page, itself if it was never reached."""
    tree = Loader(tx)
    page = await member_nodes(tree, await tree.get(ref), start, count)
    return [node.ref if is_unreached(node) else None for node in page]


async def failures(ref: Ref, after: int, count: int, tx: Tx) -> tuple[list[Snapshot], int | None]:
    """Some failed jobs at or below a node, and the id after which there may be more."""
    tree = Loader(tx)
    failed, following = await failed_jobs(tree, await tree.get(ref), after, count)
    return await snapshots(tree, failed), following


async def failed_jobs(
    tree: Loader, node: Node, after: int, count: int
) -> tuple[list[Node], int | None]:
    page = await tree.select(
        f"root = $1 AND {FAILED_WORK} AND id > $2 ORDER BY root, id LIMIT $3",
        node.top.id,
        after,
        count,
    )
    candidates = [node, *page] if node.parent is None and not after else page
    failed = [job for job in candidates if is_failed_job(job) and node in job.path()]
    return failed, page[-1].id if len(page) == count else None


def is_failed_job(node: Node) -> bool:
    """Whether a job, workflow or wait itself failed in the current run, not a plan below it."""
    if not node.state.is_cause_of_failure() or status_of(node) != "failed":
        return False
    path = node.path()
    # An undo that is tried again belongs to plans that the restart has yet to reach.
    undo = next((index for index, each in enumerate(path) if each.role == "undo"), len(path))
    return not any(map(is_unreached, path[: undo + 1]))
