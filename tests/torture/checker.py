"""Judging a round from its ledger, and from how its plans ended."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from . import jobs
from .plans import Facts

# A woken worker may still start what it had claimed, until it has heard that the claims are gone.
_GROGGY = 3.0
# So may a worker after a failover, but it has had the outage to do that in.
_AFTER_FAILOVER = 1.0


@dataclass(slots=True)
class Run:
    """One attempt. `start` and `end` are positions in the ledger."""

    tag: str
    id: str
    pid: int
    time: float
    previous: str
    start: int
    end: float = math.inf
    how: str = "unfinished"
    value: str = ""
    was_frozen: bool = False
    """Its worker was frozen around it, so it may have run without a claim."""
    was_undone: bool = False
    """It ran around a failover and left no result on the standby, so it may not count."""
    was_kept: bool = False
    """The standby had its result, so no failover excuses running it again."""

    @property
    def is_doubtful(self):
        return self.was_frozen or self.was_undone


@dataclass(slots=True)
class Failover:
    """Commits between `start` and `end`, positions in the ledger, may have been lost."""

    start: int
    end: int = 0
    kept: set[str] = field(default_factory=set)
    """The results that the standby had."""


class Checker:
    def __init__(self, lines, facts, endings, crashed, results):
        """`facts` and `endings` are by plan. An ending is a snapshot, or None if it is lost.

        `crashed` has the tags of jobs that were given up because their workers kept dying.
        `results` has the stored result of each job, by id.
        """
        self.problems = []
        self._facts, self._endings, self._crashed = facts, endings, crashed
        self._results = results
        self._runs = defaultdict(list)
        self._received = defaultdict(list)
        self._dispatches = defaultdict(list)
        self._failovers = []
        self._restarts = defaultdict(list)
        self._deaths = {}
        self._read(lines)

    @property
    def runs(self):
        """By plan."""
        return self._runs

    @property
    def job_count(self):
        return len({run.id for runs in self._runs.values() for run in runs})

    def check(self):
        for plan in self._runs.keys() - self._facts.keys():
            if plan.startswith(jobs.CHILD):
                self._check_reruns(plan, Facts(plan), self._runs[plan])
            elif not (plan.startswith(jobs.ORDER) or self._may_be_lost(plan)):
                self._report("phantom", plan, "ran, although its dispatch was refused")
        for plan, facts in self._facts.items():
            if self._endings[plan] is None and self._may_be_lost(plan):
                continue
            runs = self._runs[plan]
            by_part = _by_part(runs)
            self._check_ending(plan, facts, runs)
            self._check_reruns(plan, facts, runs)
            self._check_order(plan, facts, by_part)
            self._check_cleanups(plan, facts, by_part)
            for batch, most in facts.concurrency.items():
                below = [run for run in by_part[batch] if run.tag.startswith(f"{batch}.")]
                self._check_overlap(batch, below, most, len(batch))
        self._check_limits()
        self._check_results()
        return self.problems

    def _read(self, lines):
        running, freezes = {}, defaultdict(list)
        for position, line in enumerate(lines):
            if line.event == "start":
                run = Run(line.subject, line.id, line.pid, line.time, line.detail, position)
                self._runs[_first_name(run.tag)].append(run)
                running[line.pid, line.id] = run
            elif line.event in ("returned", "raised", "paused"):
                run = running.pop((line.pid, line.id))
                run.end, run.how, run.value = position, line.event, line.detail
            elif line.event in ("kill", "terminate"):
                self._deaths.setdefault(line.pid, position)
            elif line.event == "freeze":
                freezes[line.pid].append([position, math.inf])
            elif line.event == "thaw":
                freezes[line.pid][-1][1] = line.time
            elif line.event == "restart":
                self._restarts[line.subject].append(position)
            elif line.event in ("dispatch", "acknowledged"):
                self._dispatches[line.subject].append(position)
            elif line.event == "received":
                self._received[line.subject].append(line.detail)
            elif line.event == "lag":
                self._failovers.append(Failover(position))
            elif line.event == "kept":
                self._failovers[-1].kept.add(line.detail)
            elif line.event == "failover":
                self._failovers[-1].end = position
            elif line.event == "bug":
                self._report("bug", line.pid, line.detail)
        for run in (run for runs in self._runs.values() for run in runs):
            if run.how == "unfinished":
                run.end = max(run.start, self._deaths.get(run.pid, math.inf))
            # An outcome is in doubt until it is stored, which a freeze just afterwards can prevent.
            run.was_frozen = any(
                lines[frozen].time - _GROGGY < run.time < thawed + _GROGGY
                for frozen, thawed in freezes[run.pid]
            )
            ended_at = lines[run.end].time if run.end < math.inf else math.inf
            for failover in self._failovers:
                run.was_kept |= (is_kept := run.value in failover.kept)
                run.was_undone |= (
                    not is_kept
                    and lines[failover.start].time - _GROGGY < ended_at
                    and run.time < lines[failover.end].time + _AFTER_FAILOVER
                )

    def _may_be_lost(self, plan):
        """Its commit may have come during a lag, and none of its results outlived that."""
        sent, acknowledged = [*self._dispatches[plan], math.inf, math.inf][:2]
        return all(run.was_undone or run.was_frozen for run in self._runs[plan]) and any(
            sent < failover.end and failover.start < acknowledged for failover in self._failovers
        )

    def _check_results(self):
        of_job, of_plan = defaultdict(set), defaultdict(set)
        for plan, runs in self._runs.items():
            for run in runs:
                if run.how == "returned":
                    of_job[run.id].add(run.value)
                    of_plan[plan].add(run.value)
        for id, value in self._results.items():
            if value not in of_job[id]:
                self._report("result", id, f"has {value} stored, which it never returned")
        for plan, values in self._received.items():
            if strangers := set(values) - of_plan[plan]:
                self._report("result", plan, f"gave {strangers}, which none of its jobs returned")

    def _check_ending(self, plan, facts, runs):
        final = self._endings[plan]
        if final is None:
            return self._report("lost", plan, "was acknowledged, and is not stored")
        if final.status not in ("completed", "failed", "cancelled"):
            return self._report("unfinished", plan, f"is still {final.status} ({final.id})")
        counts = final.completed, final.failed, final.cancelled
        if final.pending or final.running or sum(counts) != final.total or min(counts) < 0:
            self._report("counts", plan, f"ended with {counts} of {final.total}")
        returned = {r.id for r in runs if r.how == "returned" and r.tag not in facts.callbacks}
        # Only a worker's fault can keep a return from being recorded.
        doubtful = {r.id for r in runs if r.is_doubtful or r.pid in self._deaths}
        if not len(returned - doubtful) <= final.completed <= len(returned):
            self._report("counts", plan, f"{len(returned)} returned, {final.completed} completed")
        return None

    def _check_reruns(self, plan, facts, runs):
        latest, failures = {}, Counter()
        for run in runs:
            before, latest[run.id] = latest.get(run.id), run
            if before is None:
                continue
            if is_restarted := self._restarted_between(plan, before, run):
                failures[run.id] = 0
            if before.is_doubtful or run.was_frozen or self._was_cut_short(before, run):
                continue
            if run.was_undone and not before.was_kept:
                continue
            if before.end > run.start:
                self._report("rerun", run.tag, "started beside its own earlier attempt")
            elif before.how == "returned" and not (is_restarted and run.tag in facts.callbacks):
                self._report("rerun", run.tag, "ran again after returning, with no fault")
            elif before.how == "raised" and not is_restarted:
                failures[run.id] += 1
                if failures[run.id] > jobs.RETRIES:
                    self._report("rerun", run.tag, "was retried too often")

    def _check_order(self, plan, facts, by_part):
        first_return, values = {}, defaultdict(set)
        for run in by_part[plan]:
            if run.how == "returned":
                first_return[run.tag] = min(run.end, first_return.get(run.tag, math.inf))
                values[run.tag].add(run.value)
        for part, needs in facts.needs.items():
            if runs := by_part[part]:
                for needed in needs:
                    if first_return.get(needed, math.inf) > runs[0].start:
                        self._report("order", part, f"started before {needed} had returned")
        for part, earlier in facts.follows.items():
            before = [
                r for r in by_part[earlier] if not r.is_doubtful and _is_body(r, part, earlier)
            ]
            for run in by_part[part][:1] if part not in facts.callbacks else by_part[part]:
                late = [r for r in before if r.end > run.start and not self._was_cut_short(r, run)]
                if not run.is_doubtful and any(
                    r.start < run.start or not self._restarted_between(plan, run, r) for r in late
                ):
                    self._report("order", part, f"started before {earlier} had stopped")
        for tag, source in facts.feeds.items():
            seen = defaultdict(set)
            for run in by_part[tag]:
                if run.tag == tag:
                    # A failover may have taken back the result that it was given.
                    seen[run.start if run.was_undone else run.id].add(run.previous)
            if any(len(each) > 1 or not each <= values[source] for each in seen.values()):
                self._report("outcome", source, "did not have exactly one result, its own")

    def _check_cleanups(self, plan, facts, by_part):
        final = self._endings[plan]
        for part, cleanup in facts.cleanups.items():
            body = [r.start for r in by_part[part] if r.tag != cleanup and not r.is_doubtful]
            if final is None or not (body or part == plan):
                continue
            returns = [run.start for run in by_part[cleanup] if run.how == "returned"]
            if max(returns, default=-2) < max(body, default=-1) and cleanup not in self._crashed:
                self._report("finally", part, "was reached, and its finally_ did not run last")

    def _check_limits(self):
        by_key, starts = defaultdict(list), []
        for plan, facts in self._facts.items():
            for run in self._runs[plan]:
                if run.tag in facts.limits:
                    by_key[facts.limits[run.tag]].append(run)
                elif run.tag in facts.rated and not run.is_doubtful:
                    starts.append(run.time)
        for key, runs in by_key.items():
            self._check_overlap(f"limit key {key}", runs, jobs.LIMIT, None)
        starts.sort()
        if any(b - a < jobs.RATE_SPAN for a, b in zip(starts, starts[jobs.RATE :], strict=False)):
            self._report("limit", "the rate", f"had more than {jobs.RATE} starts in its span")

    def _check_overlap(self, what, runs, most, prefix):
        """At most `most` at once: of the runs, or with a `prefix`, of the members they are in."""
        events = []
        for run in runs:
            if not run.is_doubtful:
                member = run.id if prefix is None else _first_name(run.tag[prefix + 1 :])
                events += [(run.start, 1, member), (run.end + 0.5, -1, member)]
        active = Counter()
        for _, change, member in sorted(events):
            active[member] += change
            active = +active
            if len(active) > most:
                return self._report("limit", what, f"had {len(active)} at once, not {most}")
        return None

    def _was_cut_short(self, run, later):
        """Its worker was being killed: its last lines may come after what its death set off."""
        return self._deaths.get(run.pid, math.inf) < later.start

    def _restarted_between(self, plan, earlier, later):
        # A restart is noted before it is sent and again once it has returned.
        notes = self._restarts[plan]
        return bisect_left(notes, later.start) > bisect_left(notes, earlier.start) // 2 * 2

    def _report(self, kind, subject, text):
        self.problems.append(f"{kind}: {subject} {text}")


def _first_name(tag):
    return tag.partition(".")[0].partition("!")[0]


def _is_body(run, part, earlier):
    """For a callback, its owner's other callbacks are not among what it waits for."""
    return not (part.startswith(f"{earlier}!") and run.tag.startswith(f"{earlier}!"))


def _by_part(runs):
    """Each run under its own tag, and under that of every part around it, callbacks included."""
    by_part = defaultdict(list)
    for run in runs:
        by_part[run.tag].append(run)
        for index, letter in enumerate(run.tag):
            if letter in ".!":
                by_part[run.tag[:index]].append(run)
    return by_part
