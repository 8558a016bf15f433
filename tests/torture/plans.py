"""Random plans, each with the facts that the checker holds it to."""

from dataclasses import dataclass, field

from asyncjobs import PREVIOUS, batch, chain, end, fail, flow, step, stop

from . import jobs


@dataclass
class Facts:
    """Everything is named by a tag: the plan's, and then a position for each level down."""

    tag: str
    needs: dict[str, list[str]] = field(default_factory=dict)
    """For a part of the plan, the jobs that must have returned before any of its own starts."""
    follows: dict[str, str] = field(default_factory=dict)
    """For a part, the part whose jobs must all have stopped by then."""
    feeds: dict[str, str] = field(default_factory=dict)
    """For a job, the job whose result is its `PREVIOUS`."""
    cleanups: dict[str, str] = field(default_factory=dict)
    """For a part, its `finally_` job."""
    limits: dict[str, int] = field(default_factory=dict)
    """For a limited job, its key."""
    rated: set[str] = field(default_factory=set)
    concurrency: dict[str, int] = field(default_factory=dict)
    callbacks: set[str] = field(default_factory=set)


def random_plan(random, tag, *, is_steady=False):
    """A steady one has none of the rare, heavy jobs, whose bursts would hide a slow growth."""
    facts = Facts(tag)
    plan, _ = _Builder(random, facts, is_steady).part(tag, depth=0)
    return plan, facts


class _Builder:
    def __init__(self, random, facts, is_steady):
        self.random, self.facts, self.is_steady = random, facts, is_steady

    def part(self, tag, depth, fed_by=None):
        """A plan, and the jobs that are sure to have returned if it completes."""
        kinds = [self.job, self.chain, self.batch, self.flow]
        [make] = self.random.choices(kinds, [[1, 4, 6, 2], [4, 3, 2, 1], [1, 0, 0, 0]][depth])
        plan, sure = make(tag, depth, fed_by)
        chance = 0.6 if depth == 0 else 0.05
        if self.random.random() < chance:
            plan = plan.then(self.callback(tag, "then", sure))
        if self.random.random() < chance:
            plan = plan.catch(self.callback(tag, "catch", []))
        if self.random.random() < chance:
            plan = plan.finally_(self.callback(tag, "finally", []))
            self.facts.cleanups[tag] = f"{tag}!finally"
        return plan, sure

    def callback(self, owner, role, needs):
        tag = f"{owner}!{role}"
        self.facts.callbacks.add(tag)
        self.facts.follows[tag], self.facts.needs[tag] = owner, needs
        return jobs.work(tag, self.random.choice(["quick", "slow", "flaky"]))

    def job(self, tag, depth, fed_by):
        previous = {} if fed_by is None else {"previous": PREVIOUS}
        if fed_by is not None:
            self.facts.feeds[tag] = fed_by
        ways = {"quick": 70, "slow": 8, "flaky": 4, "snooze": 3, "fail": 1}
        ways |= {"thread": 4, "limited": 6, "rated": 1, "fan": 3, "awaiting": 1}
        ways |= {} if self.is_steady else {"bulky": 0.1, "crunching": 0.2}
        [how] = self.random.choices(list(ways), list(ways.values()))
        if how == "thread":
            return jobs.threaded(tag, **previous), [tag]
        if how == "awaiting":
            return jobs.awaiting(tag, **previous), [tag]
        if how == "crunching":
            return jobs.crunching(tag, self.random.choice([0.005] * 9 + [0.1]), **previous), [tag]
        if how == "bulky":
            size = self.random.choice([20_000] * 24 + [500_000] * 5 + [4_000_000])
            ballast = self.random.randbytes(jobs.VALUE_LENGTH // 2).hex()
            return jobs.bulky(tag, ballast * (size // len(ballast)), **previous), [tag]
        if how == "limited":
            key = self.facts.limits[tag] = self.random.randrange(8)
            return jobs.limited(tag, key, **previous), [tag]
        if how == "rated":
            self.facts.rated.add(tag)
            return jobs.rated(tag, **previous), [tag]
        if how == "fan":
            count = self.random.choice([0, 1, 5, 20, 20, 60] * 8 + [1500])
            members = [f"{tag}.{index}" for index in range(count)]
            return jobs.fan_out(tag, count, **previous), [tag, *members]
        return jobs.work(tag, how, **previous), [tag]

    def chain(self, tag, depth, fed_by):
        steps, sure, before = [], [], []
        for index in range(self.random.randrange(6)):
            own = f"{tag}.{index}"
            fed_by = None
            if index:
                self.facts.follows[own], self.facts.needs[own] = f"{tag}.{index - 1}", before
                is_plain_job = steps[-1].kind == "job" and steps[-1].job is not jobs.fan_out
                fed_by = f"{tag}.{index - 1}" if is_plain_job else None
            plan, before = self.part(own, depth + 1, fed_by)
            steps.append(plan)
            sure += before
        return chain(*steps), sure

    def batch(self, tag, depth, fed_by):
        size = self.random.choice([0, 1, 2, 5, 10, 20])
        parts = [self.part(f"{tag}.{index}", depth + 1) for index in range(size)]
        allow_failures, concurrency = (
            self.random.random() < 0.5,
            self.random.choice([None, None, 3]),
        )
        if concurrency:
            self.facts.concurrency[tag] = concurrency
        plan = batch([p for p, _ in parts], allow_failures=allow_failures, concurrency=concurrency)
        return plan, [] if allow_failures else [job for _, sure in parts for job in sure]

    def flow(self, tag, depth, fed_by):
        (first, sure), (second, _), (mend, _) = (
            self.part(f"{tag}.{i}", depth + 1) for i in range(3)
        )
        self.facts.needs[f"{tag}.1"] = sure
        self.facts.follows |= {f"{tag}.1": f"{tag}.0", f"{tag}.2": f"{tag}.0"}
        after_mending = self.random.choice([end(), fail(), stop(), None])
        plan = flow(
            step("first", first, next="second", on={"FAILED": "mend"}),
            step("second", second),
            step("mend", mend, next=after_mending),
        )
        return plan, []
