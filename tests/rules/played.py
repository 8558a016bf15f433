"""One plan's tree, wholly in memory, with the events that a worker or a caller would bring."""

import itertools

import msgspec

from asyncjobs import Failure, job
from asyncjobs._plans.compile import compile_plan, setting_below
from asyncjobs._rules import attempts, lines, restart, steering, stop
from asyncjobs._rules.advance import run_rules
from asyncjobs._rules.lifecycle import reach, unfinished_status
from asyncjobs._rules.node import ENDED
from asyncjobs._rules.spec import Blueprint
from asyncjobs._rules.tree import Tree
from asyncjobs._rules.views import snapshot_of

_CLAIMABLE = (lines.ADMITTED, lines.READY, lines.SUSPECT, lines.LAST_CHANCE)


@job
async def do(label: str) -> None:
    """Never runs. Tests name its calls by their labels."""


class Played:
    def __init__(self, plan):
        self.tree = Tree(now=1)
        self._ids = ((id, id) for id in itertools.count(1))
        self.root = self.tree.graft(compile_plan(plan), self._ids, None, 0)
        reach(self.tree, self.root, None)
        self.settle()

    def __getitem__(self, label):
        """The newest node of the call with this label."""
        return [node for node in self.tree.nodes.values() if _label(node) == label][-1]

    @property
    def ready(self):
        nodes = self.tree.nodes.values()
        return [_label(node) for node in nodes if (node.line or "").startswith(_CLAIMABLE)]

    @property
    def snapshot(self):
        return snapshot_of(self.root)

    def claim(self, label, *, ahead=False):
        assert label in self.ready
        attempts.claim(node := self[label], 1, 2 + ahead, self.tree.now)
        list(attempts.start_plans_above(node))

    def report(self, label, what, **details):
        node = self[label]
        report = attempts.Report(node.id, self.root.id, node.claim_id, what, **details)
        attempts.apply_report(self.tree, node, report, self._ids)
        self.settle()

    def complete(self, *labels, returning=None, **details):
        for label in labels:
            self.claim(label)
            plan = returning and compile_plan(returning, setting_below(self[label]))
            self.report(label, "completed", result="null", returned_plan=plan, **details)

    def fail(self, label, *, retry_after=None):
        self.claim(label)
        self.report(label, "failed", error=Failure("Error", label), after=retry_after)

    def cancel(self, node=None, *, interrupt=True):
        answer = steering.cancel(self.tree, node or self.root, interrupt=interrupt, progress=0)
        self.settle()
        return answer

    def stop(self):
        stop.stop(self.tree, self.root)
        self.settle()

    def restart(self, node=None):
        restart.restart(self.tree, node or self.root)
        self.settle()

    def advance(self, microseconds):
        self.tree.now += microseconds
        for node in self.tree.nodes.values():
            if node.due is not None and node.due <= self.tree.now:
                self.tree.schedule(node)
        self.settle()

    def settle(self):
        """As a workspace does, with nothing to load."""
        tree = self.tree
        run_rules(tree)
        while tree.wanted_steps:
            node, step, use = tree.wanted_steps.popitem()[1]
            use(msgspec.json.decode(node.args, type=dict[str, Blueprint])[step], self._ids)
            run_rules(tree)
        assert not tree.wanted
        for node in tree.changed.values():
            if node.stage < ENDED:
                node.status = unfinished_status(node)


def _label(node):
    return msgspec.json.decode(node.args)["label"] if node.name == do.name else None
