"""Reading work: snapshots of single plans, of members, of failures and of listings."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from .._base.snapshot import Snapshot, Status
from .._rules.lifecycle import container_of
from .._rules.node import BLEMISHED, CLAIMED, OPEN, Node, Ref
from .._rules.runs import is_unreached
from .._rules.views import snapshot_of, status_of
from .._stores.base import Tx
from .loading import Loader
from .nodes import CLAIMED_ROOT, UNCLAIMED_ROOT, read_large

_STORED_STATUSES = [*(status.value for status in Status if status != "abandoned"), BLEMISHED]


class Filter(NamedTuple):
    status: Sequence[Status] = ()
    name: str | None = None
    queue: str | None = None
    tag: str | None = None
    aliases: Sequence[str] = ()
    """Other names that count as `name`."""


async def snapshots(
    tree: Loader, nodes: Sequence[Node], *, with_args: bool = True
) -> list[Snapshot]:
    running: Counter[int] = Counter()
    reported: dict[int, float] = {}
    claimed = {node.id: node for node in nodes if node.stage == CLAIMED}
    if roots := {node.root or node.id for node in nodes if node.stage == OPEN}:
        below = await tree.select("root IN $1 AND worker IS NOT NULL", list(roots))
        claimed |= {job.id: job for job in below}
    for job in claimed.values():
        each: Node | None = job
        while each is not None:
            running[each.id] += 1
            reported[each.id] = reported.get(each.id, 0.0) + job.state.progress
            each = container_of(each)
    args = await arguments(tree.tx, nodes) if with_args else {}
    return [snapshot_of(n, args.get(n.id), running[n.id], reported.get(n.id, 0.0)) for n in nodes]


async def arguments(tx: Tx, nodes: Sequence[Node]) -> dict[int, dict[str, Any]]:
    """The arguments of those nodes that are jobs, as plain JSON values."""
    ids = [node.id for node in nodes if node.kind == "job"]
    sql = "SELECT id, args FROM asyncjobs_nodes WHERE id IN $1"
    return {
        id: msgspec.json.decode(text or await read_large(tx, "args", id) or "{}")
        for id, text in (await tx.rows(sql, ids) if ids else ())
    }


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
    start += _first_position(node)
    page = await tree.fetch_children([(node.id, start, start + count - 1)])
    return sorted(page, key=lambda member: member.position)


def _first_position(node: Node) -> int:
    """A job's only member is the plan that it last returned."""
    return node.state.size - node.state.continued if node.kind == "job" else 0


async def ended_members(
    ref: Ref, after: int, count: int, in_callback: bool, tx: Tx
) -> tuple[list[tuple[int, Ref | None]], Status]:
    """Members in the order that they ended, each with its number in it, and the plan's status.

    One that has yet to run again after a restart, or that a rerun has replaced, is None.
    """
    tree = Loader(tx)
    node = await tree.get(ref)
    page = await tree.select(
        "parent = $1 AND ordinal > $2 ORDER BY ordinal LIMIT $3", node.id, after, count
    )
    first = _first_position(node)
    ended = [
        (each.ordinal or 0, None if each.position < first or is_unreached(each) else each.ref)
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
    node = await tree.get(ref)
    page = await tree.select(
        "root = $1 AND status = 'failed' AND kind = 'job' AND id > $2 ORDER BY root, id LIMIT $3",
        ref.root,
        after,
        count,
    )
    candidates = [node, *page] if node.parent is None and not after else page
    failed = [job for job in candidates if is_failed_job(job) and node in job.path()]
    return await snapshots(tree, failed), page[-1].id if len(page) == count else None


def is_failed_job(node: Node) -> bool:
    """Whether the job itself failed in the current run, rather than a plan that it returned."""
    if node.kind != "job" or node.state.returned or status_of(node) != "failed":
        return False
    return not any(map(is_unreached, node.path()))


async def find(wanted: Filter, before: int, count: int, tx: Tx) -> list[tuple[int, Snapshot]]:
    """Dispatched plans with ids below `before`, newest first."""
    statuses = [status.value for status in wanted.status] or _STORED_STATUSES
    if "completed" in wanted.status:
        statuses.append(BLEMISHED)
    params: list[Any] = [before, count]
    tests = ""
    names = [wanted.name, *wanted.aliases] if wanted.aliases else wanted.name
    for column, value in (("name", names), ("queue", wanted.queue)):
        if value is not None:
            params.append(value)
            tests += f" AND n.{column} {'IN' if isinstance(value, list) else '='} ${len(params)}"
    if wanted.tag is None:
        # One query for each status, as each is in order in the index.
        literals = [f"'{status}'" for status in sorted(set(statuses))]
        sql = " UNION ALL ".join(
            f"SELECT * FROM (SELECT id FROM asyncjobs_nodes n WHERE {UNCLAIMED_ROOT}"
            f" AND status = {status} AND id < $1{tests} ORDER BY id DESC LIMIT $2) s"
            for status in literals
        )
        sql += (  # `+ 0` keeps the planner off the primary key
            f" UNION ALL SELECT id FROM asyncjobs_nodes n WHERE {CLAIMED_ROOT}"
            f" AND status IN ({', '.join(literals)}) AND id + 0 < $1{tests}"
        )
    else:
        params += [wanted.tag, statuses]
        sql = (
            "SELECT t.node FROM asyncjobs_tags t CROSS JOIN asyncjobs_nodes n"
            f" WHERE t.tag = ${len(params) - 1} AND t.node < $1 AND n.id = t.node{tests}"
            f" AND n.status IN ${len(params)} ORDER BY t.node DESC LIMIT $2"
        )
    ids = sorted((id for (id,) in await tx.rows(sql, *params)), reverse=True)[:count]
    tree = Loader(tx)
    roots = await tree.load(ids)
    return list(zip(ids, await snapshots(tree, roots), strict=True))
