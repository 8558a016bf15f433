"""Flows: named steps, and where each exit status leads."""

import graphlib
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from .._base.errors import InvalidPlan
from .._base.text import label, nearest
from .._rules.spec import FAILED_EXIT, Ending, Route
from .containers import Container
from .plan import Plan, require_plan


@dataclass(frozen=True, repr=False)
class Step:
    """One named step of a flow. Made by `step`."""

    plan: Plan[Any]
    route: Route

    @property
    def name(self) -> str:
        return self.route.step

    def __repr__(self) -> str:
        after = f", next={self.route.next!r}" if self.route.next else ""
        on = f", on={dict(self.route.on)!r}" if self.route.on else ""
        return f"step({self.name!r}, {self.plan!r}{after}{on})"


class Flow[R](Container[R]):
    """Steps joined by their exit statuses. Made by `flow`."""

    kind = "flow"

    def __init__(self, steps: tuple[Step, ...], name: str | None) -> None:
        for entry in steps:
            if not isinstance(entry, Step):
                given = type(entry).__name__
                raise TypeError(f'flow() takes steps, not a {given}: write step("name", plan)')
        super().__init__([entry.plan for entry in steps], name)
        self.steps = steps
        self._by_name = {entry.name: entry for entry in steps}
        self._check_names()
        self._check_paths()

    def _reachable(self, targets: Callable[[Route], Iterable[object]]) -> set[str]:
        """The steps that can be reached from the first one along `targets`."""
        waiting = [entry.name for entry in self.steps[:1]]
        found = set(waiting)
        while waiting:
            for target in targets(self._by_name[waiting.pop()].route):
                if isinstance(target, str) and target not in found:
                    found.add(target)
                    waiting.append(target)
        return found

    def _check_names(self) -> None:
        seen = set()
        for entry in self.steps:
            if entry.name in seen:
                raise InvalidPlan(f"{self.name} has two steps named {entry.name!r}: rename one")
            seen.add(entry.name)
            for target in _steps_after(entry.route):
                if target not in self._by_name:
                    raise InvalidPlan(
                        f"step {entry.name!r} of {self.name} leads to {target!r}, which is no "
                        f"step; {nearest(target, self._by_name)}"
                    )

    def _check_paths(self) -> None:
        reachable = self._reachable(_steps_after)
        for name in self._by_name:
            if name not in reachable:
                raise InvalidPlan(
                    f"nothing leads to step {name!r} of {self.name}: "
                    f"give another step next={name!r}, or name it in `on`"
                )
        idle = {s.name: _steps_after(s.route) for s in self.steps if not _holds_a_job(s.plan)}
        try:
            graphlib.TopologicalSorter(idle).prepare()
        except graphlib.CycleError as error:
            loop = " -> ".join(reversed(error.args[1]))
            raise InvalidPlan(f"the loop {loop} has no job in it and would never end") from None

    def _contents(self) -> Hashable:
        return self.steps

    def _describe(self) -> str:
        return self._call_text(*map(repr, self.steps))


def flow(*steps: Step, name: str | None = None) -> Flow[Any]:
    """Start at the first of `steps` and follow their routes. The result is the last step's."""
    return Flow(steps, name)


def step(
    name: str,
    plan: Plan[Any],
    *,
    next: str | Ending | None = None,
    on: Mapping[str, str | Ending] | None = None,
) -> Step:
    """A step of a flow. `on` maps patterns of exit statuses to targets; `next` is for no match.

    A target is a step's name, `end()`, `fail()` or `stop()`. In a pattern, `*` matches any text
    and `?` one character, but only the literal `"FAILED"` matches a failure.
    """
    name = label(name, "a step's name")
    refuse_lazy(require_plan(plan, "step()"), f"step {name!r} may run many times")
    routes = [(label(pattern, "a pattern"), _target(to)) for pattern, to in (on or {}).items()]
    for pattern, _ in routes:
        if pattern != FAILED_EXIT and pattern.upper() == FAILED_EXIT:
            raise InvalidPlan(f"{pattern!r} would not match a failure; did you mean 'FAILED'?")
    routes.sort(key=lambda route: _vagueness(route[0]))
    return Step(plan, Route(name, None if next is None else _target(next), tuple(routes)))


def end(exit_status: str | None = None) -> Ending:
    """A target that completes the flow, abandoning steps that failed. It cannot be restarted."""
    return Ending("end", None if exit_status is None else custom_exit_status(exit_status))


def fail(exit_status: str | None = None) -> Ending:
    """A target that fails the flow, which can then be restarted."""
    return Ending("fail", None if exit_status is None else label(exit_status, "exit_status"))


def stop(restart_at: str | None = None) -> Ending:
    """A target that puts the whole dispatched plan on hold, until it is restarted or cancelled."""
    return Ending("stop", None, None if restart_at is None else label(restart_at, "restart_at"))


def custom_exit_status(text: str) -> str:
    if text == FAILED_EXIT:
        raise ValueError('"FAILED" is kept for failures: raise GiveUp in a job, or use fail()')
    return label(text, "an exit status")


def refuse_lazy(plan: Plan[Any], because: str) -> None:
    if plan._weight == math.inf:
        raise InvalidPlan(
            f"{because}, so it cannot hold a lazy batch: use a job that returns the batch"
        )


def _target(target: str | Ending) -> str | Ending:
    if callable(target) and target in (end, fail, stop):
        raise TypeError(f"call the target: write {target.__name__}()")
    return target if isinstance(target, Ending) else label(target, "a target")


def _vagueness(pattern: str) -> tuple[bool, bool, int]:
    wildcards = pattern.count("*") + pattern.count("?")
    return wildcards > 0, "*" in pattern, wildcards - len(pattern)


def _steps_after(route: Route) -> list[str]:
    targets = [route.next, *(target for _, target in route.on)]
    names = [target.restart_at if isinstance(target, Ending) else target for target in targets]
    return [name for name in names if name is not None]


def _holds_a_job(plan: Plan[Any]) -> bool:
    return plan.kind in ("job", "workflow", "wait") or any(map(_holds_a_job, plan.members))
