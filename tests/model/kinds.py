"""The reference model's jobs, chains, batches, races, waits and flows."""

import re
from collections import Counter

from .reference import HARD, Node
from .shapes import Leave


class Chain(Node):
    def work(self):
        while True:
            self.notice_cancel()
            for step in self.ended_members():
                self.adopt(step)
            reached = [step for step in self.members if step.is_reached]
            if self.active:
                return False
            if reached == self.members or any(step.outcome != "completed" for step in reached):
                return True
            self.release(self.members[len(reached)], reached[-1] if reached else self.input)

    def obstructs(self, member):
        following = self.members[self.members.index(member) + 1 :]
        return any(
            step.has_started or (step.phase in ("open", "closing") and not step.is_waiting())
            for step in following[:1]
        )

    def send_back(self, member):
        for step in self.members[self.members.index(member) :]:
            if step.is_reached and step in self.active:
                step.phase, self.active = "new", []
            step.is_reached = False


class Job(Chain):
    """Its function, and then a chain of the plan that it returned."""

    function = "pending"
    value = own_exit = None

    def clear(self):
        super().clear()
        self.defied = False
        if self.function != "completed":
            self.function = "pending"

    def work(self):
        if self.function == "pending" and self.cancel_level():
            self.function = self.outcome = "cancelled"
        if self.function == "completed" and self.members:
            return super().work()
        return self.function not in ("pending", "running")

    def is_waiting(self):
        return self.phase == "open" and self.function == "pending"

    def finish(self, succeeds, value, exit_status):
        if succeeds:
            self.function, self.value, self.own_exit = "completed", value, exit_status
            self.defied = bool(self.mark)
            if self.shape.returns:
                self.members = [self.world.make(self.shape.returns, self)]
        elif self.cancel_level():
            self.function = self.outcome = "cancelled"
        else:
            self.function, self.outcome, self.error = "failed", "failed", value

    def result(self):
        return super().result() if self.members else self.value

    def exit_status(self):
        return self.own_exit or super().exit_status()

    def has_defied(self):
        return self.defied

    def own_jobs(self):
        return Counter([self.function])

    def forget(self):
        self.function = "pending"
        super().forget()

    def start_over(self):
        self.is_void, self.members = False, []


class Batch(Node):
    def clear(self):
        super().clear()
        self._released = 0

    def work(self):
        while True:
            self.notice_cancel()
            # Under a cancel it reaches only as many as it would have on opening.
            used = self._released if self.outcome else len(self.active)
            waiting = [member for member in self.members if not member.is_reached]
            if waiting and used < (self.shape.concurrency or len(self.members) + used):
                self._released += self.release(waiting[0], self.input)
                continue
            if not (ended := self.ended_members()):
                return not self.active
            for member in ended:
                if not self.shape.allow_failures:
                    self.adopt(member)

    def reopen(self):
        self.clear()

    def last(self):
        return None

    def result(self):
        return [
            member.result() if member.outcome == "completed" else f"!{member.error or 'cancelled'}"
            for member in self.members
        ]

    def is_flawed(self):
        return any(member.outcome != "completed" for member in self.members)


class Race(Node):
    winner = None

    def clear(self):
        super().clear()
        self._first_error = None

    def work(self):
        self.notice_cancel()
        for member in [self.winner] if self.winner else self.members:
            if not member.is_reached and not self.release(member, self.input):
                self._finishes(member, is_at_once=member is not self.winner)
        while ended := self.ended_members():
            for member in ended:
                self._finishes(member, len(ended) > 1 or member.opened_in == self.world.moves)
        if not self.active and self.outcome is None:
            self.outcome = "failed" if self._first_error else "cancelled"
            self.error = self._first_error
        return not self.active

    def _finishes(self, member, is_at_once):
        self.world.has_raced |= is_at_once and self.outcome is None
        if member.outcome == "failed":
            self._first_error = self._first_error or member.error
        elif member.outcome == "completed" and self.outcome is None:
            self.winner, self.outcome, self.cut = member, "completed", HARD

    def last(self):
        return self.winner

    def start_over(self):
        self.is_void, self.winner = False, None

    def obstructs(self, member):
        return self.winner not in (None, member)


class Wait(Node):
    """For a signal of its own, which is sent only while it waits."""

    value = None

    def work(self):
        self.notice_cancel()
        self.has_started |= bool(self.value and not self.outcome)
        return bool(self.outcome or self.value)

    def result(self):
        return self.value

    def start_over(self):
        self.is_void, self.value = False, None


