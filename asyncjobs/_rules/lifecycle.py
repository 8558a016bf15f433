"""What every node goes through: being reached, getting its outcome, and ending."""

from collections.abc import Iterator

from msgspec.structs import replace

from .._base.snapshot import Failure
from .node import CLAIMED, CLOSING, ENDED, OPEN, WAITING, WITH_ALLOWED_FAILURES, Node
from .spec import Blueprint
from .state import Callbacks, Outcome
from .tickets import has_dealt_with_failures, holds_back_the_rest, spend_ticket, take_ticket
from .tree import NewIds, Tree


def append(tree: Tree, node: Node, plan: Blueprint, ids: NewIds) -> Node:
    """Give a node one more member."""
    member = tree.graft(plan, ids, node, node.state.size)
    node.state.size += 1
    tally(tree, node, plan.jobs)
    tree.schedule(node)
    return member


def reach(tree: Tree, node: Node, input: int | None) -> None:
    state, spec, up = node.state, node.spec, node.up
    node.stage = WAITING
    if spec.gates:
        take_ticket(tree, node)
    if up is not None:
        node.root = up.root or up.id
        state.input, state.run_at = input, tree.now
        if state.run.parents != up.state.run.number:
            state.run = replace(state.run, parents=up.state.run.number)
    elif state.run.number:
        state.run_at = tree.now
    if not state.run.delay_served:
        if spec.delay or spec.at is not None:
            state.run_at = tree.now + spec.delay if spec.delay else spec.at
        state.deadline = tree.now + spec.expires_after if spec.expires_after else spec.expires_at
    tree.schedule(node)


def conclude(tree: Tree, node: Node, outcome: Outcome, error: Failure | None = None) -> None:
    """All of the node's own work has stopped. `outcome` applies unless it has one."""
    state = node.state
    if state.outcome is None:
        state.outcome, state.error = outcome, error
    node.line = node.due = node.unique_key = None
    if node.spec.gates and not holds_back_the_rest(node):
        spend_ticket(tree, node)
    elif node.spec.gates and node.up is not None:
        tree.holding_back.append(node)
    if state.failed and has_dealt_with_failures(node):
        tree.past_failures.append(node)
    # Members that were never reached stay dormant: only the counts say that they are cancelled.
    if never := state.total - state.completed - state.failed - state.cancelled:
        tally(tree, node, cancelled=never)
        state.never_reached(never)
    if not (node.spec.callbacks or (state.undos.exist and owes_undos(node))):
        finish(tree, node)
        return
    if state.outcome == "completed" and "undo" in node.spec.callbacks:
        tree.undo_news.append(("due", node))
        source = state.source if state.result() == "source" else None
        state.undos = replace(state.undos, input=source or node.id)
        for scope, _ in scopes_of(node):
            if not scope.state.undos.exist:
                scope.state.undos = replace(scope.state.undos, exist=True)
                tree.touch(scope)
    node.stage = CLOSING
    if state.outcome == "completed" and not state.has_failure:
        state.callbacks = Callbacks(due="then", input=node.id)
    elif state.outcome != "cancelled":
        state.callbacks = Callbacks(due="catch", input=state.input)
    tree.schedule(node)


def scopes_of(node: Node) -> Iterator[tuple[Node, int]]:
    """The plans whose failure undoes a node, each with the position of the child that holds it."""
    while (up := node.up) is not None and node.role in (None, "then"):
        yield up, node.position
        node = up


def owes_undos(node: Node) -> bool:
    state = node.state
    if not state.undos.exist or state.undos.done_for == state.outcome:
        return False
    return state.outcome != "completed" or state.spared_by_undo() is not None


def fail_unstarted(tree: Tree, node: Node, error: Failure) -> None:
    """Fail a node that is waiting."""
    if node.state.has_function:
        tally(tree, node, failed=1)
        node.state.failed_unstarted()
    tree.failed.append(node)
    conclude(tree, node, "failed", error)


def finish(tree: Tree, node: Node) -> None:
    """Its callbacks have ended too."""
    state = node.state
    assert state.outcome is not None
    node.stage, node.status, node.finished_at, node.due = ENDED, state.outcome, tree.now, None
    if node.started_at is None and state.outcome == "completed":
        node.started_at = tree.now  # an empty plan
    if state.permits:
        release_permits(tree, node, used=False)
    if node.up is None:
        if state.dispatched.stopped or state.dispatched.resuming:
            state.dispatched = replace(state.dispatched, stopped=False, resuming=False)
        if (state.allowed_failures or state.undos.failed) and state.outcome == "completed":
            node.status = WITH_ALLOWED_FAILURES
    else:
        if node.position >= 0:
            node.up.state.ended += 1
            node.end_order = node.up.state.ended
        tree.ended.append(node)
    tree.changed[node.id] = node


def release_permits(tree: Tree, node: Node, *, used: bool) -> None:
    if node.state.permits:
        node.state.permits = 0
        tree.released.setdefault("used" if used else "unused", []).append(node.id)


def tally(
    tree: Tree,
    node: Node | None,
    total: int = 0,
    completed: int = 0,
    failed: int = 0,
    cancelled: int = 0,
    allowed_failures: int = 0,
) -> None:
    """Change the counts of `node` and of each plan that it is a member of."""
    while node is not None:
        state = node.state
        state.total += total
        state.completed += completed
        state.failed += failed
        state.cancelled += cancelled
        state.allowed_failures += allowed_failures
        tree.changed[node.id] = node
        node = node.up if node.position >= 0 else None


def unfinished_status(node: Node) -> str:
    """The status to store for a node that has not ended."""
    state, stage = node.state, node.stage
    if state.dispatched.stopped:
        return "stopping"  # until the workspace has seen that nothing runs
    if state.outcome == "cancelled" or (state.outcome == "failed" and stage == OPEN):
        return "cancelling"
    if state.cancel.own and stage < CLOSING:
        return "cancelling"
    if stage == CLAIMED or (node.started_at is not None and (stage >= OPEN or state.has_steps)):
        return "running"
    return "pending"
