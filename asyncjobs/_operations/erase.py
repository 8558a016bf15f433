"""Deleting trees. One is hidden at once, and a timer takes it apart in chunks."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

from .._base.errors import InvalidState
from .._base.text import printable
from .._queries.loading import Loader
from .._queries.rows import UNCLAIMED_ROOT
from .._rules.ids import Ref
from .._rules.node import ENDED, ERASING, HIDDEN, STAGED
from .._rules.spec import Staged
from .._stores.base import Tx
from .._stores.sql import FOR_UPDATE, UNLESS_LOCKED, among, exists, json_integer, json_text
from . import counts, permits
from .tickets import void_tickets
from .workspace import Workspace

_ROWS = 2000
_KEYS_BY_ROOT = {"signals": "id", "output": "root, position"}
_HAS_MAIL_OR_OUTPUT = "SELECT " + ", ".join(
    exists(f"asyncjobs_{table} WHERE root {among(1)}") for table in _KEYS_BY_ROOT
)
_ROW = (
    f"SELECT id, {exists('asyncjobs_nodes c WHERE c.parent = n.id')},"
    f""" stage <> {ENDED} AND spec LIKE '%"gates":%', status IN ('failed', '{HIDDEN}')"""
    " FROM asyncjobs_nodes n"
)


class _Row(NamedTuple):
    id: int
    has_children: bool
    is_at_gates: bool
    """It may wait at one, or hold a permit or a ticket."""
    may_have_failed: bool
    """If so it may hold a ticket, whatever its spec says: a broken plan has lost that."""


async def delete(ref: Ref, force: bool, tx: Tx) -> None:
    node = await Workspace(tx).get(ref)
    if node.parent is not None:
        raise InvalidState("only a dispatched plan can be deleted, with all of its members")
    if node.stage != ENDED and not force:
        raise InvalidState(
            printable(f"{node.name} is {node.status}: cancel it first, or delete it with force")
        )
    if node.stage != ENDED:
        tx.news.marked.add(node.id)
        for job in [node, *await Loader(tx).select("root = $1 AND worker IS NOT NULL", node.id)]:
            if job.worker and (holders := [n.id for n in job.path() if n.state.permits]):
                await permits.leave_with_worker(tx, holders, job.id, job.worker)
    tx.news.ended.append(node.id)
    await erase(tx, [node.id])


async def discard_staged(part: Staged, tx: Tx) -> None:
    """Remove what a dispatch that failed has written so far."""
    sql = f"SELECT id FROM asyncjobs_nodes WHERE id = $1 AND token = $2 AND stage = {STAGED}"
    await erase(tx, [id for (id,) in await tx.rows(sql + FOR_UPDATE, part.id, part.token)])


async def prunable(status: str, keep: int, after: int, tx: Tx) -> tuple[list[int], int, int | None]:
    """Some roots that ended before a cutoff, the cutoff, and the id after which to look on."""
    cutoff = tx.now - keep
    rows = await tx.rows(
        "SELECT id, created_at, finished_at FROM asyncjobs_nodes"
        f" WHERE {UNCLAIMED_ROOT} AND status = $1 AND id > $2 ORDER BY status, id LIMIT $3",
        status,
        after,
        _ROWS // 4,
    )
    more = rows[-1][0] if rows and rows[-1][1] <= cutoff else None
    return [id for id, _, finished_at in rows if finished_at <= cutoff], cutoff, more


async def prune(ids: Sequence[int], status: str, cutoff: int, tx: Tx) -> None:
    # Checked again under the lock, since one may have been restarted meanwhile.
    failed_undos = json_integer(json_text("state", "undos"), "failed")
    owes_undos = failed_undos if status == "cancelled" else "0"  # others' status tells
    rows = await tx.rows(
        f"SELECT id, status, finished_at, {owes_undos} FROM asyncjobs_nodes"
        f" WHERE id {among(1)}{UNLESS_LOCKED}",
        ids,
    )
    await erase(tx, [r[0] for r in rows if r[1] == status and r[2] <= cutoff and not r[3]])


async def erase(tx: Tx, tops: list[int]) -> None:
    """Delete locked nodes that have no parent, and as much below them as fits one transaction."""
    if tops and await _delete_mail_and_output(tx, tops):
        tops = await _take_apart(tx, tops)
    if tops:
        await counts.forget(tx, tops)
        await tx.execute(
            f"UPDATE asyncjobs_nodes SET stage = {ERASING}, status = '{HIDDEN}', due = $2,"
            " parent = NULL, root = NULL, key = NULL, unique_key = NULL, line = NULL,"
            f" worker = NULL, end_order = NULL WHERE id {among(1)}",
            tops,
            tx.now,
        )
        tx.news.timers = tx.news.postponed = True
    tx.news.changed = True


async def _delete_mail_and_output(tx: Tx, roots: list[int]) -> bool:
    """False if it is too much for one transaction, and some is left."""
    [found] = await tx.rows(_HAS_MAIL_OR_OUTPUT, roots)
    for table, key in compress(_KEYS_BY_ROOT.items(), found):
        rows = f"SELECT {key} FROM asyncjobs_{table} WHERE root {among(1)}"
        sql = f"DELETE FROM asyncjobs_{table} WHERE ({key}) IN ({rows} LIMIT $2)"
        await tx.execute(sql, roots, _ROWS)
        if await tx.rows(f"{rows} LIMIT 1", roots):
            return False
    return True


async def _take_apart(tx: Tx, ids: list[int]) -> list[int]:
    """Delete level after level. Returns the nodes from which to go on."""
    tops = [_Row(*row) for row in await tx.rows(f"{_ROW} WHERE id {among(1)}", ids)]
    room = _ROWS
    while tops and room > 0:
        parents = [top.id for top in tops if top.has_children]
        sql = f"{_ROW} WHERE parent {among(1)} LIMIT $2"
        children = [_Row(*row) for row in await tx.rows(sql, parents, room)] if parents else []
        room -= len(children)
        gone = [child for child in children if not child.has_children]
        branches = [child for child in children if child.has_children]
        await _remove(tx, gone + tops if room else gone)
        tops = branches if room else branches + tops
    return [top.id for top in tops]


async def _remove(tx: Tx, rows: list[_Row]) -> None:
    if ids := [row.id for row in rows]:
        await tx.retire_ids(max(ids))
        if at_gates := [row.id for row in rows if row.is_at_gates]:
            await permits.release(tx, at_gates)
            await permits.notice_deleted(tx, at_gates)
        await counts.forget(tx, ids)
        await void_tickets(tx, [row.id for row in rows if row.is_at_gates or row.may_have_failed])
        for table in ("arguments", "history", "tags", "undos"):
            await tx.execute(f"DELETE FROM asyncjobs_{table} WHERE node {among(1)}", ids)
        await tx.execute(f"DELETE FROM asyncjobs_nodes WHERE id {among(1)}", ids)


async def drop_orphans(tx: Tx, ids: Sequence[int]) -> None:
    """Take nodes of a tree that is being deleted out of the way, ahead of their turn."""
    has_root = exists(
        f"asyncjobs_nodes r WHERE r.id = asyncjobs_nodes.root AND r.status <> '{HIDDEN}'"
    )
    await counts.forget(tx, ids)
    await tx.execute(
        "UPDATE asyncjobs_nodes SET line = NULL, due = NULL, worker = NULL"
        f" WHERE id {among(1)} AND parent IS NOT NULL AND NOT {has_root}",
        ids,
    )
    await counts.recount(tx, ids)
