"""One round of change: lock and load, apply the rules, and save in bulk."""

import os
from collections.abc import Collection, Iterable, Iterator

import msgspec
from msgspec.structs import replace

from .._base.errors import InvalidState
from .._queries.loading import Loader
from .._queries.rows import COLUMNS, WITH_ARGS, NewerFormat, heads, read_large
from .._rules import lines
from .._rules.advance import run_rules
from .._rules.ids import Ref
from .._rules.lifecycle import unfinished_status
from .._rules.node import ENDED, STAGED, Node
from .._rules.spec import Blueprint, Staged
from .._rules.tree import CHUNK, BrokenPlan, NewIds
from .._stores.sql import FOR_UPDATE, ROOTS_FIRST_FOR_UPDATE, UNLESS_LOCKED
from . import counts
from .mailbox import supply_mail
from .permits import save_permits
from .saving import insert_history, insert_nodes, insert_output, rewrite_specs, update_nodes
from .tickets import save_tickets
from .undos import save_undos, supply_undos

_decode_steps = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_blueprint = msgspec.json.Decoder(Blueprint).decode


class Workspace(Loader):
    """A tree changes only under its root's lock. Only a claim locks just the job."""

    _lock = FOR_UPDATE
    _resumed: frozenset[int] = frozenset()
    next_due: int | None = None
    """After `save`: the earliest timer that it has set."""

    async def lock(self, ids: Iterable[int]) -> None:
        """Lock and load roots, and with them any nodes below those roots."""
        await self.fetch(ids, ROOTS_FIRST_FOR_UPDATE)

    async def get(self, ref: Ref) -> Node:
        await self.lock({ref.root, ref.id})
        return await super().get(ref)

    async def load_unless_busy(self, ids_and_roots: Collection[tuple[int, int]]) -> list[Node]:
        """The nodes whose trees no other transaction is changing."""
        await self.fetch({root for _, root in ids_and_roots}, UNLESS_LOCKED, WITH_ARGS)
        return await self.load([id for id, root in ids_and_roots if root in self.nodes], WITH_ARGS)

    async def ids_for(self, plans: Collection[Blueprint]) -> NewIds:
        """For the nodes of these blueprints, whose staged parts it also loads."""
        if staged := list(_staged_parts(plans)):
            await self.lock([part.id for part in staged])
            if not all(map(self._is_whole, staged)):
                raise InvalidState(
                    "part of a large batch was lost while it was being stored, by a failover or "
                    "by stalling for over a day: dispatch it again"
                )
        count = sum([plan.nodes for plan in plans])
        ids = await self.tx.new_ids(count) if count else ()
        return zip(ids, memoryview(os.urandom(8 * count)).cast("q"), strict=True)

    async def apply(self) -> None:
        await self.run()
        await self.save()

    async def run(self) -> None:
        """Run the rules to their end."""
        while self.moved:
            await self._move_members(*self.moved.pop())
        run_rules(self)
        while self._wants_nodes or self.wanted_mail or self.wanted_undos:
            if not self._wants_nodes:  # all else has settled, so no wait is about to be cancelled
                await supply_mail(self)
                await supply_undos(self)
            await self._supply_children()
            if self.wanted_steps:
                await self._supply_steps()
            if self.resuming:
                await self._supply_stopped()
            run_rules(self)

    async def save(self) -> None:
        """The workspace is spent after this."""
        tx, news = self.tx, self.tx.news
        for root in self._note_statuses():
            if not await self._has_claims(root):
                root.status = "stopped"
                news.ended.append(root.id)
        if self.created:
            for node in self.created:
                self.changed.pop(node.id, None)
            await insert_nodes(tx, self.created)
        if self.changed:
            await update_nodes(tx, self.changed.values())
        await counts.record(tx, self.created, self.changed.values())
        if self.new_specs:
            await rewrite_specs(tx, self.new_specs)
        if self.history:
            await insert_history(tx, self.history)
        if self.undo_news:
            await save_undos(self)
        if self.output:
            await insert_output(tx, self.output)
        if self.has_gate_news or self.granted or self.reminders:
            await save_permits(self)
        if self.new_tickets or self.spent_tickets or self.past_failures or self.holding_back:
            await save_tickets(self)
        news.marked.update([node.top.id for node in self.marked])
        news.failed += self.failed

    @property
    def has_gate_news(self) -> bool:
        return bool(self.joined or self.released)

    @property
    def _wants_nodes(self) -> bool:
        return bool(self.wanted or self.wanted_steps or self.resuming)

    def _unreadable(self, node: Node, error: Exception) -> Node:
        if "unknown field" in str(error):
            raise NewerFormat(f"{node.name} has a row that holds something new ({error})")
        parent = self.nodes.get(node.parent or 0)
        raise BrokenPlan(node.root or (parent.top if parent else node).id, node.id, repr(error))

    def _is_whole(self, part: Staged) -> bool:
        node = self.nodes.get(part.id)
        return bool(
            node and node.stage == STAGED and Staged(node.id, node.token, node.state.size) == part
        )

    async def _move_members(self, hidden: int, batch: Node, first: int) -> None:
        await self.tx.execute(
            "UPDATE asyncjobs_nodes SET parent = $2, position = position + $3 WHERE parent = $1",
            hidden,
            batch.id,
            first,
        )
        await self.tx.retire_ids(hidden)
        await self.tx.execute("DELETE FROM asyncjobs_nodes WHERE id = $1", hidden)

    async def _supply_children(self) -> None:
        wanted, self.wanted = self.wanted, []
        await self.fetch_children([(node.id, low, high) for node, low, high in wanted])
        for node, low, high in wanted:
            if self.at_hand(node, low) is None or self.at_hand(node, high) is None:
                raise BrokenPlan(node.top.id, node.id, "a member's row is missing")
            self.schedule(node)

    async def _supply_steps(self) -> None:
        wanted, self.wanted_steps = list(self.wanted_steps.values()), {}
        plans = []
        for node, step, _ in wanted:
            node.args = node.args or await read_large("args", node.id, node.token, self.tx)
            try:
                plans.append(_decode_blueprint(_decode_steps(node.args or "")[step]))
            except (msgspec.DecodeError, KeyError) as error:
                self._unreadable(node, error)
        ids = await self.ids_for(plans)
        for (_, _, use), plan in zip(wanted, plans, strict=True):
            use(plan, ids)

    async def _supply_stopped(self) -> None:
        """What waited out a stop that has been lifted, a chunk at a time."""
        roots, self.resuming = self.resuming, {}
        for root in roots.values():
            if root.id in self._resumed:  # the rest must wait until these are saved
                self.postpone(root)
                continue
            self._resumed |= {root.id}
            rows = await heads(self.tx, {lines.stopped_line(root.id): CHUNK}, COLUMNS, self._lock)
            root.state.dispatched = replace(root.state.dispatched, resuming=len(rows) == CHUNK)
            self.schedule(root)
            for node in await self.with_ancestors(self.adopt(rows)):
                self.schedule(node)

    def _note_statuses(self) -> list[Node]:
        """Returns the roots that are stopped once none of their jobs runs."""
        news, stopping = self.tx.news, []
        news.changed |= bool(self.changed)
        for node in self.changed.values():
            if node.stage < ENDED:
                node.status = unfinished_status(node)
                if node.line is not None and node.line >= lines.ADMITTED:
                    news.ready += 1
                if node.due is not None:
                    self.next_due = min(node.due, self.next_due or node.due)
                if node.status == "stopping" and not node.state.dispatched.finalizers:
                    stopping.append(node)
            elif node.stage == ENDED and node.parent is None:
                news.ended.append(node.id)
        if self.next_due is not None:
            news.timers = True
            news.postponed |= self.next_due <= self.now
        return stopping

    async def _has_claims(self, root: Node) -> bool:
        rows = await self.tx.rows(
            "SELECT id FROM asyncjobs_nodes WHERE root = $1 AND worker IS NOT NULL", root.id
        )
        claims = [root, *(self.nodes.get(id) for (id,) in rows)]
        return any(node is None or node.worker is not None for node in claims)


def _staged_parts(plans: Iterable[Blueprint]) -> Iterator[Staged]:
    for plan in plans:
        if plan.staged is not None:
            yield plan.staged
        if plan.members or plan.callbacks:
            yield from _staged_parts(plan.members + plan.callbacks)
