"""One dispatched plan in the reference model, and what a user can do to it."""

from collections import Counter
from itertools import pairwise

from .kinds import Batch, Chain, Flow, Job, Race, Wait
from .reference import HARD, SOFT

KINDS = {"job": Job, "chain": Chain, "batch": Batch, "flow": Flow, "race": Race, "wait": Wait}


class World:
    def __init__(self, shape):
        self.is_held = False
        self.moves = 0
        self.has_raced = False
        """A flow failed or stopped without running a job, so its neighbours may have started."""
        self.starts = Counter()
        self.root = self.make(shape, None)
        self.root.open(None)
        self._settle()

    def make(self, shape, parent, role=None):
        return KINDS[shape.kind](shape, parent, self, role)

    def running(self):
        return [node for node in self.root.below() if getattr(node, "function", "") == "running"]

    def waiting(self):
        return [n for n in self.root.below() if n.shape.kind == "wait" and n.phase == "open"]

    def is_busy(self):
        return bool(self.running()) or any(wait.is_shielded() for wait in self.waiting())

    def send(self, wait):
        wait.value = value = f"sent in move {self.moves}"
        self._settle()
        return value

    def visible(self, node=None, address=()):
        """Each member at any depth, with the way to it: indexes that count from the end."""
        node = node or self.root
        yield address, node
        if not (node.is_void and node.shape.kind in ("job", "flow")):
            for index, member in enumerate(node.members, -len(node.members)):
                yield from self.visible(member, (*address, index))

    def finish(self, job, succeeds, exit_status):
        job.finish(succeeds, f"{job.shape.label}#{self.starts[job.shape.label]}", exit_status)
        self._settle()

    def cancel(self, node, interrupt):
        if node.status() in ("completed", "failed", "cancelled"):
            return False
        self.is_held &= node is not self.root
        if node.phase == "new":
            self._start_over_down_to(node)
        answer = node.outcome in (None, "cancelled") and (interrupt or node not in self.running())
        if not (node.outcome in ("failed", "completed") and node.phase == "open"):
            node.mark = max(node.mark, HARD if interrupt else SOFT)
        self._settle()
        return answer

    def stop(self):
        root = self.root
        answer = not (root.phase == "ended" or root.mark or root.outcome == "cancelled")
        self.is_held |= answer
        self._settle()
        return answer

    def restart(self, node):
        """False if it is refused."""
        status, path = node.status(), node.path()[::-1]
        stopped = "stopping", "stopped"
        is_unfinished = status == "completed" and (node.is_flawed() or node.is_owed)
        if status not in ("failed", "cancelled", *stopped) and not is_unfinished:
            return False
        if status not in stopped:
            if any(_obstructs(parent, member) for parent, member in pairwise(path)):
                return False
            for each in path:
                if each.phase == "ended":
                    self._send_back(each, whole=each is node or each.outcome != "completed")
            self._start_over_down_to(node)
            if self.root.phase == "new":
                self.root.open(None)
        self.is_held = False
        self._settle()
        return True

    def _send_back(self, node, whole):
        if node.parent:
            node.parent.send_back(node)
        node.restart() if whole else node.reopen()

    def _start_over_down_to(self, node):
        for each in node.path():
            if each.is_void:
                each.start_over()

    def _settle(self):
        before = None
        while before != (before := [(n, n.phase, n.outcome) for n in self.root.below()]):
            self.root.settle()
        self.is_held &= self.root.phase != "ended"
        for node in self.root.below():
            if node.will_never_start():
                node.mark = 0  # a cancel does not outlast the run
            if node.is_waiting() and not node.is_held():
                self._start(node)
        self.moves += 1

    def _start(self, job):
        job.function = "running"
        self.starts[job.shape.label] += 1
        takes_previous = job.shape.takes_previous and job.input is not None
        job.previous = job.input.result() if takes_previous else None
        job.seen_outcome = next((each.parent.outcome for each in job.path() if each.role), None)
        for each in job.path():
            each.has_started = True


def _obstructs(parent, member):
    is_live = parent.phase in ("open", "closing")
    if is_live and (parent.outcome or parent.cancel_level()):
        return True
    return (member.phase == "ended" or parent.shape.kind == "race") and parent.obstructs(member)
