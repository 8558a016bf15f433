"""Chains and batches. The plan that a job returned runs as a chain of one."""

from collections.abc import Iterator

from .lifecycle import absorb_cancel, conclude, pass_down, tally
from .node import ENDED, HARD, Node
from .rewind import release
from .spec import Blueprint
from .tree import Tree


def append(tree: Tree, node: Node, plan: Blueprint, keys: Iterator[tuple[int, int]]) -> Node:
    """Give a node one more member."""
    member = tree.graft(plan, keys, node, node.state.size)
    node.state.size += 1
    tally(tree, node, plan.jobs)
    tree.schedule(node)
    return member


def advance_chain(tree: Tree, node: Node) -> None:
    state = node.state
    if state.active:
        if absorb_cancel(node) or state.cut:
            pass_down(tree, node, state.cursor - 1)
        return
    absorb_cancel(node)
    while state.cursor < state.size:
        if (step := tree.child(node, state.cursor)) is None:
            return
        state.cursor += 1
        if release(tree, node, step, state.carry):
            return
        take_result(node, step)
    conclude(tree, node, "completed")


def step_ended(tree: Tree, node: Node, step: Node) -> None:
    if step.state.outcome == "completed":
        take_result(node, step)
    else:
        node.state.cursor = node.state.size
    adopt_outcome(tree, node, step)


def take_result(node: Node, step: Node) -> None:
    state, done = node.state, step.state
    state.carry, state.source, state.flawed = step.id, done.source or step.id, done.flawed
    if node.kind == "chain":
        state.exit_status = done.exit_status
    elif node.kind == "job" and state.exit_status is None and done.exit_status is not None:
        state.exit_status, state.exit_is_borrowed = done.exit_status, True


def adopt_outcome(tree: Tree, node: Node, member: Node) -> None:
    """A member that failed or was cancelled gives its parent the same outcome."""
    state, ended = node.state, member.state
    if state.outcome is not None or (ended.outcome == "completed" and not ended.defied):
        return
    if ended.outcome == "failed":
        state.outcome, state.error, state.cut = "failed", ended.error, HARD
    else:
        state.outcome, state.cut = "cancelled", max(ended.cancel, ended.cut) or HARD
    if state.active:
        tree.marked.append(node)


def advance_batch(tree: Tree, node: Node) -> None:
    state = node.state
    absorb_cancel(node)
    if state.outcome is not None and not _sweep(tree, node):
        return
    while room := _room(node):
        if state.again:
            member = tree.child(node, state.again[0])
            members = [] if member is None else [member]
            state.again = state.again[len(members) :]
        else:
            members = tree.children(node, range(state.cursor, state.size)[:room])
            state.cursor += len(members)
            if state.outcome is not None:
                state.swept += len(members)  # they meet the cancel as they are reached
        if not members:
            return
        for member in members:
            state.released += release(tree, node, member, state.input)
    if not state.active:
        if state.flaws and state.outcome is None:
            state.flawed = True
            tally(tree, node, tolerated=1)
        conclude(tree, node, "completed")


def member_ended(tree: Tree, node: Node, member: Node) -> None:
    if node.spec.allow_failures:
        node.state.flaws += member.state.outcome != "completed"
    else:
        adopt_outcome(tree, node, member)


def _room(node: Node) -> int:
    """How many members a batch may release now."""
    state, limit = node.state, node.spec.concurrency
    waiting = len(state.again) + state.size - state.cursor
    if limit is None:
        return waiting
    # The members that opening releases count as reached however few transactions there have been,
    # so under a cancel they are still released, for their `finally_`. No others are.
    used = state.active if state.outcome is None else state.released
    return max(0, min(waiting, limit - used))


def _sweep(tree: Tree, node: Node) -> bool:
    """Pass a cancel to the members under way, newest first. False if there is more to do."""
    state = node.state
    while state.active and state.swept < state.cursor:
        members = tree.children(node, range(state.cursor - state.swept - 1, -1, -1))
        if not members:
            return False
        state.swept += len(members)
        for member in members:
            if member.stage != ENDED:
                tree.schedule(member)
    return True
