"""All that is stored of one plan, in one read: through handles it would take a hundred."""

from collections import defaultdict

from asyncjobs._operations.mailbox import TAKEN
from asyncjobs._queries.loading import Loader
from asyncjobs._queries.snapshots import snapshots
from asyncjobs._rules import lines
from asyncjobs._rules.ids import public_id

from .plans import TURNS, actors, shapes


async def is_at_rest(turns_are_paused, tx):
    """Whether nothing more happens until the next move."""
    rows = await tx.rows(
        "SELECT id, token, worker, line, due FROM asyncjobs_nodes"
        " WHERE worker IS NOT NULL OR line >= $1 OR due <= $2",
        lines.PARKED,
        tx.now,
    )
    busy = {
        public_id(id, token) if worker else None
        for id, token, worker, line, due in rows
        if due or not (turns_are_paused and line and line[1:].startswith(TURNS))
    }
    return busy == set(actors)


class View:
    @classmethod
    async def read(cls, shape, tx):
        self, tree = cls(), Loader(tx)
        self.nodes = await tree.select("id > 0 ORDER BY id")
        self.root = next(node for node in self.nodes if node.up is None)
        self.snapshot = dict(zip(self.nodes, await snapshots(tree, self.nodes), strict=True))
        self.by_id = {snapshot.id: node for node, snapshot in self.snapshot.items()}
        self._children = defaultdict(list)
        for node in sorted(self.nodes, key=lambda node: node.position):
            self._children[node.up].append(node)
        self.shape = {self.root: shape}
        for node in sorted(self.nodes, key=lambda node: len(node.path()))[1:]:
            self.shape[node] = self._shape_of(node)
        taken = await tx.rows("SELECT id, result FROM asyncjobs_nodes WHERE kind = 'wait'")
        self.taken = {tree.nodes[id]: text.strip('"') for id, text in taken if text}
        mail = await tx.rows(f"SELECT value FROM asyncjobs_signals WHERE stage <> {TAKEN}")
        self.mailbox = [text.strip('"') for (text,) in mail]
        return self

    def members(self, node):
        return [child for child in self._children[node] if child.position >= 0]

    def callbacks(self, node):
        return [child for child in self._children[node] if child.position < 0]

    def label(self, node):
        return f"{self.shape[node].label if self.shape[node] else node.name}@{node.id}"

    def _shape_of(self, node):
        """None for a sleep or a wait that code has made, as it bears no label."""
        args, above = self.snapshot[node].args, self.shape[node.up]
        if (label := args["label"] if args else node.state.step or node.name) in shapes:
            return shapes[label]
        return None if node.up.state.makes_members else above.members[node.position]
