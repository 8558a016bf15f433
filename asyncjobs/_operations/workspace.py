"""One round of change: lock and load, apply the rules, and save in bulk."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from .._base.errors import InvalidState, StoreError
from .._rules import lines
from .._rules.advance import run_rules
from .._rules.flows import begin_visit
from .._rules.lifecycle import unfinished_status
from .._rules.node import ENDED, STAGED, Node, Ref
from .._rules.spec import Blueprint
from .._rules.tree import CHUNK
from .loading import Loader
from .nodes import COLUMNS, Copy, heads, insert_nodes, read_large, update_nodes
from .places import save_places

_KEPT_ATTEMPTS = 100

_decode_steps = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode_blueprint = msgspec.json.Decoder(Blueprint).decode


class Workspace(Loader):
    """A tree changes only under its root's lock. Only a claim locks just the job."""

    _lock = " FOR UPDATE OF n"
    _unparked: frozenset[int] = frozenset()
    copies: Mapping[int, list[Copy]] = {}
    """By the id of a new job, others to be stored just like it."""

    async def lock(self, ids: Iterable[int]) -> None:
        """Lock and load roots, and with them any nodes below those roots."""
        await self.fetch(ids, " IN LOCK ORDER FOR UPDATE")

    async def get(self, ref: Ref) -> Node:
        await self.lock({ref.root, ref.id})
        return await super().get(ref)

    async def load_unless_busy(self, ids_and_roots: Collection[tuple[int, int]]) -> list[Node]:
        """The nodes whose trees no other transaction is changing."""
        await self.fetch({root for _, root in ids_and_roots}, " FOR UPDATE SKIP LOCKED")
        return await self.load([id for id, root in ids_and_roots if root in self.nodes])

    async def keys_for(self, plans: Collection[Blueprint]) -> Iterator[tuple[int, int]]:
        """Ids and tokens for the nodes of these blueprints, whose staged parts it also loads."""
        count = sum([plan.nodes for plan in plans])
        if staged := list(staged_parts(plans)):
            await self.lock(staged)
            if any(id not in self.nodes or self.nodes[id].stage != STAGED for id in staged):
                raise InvalidState("reading a lazy batch stalled for over a day: dispatch it again")
        ids = await self.tx.new_ids(count) if count else ()
        return zip(ids, memoryview(os.urandom(8 * count)).cast("q"), strict=True)

    async def apply(self) -> None:
        await self.run()
        await self.save()

    async def run(self) -> None:
        """Run the rules to their end."""
        run_rules(self)
        while self.wanted or self.wanted_visits or self.wanted_parked:
            await self._supply_children()
            if self.wanted_visits:
                await self._supply_visits()
            if self.wanted_parked:
                await self._supply_parked()
            run_rules(self)

    async def _supply_children(self) -> None:
        wanted, self.wanted = self.wanted, []
        await self.fetch_children([(node.id, low, high) for node, low, high in wanted])
        for node, low, high in wanted:
            if self.at_hand(node, low) is None or self.at_hand(node, high) is None:
                raise StoreError(f"node {node.id} has lost members: delete its plan with force")
            self.schedule(node)

    async def _supply_visits(self) -> None:
        wanted, self.wanted_visits = list(self.wanted_visits.values()), {}
        plans = []
        for node, step in wanted:
            node.args = node.args or await read_large(self.tx, "args", node.id)
            plans.append(_decode_blueprint(_decode_steps(node.args or "")[step]))
        keys = await self.keys_for(plans)
        for (node, step), plan in zip(wanted, plans, strict=True):
            begin_visit(self, node, step, plan, keys)

    async def _supply_parked(self) -> None:
        wanted, self.wanted_parked = self.wanted_parked, {}
        for root in wanted.values():
            if root.id in self._unparked:  # the rest must wait until these are saved
                self.postpone(root)
                continue
            self._unparked |= {root.id}
            rows = await heads(self.tx, {lines.held_line(root.id): CHUNK}, COLUMNS, self._lock)
            root.state.unparking = len(rows) == CHUNK
            self.schedule(root)
            for node in await self.with_ancestors(self.adopt(rows)):
                self.schedule(node)

    async def save(self) -> None:
        """The workspace is spent after this."""
        tx, news = self.tx, self.tx.news
        await self._note_statuses()
        if self.created:
            for node in self.created:
                self.changed.pop(node.id, None)
            await insert_nodes(tx, self.created, self.copies)
        if self.changed:
            await update_nodes(tx, self.changed.values())
        if self.records:
            await self._save_history()
        if self.knocks or self.taken or self.freed:
            await save_places(self)
        for node in self.marked:
            news.marked.add(node.top.id)

    async def _note_statuses(self) -> None:
        news = self.tx.news
        held = []
        for node in self.changed.values():
            news.changed = True
            if node.stage < ENDED:
                node.status = unfinished_status(node)
                if node.line is not None and node.line >= lines.READY:
                    news.ready += 1
                if node.due is not None:
                    news.timers = True
                    news.postponed |= node.due <= self.now
                if node.state.held and not node.state.shields:
                    held.append(node)
            elif node.stage == ENDED and node.parent is None:
                news.ended.append(node.id)
        for root in held:
            if not await self._has_claims(root):
                root.status = "stopped"
                news.ended.append(root.id)

    async def _has_claims(self, root: Node) -> bool:
        rows = await self.tx.rows(
            "SELECT id FROM asyncjobs_nodes WHERE root = $1 AND worker IS NOT NULL", root.id
        )
        claims = [root, *(self.nodes.get(id) for (id,) in rows)]
        return any(node is None or node.worker is not None for node in claims)

    async def _save_history(self) -> None:
        attempts = [record.attempt * (record.kind == "attempt") for _, record in self.records]
        ids = [node.id for node, _ in self.records]
        records = [msgspec.json.encode(record).decode() for _, record in self.records]
        await self.tx.insert(
            "asyncjobs_history", {"node": ids, "attempt": attempts, "record": records}
        )
        for id, attempt in zip(ids, attempts, strict=True):
            if attempt > _KEPT_ATTEMPTS:  # a job may snooze for ever
                await self.tx.execute(
                    "DELETE FROM asyncjobs_history WHERE node = $1 AND attempt = $2",
                    id,
                    attempt - _KEPT_ATTEMPTS,
                )


def staged_parts(plans: Iterable[Blueprint]) -> Iterator[int]:
    for plan in plans:
        if plan.staged is not None:
            yield plan.staged
        if plan.members or plan.callbacks:
            yield from staged_parts(plan.members + plan.callbacks)