class Flow(Node):
    """Its members are its visits. `target` is a visit to resume, a step to visit, or None."""

    def __init__(self, *args):
        super().__init__(*args)
        self.start_over()

    def clear(self):
        super().clear()
        self.is_parked = self._is_over = False

    def start_over(self):
        self.is_void, self.members, self.target = False, [], self.shape.members[0].label
        self.current = self._exit = self._previous = None
        self._reruns, self._abandoned, self._inputs = [], [], {}
        self._open_failures, self._completed = {}, {}

    def work(self):
        while True:
            self.notice_cancel()
            for visit in self.ended_members():
                if visit.outcome == "cancelled" or visit.has_defied():
                    self.adopt(visit)
                self._follow(visit)
            if self.active:
                return False
            if self.is_parked and (self.outcome or self.is_held()):
                return bool(self.outcome)
            self.is_parked = False
            if self._is_over or not (self._reruns or self.target):
                return True
            if isinstance(self.target, str) and not self._reruns:
                self._make_visit(self.target)
            visit = self._reruns[0] if self._reruns else self.target
            if not self.release(visit, visit.input):
                visit.opened_in = self.world.moves
                self._follow(visit)

    def _make_visit(self, step):
        [shape] = [member for member in self.shape.members if member.label == step]
        self.target = self.world.make(shape, self)
        self.target.input = self._inputs[step] = self._previous if self.current else self.input
        self.members.append(self.target)

    def _follow(self, visit):
        step, is_completed = visit.shape.label, visit.outcome == "completed"
        if not self._reruns:
            self.current = visit
        if not is_completed and (self._reruns or self.outcome):
            self.adopt(visit)
            self._is_over = True
            return
        if self._reruns:
            del self._reruns[0]
            return

        if is_completed:
            self._previous, self._completed[step] = visit, visit
            self._open_failures.pop(step, None)
        else:
            self._previous, self._open_failures[step] = visit.input, (visit, visit.error)
            self._completed.pop(step, None)
        route = self.shape.routes[step]
        target = _target(route, (visit.exit_status() or "COMPLETED") if is_completed else "FAILED")
        if isinstance(target, str):
            self.target = target
        elif self.outcome:
            self._is_over = True
        else:
            self._leave(visit, route, target or Leave("fail" if self._open_failures else "end"))

    def _leave(self, visit, route, leave):
        self._exit = None
        if leave.how == "end":
            self._abandoned += [failed for failed, _ in self._open_failures.values()]
            self._open_failures, self.target, self._exit = {}, None, leave.detail
            return
        self.world.has_raced |= visit.opened_in == self.world.moves
        is_stop = leave.how == "stop" and not self.is_shielded()
        earliest = next(iter(self._open_failures), None)
        step = (leave.detail if leave.how == "stop" else None) or earliest
        if step is None and (not is_stop or getattr(route.next, "how", None) == "fail"):
            step = visit.shape.label
        if step is not None:
            self.target = self._open_failures.get(step, [step])[0]
            self._previous = self._inputs.get(step, self._previous)
        elif isinstance(route.next, Leave):
            self.target, self._exit = None, route.next.detail if route.next.how == "end" else None
        else:
            self.target = route.next
        if is_stop:
            self.is_parked = self.world.is_held = True
        else:
            self.outcome, self._is_over = "failed", True
            self.error = self._open_failures[earliest][1] if earliest else "FlowFailed"

    def last(self):
        return self.current if self.current and self.current.outcome == "completed" else None

    def exit_status(self):
        return self._exit

    def resume(self):
        if self.target is None and self.is_flawed():
            self.target = self.current
        resumed = self.target if isinstance(self.target, Node) else None
        earlier = self.members[: self.members.index(resumed)] if resumed else self.members
        self._reruns = [
            visit
            for visit in earlier
            if visit.shape.rerun and visit in self._completed.values()
            if visit.shape.label != self.target
        ]

    def obstructs(self, member):
        is_at_rest = self.phase != "open" or self.is_parked
        return not is_at_rest or member is not self.current or member in self._abandoned

    def send_back(self, member):
        super().send_back(member)
        self.target, self._reruns = member, []
        if self.phase == "new":
            self.resume()


def _target(route, exit_status):
    if exit_status == "FAILED":
        return route.on.get("FAILED", Leave("fail"))
    matching = [
        pattern
        for pattern in route.on
        if re.fullmatch(pattern.replace("?", ".").replace("*", ".*"), exit_status)
    ]
    if matching:
        return route.on[max(matching, key=_specificity)]
    return Leave("fail") if route.on and exit_status != "COMPLETED" else route.next


def _specificity(pattern):
    literal = pattern.replace("*", "").replace("?", "")
    return literal == pattern, "*" not in pattern, len(literal)
