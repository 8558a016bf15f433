"""A reference model of plans: one tree in memory, which every event changes at once and in full.

It shares no code with the product, and has no rows, counters, chunks or transactions.
"""

from collections import Counter

SOFT, HARD = 1, 2


class Node:
    """`phase` goes from "new" by "open" and "closing", while callbacks run, to "ended"."""

    def __init__(self, shape, parent, world, role=None):
        self.shape, self.parent, self.world, self.role = shape, parent, world, role
        self.members = [world.make(member, self) for member in shape.members]
        self.is_void = False
        """Its results are discarded, as a plan around it is being rerun."""
        self.is_reached = False
        self.input = None
        self.clear()

    def clear(self):
        self.phase, self.outcome, self.error = "new", None, None
        self.mark = self.cut = 0  # a user's cancel, and one that a member's ending caused
        self.has_started = self.is_owed = False
        self.callbacks, self.active = [], []

    # What kinds differ in.

    def work(self):
        """Make progress on its members. True once nothing of its own runs or is left to."""
        raise NotImplementedError

    def last(self):
        """The member whose result is this plan's."""
        return self.members[-1] if self.members else None

    def result(self):
        return self.last() and self.last().result()

    def exit_status(self):
        return self.last() and self.last().exit_status()

    def is_flawed(self):
        """Whether its own result holds a Failure."""
        return bool(self.last()) and self.last().is_flawed()

    def has_defied(self):
        """Whether it is a job that returned in spite of its own cancel."""
        return False

    def is_waiting(self):
        """Whether it is a job that has been reached and has not started."""
        return False

    def own_jobs(self):
        return Counter()

    # Marks.

    def path(self):
        return [self, *(self.parent.path() if self.parent else [])]

    def below(self):
        yield self
        for each in [*self.members, *self.callbacks]:
            yield from each.below()

    def cancel_level(self):
        if self.parent is None or self.role == "finally":
            return self.mark
        return max(self.mark, self.parent.cancel_level(), 0 if self.role else self.parent.cut)

    def is_shielded(self):
        return any(each.role == "finally" for each in self.path())

    def is_held(self):
        return self.world.is_held and not self.is_shielded()

    # Running.

    def release(self, member, input):
        """Reach a member, and say whether it is under way rather than kept from an earlier run."""
        member.is_reached = True
        if member.phase == "ended":
            is_my_flaw = member is self.last() and member.is_flawed()
            is_done = member.outcome == "completed" and not (member.is_owed or is_my_flaw)
            if is_done and not member.shape.rerun:
                return False
            member.restart()
        member.open(input)
        self.active.append(member)
        return True

    def open(self, input):
        if self.is_void:
            self.start_over()
        self.phase, self.input, self.is_reached = "open", input, True
        self.opened_in = self.world.moves

    def ended_members(self):
        for member in self.active:
            member.settle()
        ended = [member for member in self.active if member.phase == "ended"]
        self.active = [member for member in self.active if member.phase != "ended"]
        return ended

    def adopt(self, member):
        if self.outcome is None and member.outcome == "failed":
            self.outcome, self.error, self.cut = "failed", member.error, HARD
        elif self.outcome is None and (member.outcome == "cancelled" or member.has_defied()):
            self.outcome, self.cut = "cancelled", max(member.mark, member.cut) or HARD

    def notice_cancel(self):
        if self.outcome is None and self.cancel_level():
            self.outcome = "cancelled"

    def settle(self):
        if self.phase == "open" and self.work():
            self.phase, self.outcome = "closing", self.outcome or "completed"
            is_clean = self.outcome == "completed" and not self.is_flawed()
            due = None if self.outcome == "cancelled" else "then" if is_clean else "catch"
            self._due = [pair for pair in self.shape.callbacks if pair[0] in (due, "finally")]
            self._carry = self if is_clean else self.input
        if self.phase == "closing" and self._call_back():
            self.phase = "ended"
            self.has_started |= self.outcome == "completed"

    def _call_back(self):
        while True:
            for callback in self.ended_members():
                self._carry = callback
                if callback.outcome != "completed":
                    self._due = [pair for pair in self._due if pair[0] == "finally"]
                self.is_owed |= callback.outcome == "cancelled" and callback.role != "finally"
                if callback.outcome == "failed" and self.outcome == "completed":
                    self.outcome, self.error = "failed", callback.error
            if self.active or not self._due:
                return not self.active
            role, shape = self._due.pop(0)
            if role != "finally" and self.cancel_level():
                self.is_owed = True
            else:
                self.callbacks.append(self.world.make(shape, self, role))
                self.release(self.callbacks[-1], self.input if role == "finally" else self._carry)

    # Restarting.

    def restart(self):
        if self.shape.rerun and self.outcome == "completed":
            self.forget()
        else:
            self.clear()
            self.resume()

    def resume(self):
        for member in self.members:
            member.is_reached = False
            if member.phase == "ended" and member.outcome != "completed":
                member.restart()

    def reopen(self):
        """Make a completed plan unfinished, for the sake of one member."""
        self.clear()
        self.resume()

    def forget(self):
        self.clear()
        self.is_void = True
        for member in self.members:
            member.is_reached = False
            member.forget()

    def start_over(self):
        self.is_void = False

    def obstructs(self, member):
        """Whether it has gone on too far for an ended member to be restarted."""
        return False

    def send_back(self, member):
        member.is_reached = False

    # How it looks.

    def will_never_start(self):
        above = [each for each in self.path() if each.phase != "new"]
        return self.phase == "new" and bool(above) and above[0].phase != "open"

    def status(self):
        """As in a snapshot, with "going" for pending and running."""
        if self.phase == "ended" or self.will_never_start():
            return self.outcome or "cancelled"
        is_winding_down = self.phase != "closing" and (
            self.cancel_level() or self.outcome == "failed"
        )
        if self.is_held() and not (self.parent and is_winding_down and self.cancel_level()):
            return "stopping" if self.world.is_busy() else "stopped"
        return "cancelling" if is_winding_down or self.outcome == "cancelled" else "going"

    def counts(self):
        counts = self.own_jobs()
        for member in self.members:
            counts += member.counts() if member.is_reached else _unreached(member.counts())
        if self.phase == "new":
            counts = _unreached(counts)
        if self.phase in ("closing", "ended"):
            counts["cancelled"] += counts.pop("pending", 0)
        return +counts

    def visible_counts(self):
        counts = self.counts()
        if self.will_never_start():
            counts["cancelled"] += counts.pop("pending", 0)
        return dict(+counts)


def _unreached(counts):
    return +Counter(completed=counts["completed"], pending=counts.total() - counts["completed"])
