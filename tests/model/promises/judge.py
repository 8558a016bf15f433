"""The promises. Each is checked whenever the plan is at rest, against what was seen before."""

from collections import defaultdict
from dataclasses import dataclass

import msgspec

from asyncjobs._rules.node import CLOSING, DORMANT, ENDED, OPEN
from asyncjobs._rules.runs import is_forgotten, is_unreached

from ...support.waiting import counts
from .plans import actors

_PLANNED = "GiveUp", "TimeoutError", "JobCancelled"


@dataclass
class Work:
    """The latest completion of a plan that has an undo."""

    run: int
    move: int
    result: object
    undo: str = "due"
    """Then "running", and "done" or "failed"."""


class Judge:
    def __init__(self):
        self.move = 0
        self.sent = []
        self._works, self._winners, self._takers = {}, {}, {}
        self._undone_in, self._completed_in = {}, {}
        """By node id, the latest move in which its undo started, or its function returned."""
        self._returned, self._seen = set(), []
        """The shapes whose jobs have no reason to run again, and the actors that were judged."""

    async def check(self, view, result_of):
        self.view = view
        self.move += 1
        for node in view.nodes:
            await self._note_work(node, result_of)
        for id, actor in actors.items():
            if not any(actor is each for each in self._seen):
                self._check_start(view.by_id[id], actor)
        self._seen = list(actors.values())
        for node in view.nodes:
            try:
                self._check_counts(node)
                self._check_all_is_undone(node)
                if node.kind == "race":
                    self._check_winner(node)
                elif node.kind == "workflow":
                    self._check_clean_up(node)
            except AssertionError as error:
                error.add_note(f"at {view.label(node)}: {msgspec.json.encode(node.state)}")
                raise
        if view.root.stage == ENDED and view.root.state.outcome == "completed":
            self._check_it_stands(view.root)
        self._check_mail()

    def note_return(self, id):
        node = self.view.by_id[id]
        self._returned.add(self.view.shape[node])
        self._completed_in[node.id] = self.move

    def note_restart(self, node):
        """A workflow resumes at the member that is restarted."""
        for each in node.path()[:-1]:
            if each.position >= 0 and each.up.kind == "workflow":
                self._excuse_after(each)
                if each is node and node.state.outcome == "completed":
                    self._excuse_within(node)

    def failed_undos(self):
        works = self._works
        return [n for n in self.view.nodes if n.id in works and works[n.id].undo == "failed"]

    # Undo.

    async def _note_work(self, node, result_of):
        if "undo" not in node.spec.callbacks:
            return
        work, run = self._works.get(node.id), node.state.run.number
        undo = self.view.callbacks(node)[0]
        if work and work.undo in ("running", "failed") and undo.stage == ENDED:
            work.undo = "done" if undo.state.outcome == "completed" else "failed"
        if work and work.undo == "due" and (is_forgotten(node) or _began_anew(node, work.run)):
            work.undo = "dropped"  # by `rerun`, or as a callback that fires again
        is_new = work is None or work.run != run
        if is_new and node.stage >= CLOSING and node.state.outcome == "completed":
            assert work is None or work.undo not in ("running", "failed"), "done while undo is owed"
            self._works[node.id] = Work(run, self.move, await result_of(node))

    def _check_undo_start(self, plan, callback, job, actor):
        work, name = self._works.get(plan.id), self.view.label(plan)
        assert work, f"{name} is undone, and never completed"
        assert work.undo != "done", f"{name} is undone twice"
        if work.undo == "running":
            return
        if job is callback or (job.up is callback and job.position == 0):
            inside = [node for node in self.view.nodes if plan in node.path()]
            is_replaced = any(
                self._completed_in.get(n.id, 0) >= work.move for n in inside if n.container
            )
            assert work.undo == "dropped" or is_replaced or actor.previous == work.result, (
                name,
                actor,
                work,
            )
        if work.undo != "failed":
            scope, member = next((s, m) for s, m in _scopes(plan) if s.stage == CLOSING)
            assert _takes_back(scope, member), f"{name} is undone for no reason"
            for other, others_work in self._due_below(scope):
                assert others_work.move <= work.move, f"{name} before {self.view.label(other)}"
        work.undo, self._undone_in[plan.id] = "running", self.move
        self._excuse_within(plan)
        for scope, member in _scopes(plan):
            if scope.kind not in ("batch", "race"):
                self._excuse_after(member)

    def _due_below(self, scope):
        for node in self.view.nodes:
            work = self._works.get(node.id)
            is_due = work and work.undo == "due"
            if is_due and any(s is scope and _takes_back(s, each) for s, each in _scopes(node)):
                yield node, work

    def _check_all_is_undone(self, scope):
        callbacks = [c for c in self.view.callbacks(scope) if c.role != "undo"]
        if scope.stage == ENDED or any(DORMANT < each.stage < ENDED for each in callbacks):
            assert not [self.view.label(node) for node, _ in self._due_below(scope)], "not undone"

    # Running again.

    def _check_start(self, job, actor):
        view = self.view
        for each in job.path():
            if each.role == "undo":
                self._check_undo_start(each.up, each, job, actor)
                break
        shape = view.shape[job]
        may_repeat = any(s.role or s.traits & {"rerun", "goes past failures"} for s in shape.path())
        assert may_repeat or shape not in self._returned, f"{actor.label} runs again"
        for each in job.path()[:-1]:
            if each.role not in (None, "then"):
                break
            owed = [n for n in self.failed_undos() if view.shape[n] is view.shape[each]]
            # What a `catch`, a `finally_` or an undo owes is its own affair, and each fires anew.
            owed = [n for n in owed if all(above.role in (None, "then") for above in n.path())]
            assert not (owed and view.shape[each]), f"{actor.label} runs while its undo is owed"
            if each.role == "then":
                self._check_it_stands(each.up, with_callbacks=False)
            elif each.up.kind not in ("batch", "race"):
                self._check_sequence([m for m in self._parts(each.up) if _is_before(m, each)])

    def _check_it_stands(self, node, with_callbacks=True):
        """None of the work that its result rests on is undone. Returns when it last was, and
        the earliest of its jobs' returns."""
        work, name = self._works.get(node.id), self.view.label(node)
        assert not work or work.undo in ("due", "dropped"), f"it goes on, and {name} is undone"
        parts = self._parts(node)
        if with_callbacks:
            thens = [c for c in self.view.callbacks(node) if c.role == "then"]
            parts += [c for c in thens if _has_completed(c) and not is_forgotten(c)]
        if node.kind in ("batch", "race"):
            times = [self._check_it_stands(part) for part in parts]
        else:
            times = self._check_sequence(parts)
        times.append((self._undone_in.get(node.id, 0), self._completed_in.get(node.id, 1e9)))
        return max(undone for undone, _ in times), min(returned for _, returned in times)

    def _check_sequence(self, steps):
        times = [self._check_it_stands(step) for step in steps]
        for index, (step, (_, returned)) in enumerate(zip(steps, times, strict=True)):
            is_stale = any(undone > returned for undone, _ in times[:index])
            assert not is_stale, f"{self.view.label(step)} did not run again after an undone step"
        return times

    def _parts(self, node):
        """The completed members that count in its current run."""
        state, members = node.state, self.view.members(node)
        if node.kind == "race":
            members = [member for member in members if member.position == state.winner]
        elif node.kind == "flow":
            latest = {visit.state.step: visit for visit in members if not is_forgotten(visit)}
            is_plain = "goes past failures" not in self.view.shape[node].traits
            members = sorted(latest.values(), key=_step_number) if is_plain else []
        elif state.makes_members:
            members = [m for m in members if m.position in state.positions()]
        return [m for m in members if _has_completed(m) and not state.is_abandoned(m)]

    def _excuse_within(self, node):
        above = self.view.shape[node]
        self._returned = {shape for shape in self._returned if above not in shape.path()}

    def _excuse_after(self, member):
        for later in self.view.members(member.up):
            if member.position >= 0 and later.position > member.position:
                self._excuse_within(later)

    # The rest.

    def _check_counts(self, node):
        snapshot = self.view.snapshot[node]
        found = counts(snapshot)
        assert snapshot.error is None or snapshot.error.type in _PLANNED, snapshot.error
        if snapshot.status in ("completed", "failed", "cancelled"):
            assert not snapshot.pending and not snapshot.running, found
        members = [self.view.snapshot[member] for member in self.view.members(node)]
        if snapshot.status == "completed" and node.kind in ("chain", "batch"):
            summed = defaultdict(int)
            for member in members:
                for name, count in counts(member).items():
                    summed[name] += count
            assert found == summed, (found, summed)
        if node.stage == ENDED and not is_unreached(node) and node.kind == "workflow":
            live = [m for m in self.view.members(node) if not node.state.is_abandoned(m)]
            assert snapshot.completed >= sum(m.state.completed for m in live), found

    def _check_winner(self, race):
        if (winner := race.state.winner) is not None:
            key = race.id, race.state.run.started_over_in
            assert self._winners.setdefault(key, winner) == winner, "its winner changed"
            assert _has_completed(self.view.members(race)[winner])

    def _check_clean_up(self, node):
        state, clean_up = node.state, self.view.shape[node].member_that("clean-up")
        steps = [step for step in self.view.members(node) if not state.is_abandoned(step)]
        has_begun = steps and state.is_under_way and not state.returned
        if clean_up and has_begun and node.stage >= CLOSING and state.outcome == "cancelled":
            assert steps[-1].kind == clean_up.kind, "the cancel skipped its clean-up"
            assert self.view.shape[steps[-1]] in (clean_up, None), "the cancel skipped its clean-up"

    def _check_mail(self):
        view = self.view
        for wait, value in view.taken.items():
            if value != "default":
                assert self._takers.setdefault(value, wait.id) == wait.id, f"{value} taken twice"
        assert sorted([*self._takers, *view.mailbox]) == sorted(self.sent)
        for value in view.mailbox:
            signal, later = value.partition(" ")[0], self.sent[self.sent.index(value) :]
            assert not [v for v in later if v.startswith(signal) and v in self._takers], "overtaken"
            waits = [n for n in view.nodes if n.stage == OPEN and n.spec.signal == signal]
            assert all(view.snapshot[wait].status.startswith("stop") for wait in waits), "missed"


def _scopes(node):
    """The plans around it, each with its member or `then` that holds the node."""
    for each in node.path()[:-1]:
        if each.role not in (None, "then"):
            return
        yield each.up, each


def _takes_back(scope, member):
    if scope.state.outcome == "completed":
        return (
            scope.kind == "race" and member.position >= 0 and member.position != scope.state.winner
        )
    return scope.state.outcome is not None


def _began_anew(node, run):
    return node.state.run.started_over_in > run


def _has_completed(node):
    return node.stage == ENDED and node.state.outcome == "completed"


def _step_number(visit):
    return [route.step for route in visit.up.spec.routes].index(visit.state.step)


def _is_before(member, other):
    if member.up.kind == "flow":
        return _step_number(member) < _step_number(other)
    return member.position < other.position
