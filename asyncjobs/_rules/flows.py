"""Flows: which visit comes next, how a flow ends, and where it would resume."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from .._base.snapshot import Failure
from . import lines
from .containers import adopt_outcome, append, take_result
from .lifecycle import absorb_cancel, conclude, pass_down
from .marks import is_held, is_shielded
from .node import ENDED, FlowState, Node
from .rewind import release, withdraw
from .spec import FAILED_EXIT, Blueprint, Ending, Route
from .tree import Tree


def advance_flow(tree: Tree, node: Node) -> None:
    state, flow = node.state, _flow(node)
    cancelled = absorb_cancel(node) or state.cut
    if state.active:
        if cancelled:
            pass_down(tree, node, flow.visiting)
        return
    if node.line is not None:  # it stopped itself
        if cancelled:
            conclude(tree, node, "cancelled")
            return
        if is_held(node):
            return
        node.line = None
    while flow.todo and not flow.over and node.line is None:
        todo = flow.todo[0]
        if isinstance(todo, str):
            tree.want_visit(node, todo)
            return
        if (visit := tree.child(node, todo)) is None:
            return
        if visit.stage == ENDED:
            withdraw(tree, visit)
        flow.visiting, flow.step = todo, visit.state.step
        if release(tree, node, visit, visit.state.input):
            return
        _follow(tree, node, visit)
    if node.line is None:
        conclude(tree, node, "completed")


def begin_visit(
    tree: Tree, node: Node, step: str, plan: Blueprint, keys: Iterator[tuple[int, int]]
) -> None:
    """Make the fresh copy of a step's plan that the flow asked for."""
    flow = _flow(node)
    visit = append(tree, node, plan, keys)
    visit.state.step = step
    visit.state.parent_run = node.state.run
    visit.state.input = flow.inputs[step] = flow.input
    flow.todo[0] = visit.position


def visit_ended(tree: Tree, node: Node, visit: Node) -> None:
    if visit.state.outcome == "cancelled" or visit.state.defied:
        adopt_outcome(tree, node, visit)
    _follow(tree, node, visit)


def _follow(tree: Tree, node: Node, visit: Node) -> None:
    """Go on from a visit that has ended. It stays first in `todo` if it is where to resume."""
    state, flow, step = node.state, _flow(node), visit.state.step
    assert step is not None
    completed, is_rerun = visit.state.outcome == "completed", len(flow.todo) > 1 or flow.finished
    if not is_rerun:
        flow.current = visit.position
    if not completed and (is_rerun or state.outcome is not None):
        adopt_outcome(tree, node, visit)
        flow.over = True
        return
    if is_rerun:
        if visit.position == flow.current:
            take_result(node, visit)
        del flow.todo[0]
        return

    if completed:
        take_result(node, visit)
        flow.input = visit.id
        flow.failures.pop(step, None)
        flow.errors.pop(step, None)
        if visit.spec.rerun:
            flow.reruns[step] = visit.position
    else:
        state.source, state.flawed = None, False
        flow.input = visit.state.input
        flow.failures[step] = visit.position
        flow.errors[step] = visit.state.error
        flow.reruns.pop(step, None)

    route = next(route for route in node.spec.routes if route.step == step)
    exit_status = (visit.state.exit_status or "COMPLETED") if completed else FAILED_EXIT
    target = _target(route, exit_status)
    if isinstance(target, str):
        flow.todo = [target]  # even under a cancel, for that step's `finally_`
    elif state.outcome is not None:
        flow.over = True
    else:
        _leave(tree, node, route, target, exit_status)


def _leave(tree: Tree, node: Node, route: Route, ending: Ending | None, exit_status: str) -> None:
    state, flow = node.state, _flow(node)
    how = ending.how if ending else "fail" if flow.failures else "end"
    if how == "stop" and is_shielded(node):
        how = "fail"  # nothing can hold a `finally_`
    state.exit_status = ending.exit_status if ending else None

    if how == "end":
        flow.abandoned += flow.failures.values()
        flow.failures, flow.errors, flow.todo, flow.finished = {}, {}, [], True
        return

    earliest = next(iter(flow.failures), None)
    resume = (ending.restart_at if ending else None) or earliest
    if resume is not None or how == "fail":
        resume = resume or route.step
        flow.todo = [flow.failures.get(resume, resume)]
        flow.input = flow.inputs.get(resume, flow.input)
    elif isinstance(route.next, str):
        flow.todo = [route.next]
    elif route.next is not None and route.next.how == "fail":
        flow.todo, flow.input = [route.step], flow.inputs[route.step]
    else:
        flow.todo, flow.finished = [], True
        state.exit_status = route.next.exit_status if route.next else None

    if how == "stop":
        top = node.top
        node.line, top.state.held = lines.held_line(top.id), True
        tree.marked.append(top)
        tree.touch(top)
    else:
        reason = f"step {route.step!r} ended with {exit_status!r}, which fails the flow"
        error = flow.errors[earliest] if earliest else Failure("FlowFailed", reason, job=node.name)
        state.outcome, state.error, flow.over = "failed", error, True


def _target(route: Route, exit_status: str) -> str | Ending | None:
    for pattern, target in route.on:
        if _matches(pattern, exit_status):
            return target
    if exit_status == FAILED_EXIT or (route.on and exit_status != "COMPLETED"):
        return Ending("fail")
    return route.next


def _matches(pattern: str, exit_status: str) -> bool:
    if exit_status == FAILED_EXIT:
        return pattern == FAILED_EXIT
    return fnmatchcase(exit_status, pattern.replace("[", "[[]"))  # `[` is nothing special here


def _flow(node: Node) -> FlowState:
    assert node.state.flow is not None
    return node.state.flow
