"""Plans as Mermaid flowcharts."""

import itertools
import re
from typing import Any

from .._rules.spec import Ending
from .containers import Batch
from .flow import Flow
from .job import Call
from .plan import Plan
from .waiting import Sleep, Wait

_MOST_MEMBERS = 50  # Mermaid refuses a chart with hundreds of edges, and nobody could read one
_SHAPES = {"job": '["{}"]', "workflow": '[["{}"]]', "sleep": '{{{{"{}"}}}}', "wait": '>"{}"]'}


def draw(plan: Plan[Any]) -> str:
    chart = _Chart()
    chart.add(plan, 1)
    return "\n".join(chart.lines)


class _Chart:
    def __init__(self) -> None:
        self.lines = ["flowchart TD"]
        self._ids = (f"n{number}" for number in itertools.count(1))

    def add(self, plan: Plan[Any], depth: int, step: str | None = None) -> str:
        title = plan.name.rpartition(".")[2] if isinstance(plan, Call) else plan.name
        if step is not None and step != title:
            title = f"{step}: {title}"
        if plan.kind in _SHAPES:
            node = self._shape(depth, _SHAPES[plan.kind], _waiting(plan) or title)
        else:
            node = next(self._ids)
            self._line(depth, f'subgraph {node} ["{_text(title)}"]')
            self._add_members(plan, depth + 1)
            self._line(depth, "end")
        for role, callback in plan.callbacks:
            self._line(depth, f"{node} -.->|{role}| {self.add(callback, depth)}")
        return node

    def _add_members(self, plan: Plan[Any], depth: int) -> None:
        if isinstance(plan, Flow):
            self._add_steps(plan, depth)
        elif isinstance(plan, Batch) and plan.is_lazy:
            self._shape(depth, '[/"{}"/]', "read at dispatch")
        else:
            nodes = [self.add(member, depth) for member in plan.members[:_MOST_MEMBERS]]
            if more := len(plan.members) - len(nodes):
                nodes.append(self._shape(depth, '[/"{}"/]', f"{more} more"))
            if plan.kind == "chain" and len(nodes) > 1:
                self._line(depth, " --> ".join(nodes))

    def _add_steps(self, flow: Flow[Any], depth: int) -> None:
        nodes: dict[str | Ending, str] = {
            step.name: self.add(step.plan, depth, step.name) for step in flow.steps
        }
        for step in flow.steps:
            for pattern, target in [(None, step.route.next), *step.route.on]:
                if target is None:
                    continue
                if target not in nodes:
                    nodes[target] = self._shape(depth, '(["{}"])', repr(target).replace("'", ""))
                arrow = "-->" if pattern is None else f'-->|"{_text(pattern)}"|'
                self._line(depth, f"{nodes[step.name]} {arrow} {nodes[target]}")

    def _shape(self, depth: int, shape: str, title: str) -> str:
        node = next(self._ids)
        self._line(depth, node + shape.format(_text(title)))
        return node

    def _line(self, depth: int, line: str) -> None:
        self.lines.append("    " * depth + line)


def _waiting(plan: Plan[Any]) -> str | None:
    if isinstance(plan, Sleep):
        return (
            f"sleep {plan.time:g} s" if isinstance(plan.time, int | float) else f"sleep {plan.time}"
        )
    return f"wait for {plan.name}" if isinstance(plan, Wait) else None


def _text(text: str) -> str:
    """Mermaid reads quotes, markup and Markdown even inside a label, but not as entities."""
    return re.sub(r"[^\w .,:()?-]", lambda match: f"#{ord(match[0])};", text)
