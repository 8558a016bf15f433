"""Releasing a member, which after a restart means keeping it or making it dormant again.

A member's failed and cancelled jobs are in the counts above it only from when it is released, or
kept, in the current run. Until then those jobs count as pending.
"""

from msgspec.structs import replace

from .lifecycle import reach, tally
from .node import DORMANT, ENDED, Node
from .runs import is_cancelled_ahead, is_undone, is_void
from .state import Cancel, Run, State, Undos
from .tree import Past, Tree


def release(tree: Tree, parent: Node, child: Node, input: int | None) -> bool:
    """Start a child. False if it completed in an earlier run and is kept as it is."""
    state = child.state
    if child.stage == ENDED or state.run.number or state.cancel.own:
        kept = child.stage == ENDED and _is_kept(parent, child)
        if not kept:
            refresh(tree, child)
        _count_failures(tree, child, 1)
        if kept:
            return False
    parent.state.active += 1
    reach(tree, child, input)
    return True


def refresh(tree: Tree, node: Node) -> None:
    """Clear what earlier runs left in a node that has yet to be reached. Its parent comes first."""
    state = node.state
    if node.stage == ENDED or (
        state.run.number and (is_void(node) or is_undone(node) or state.undos.earliest)
    ):
        rewind(tree, node)
    elif state.cancel.own and not is_cancelled_ahead(node):
        state.cancel = Cancel()
        tree.touch(node)


def withdraw(tree: Tree, node: Node) -> None:
    """Take an ended node's failures out of the counts above it, until it is released again."""
    _count_failures(tree, node, -1)


def rewind(tree: Tree, node: Node, *, reopen: bool = False) -> None:
    """Make an ended node dormant, to run again those of its members that did not complete.

    `reopen` is for the sake of one member, which the caller sends back.
    """
    old, void = node.state, is_void(node)
    starts_over = (
        void or is_undone(node) or (node.spec.rerun and old.outcome == "completed" and not reopen)
    )
    number = old.run.number + 1
    if node.stage == ENDED:
        assert old.outcome is not None
        tree.history.append((node, latest_run(node)))
        tree.history.append((node, Past("restart", old.outcome, tree.now, run=number)))
    node.state = new = type(old)(
        total=old.total, size=old.size, ended=old.ended, input=old.input, step=old.step
    )
    new.dispatched, new.turn = old.dispatched, old.turn
    new.active = old.active  # its undo, which a plan around it may be trying again
    new.undos = Undos(old.undos.exist, input=old.undos.input)
    if failed := old.undos.failed:
        # One that had completed must not fail for them, as that would undo all the rest.
        blocks = old.outcome != "completed" or starts_over or (reopen and old.has_steps)
        new.undos = replace(new.undos, failed=failed, is_retrying=True, blocks=blocks)
    new.run = Run(number, 0 if node.up is None else node.up.state.run.number, resumed_in=number)
    new.keep_across_runs(old)
    if starts_over:
        new.run = replace(new.run, started_over_in=number)
        new.start(node)
        if "undo" in node.spec.callbacks and not old.undos.is_undone:
            tree.undo_news.append(("dropped", node))  # with the result that it would need
        tally(tree, node.container, new.total - old.total, 0 if void else -old.completed)
    else:
        is_served = old.run.delay_served or _has_served_delay(node, old)
        new.run = replace(new.run, started_over_in=old.run.started_over_in, delay_served=is_served)
        if not old.is_concurrent:
            earliest = old.undos.earliest
            new.run = replace(new.run, undone=(earliest[0], number) if earliest else old.run.undone)
        new.completed = old.completed
        new.rewind(node, old, reopen=reopen and old.undos.earliest is None)
        tally(tree, node.container, 0, new.completed - old.completed)
    node.stage, node.started_at, node.finished_at, node.end_order = DORMANT, None, None, None
    tree.touch(node)


def latest_run(node: Node) -> Past:
    """How an ended node's latest run went."""
    state = node.state
    assert state.outcome is not None and node.finished_at is not None
    return Past(
        "run",
        state.outcome,
        node.finished_at,
        node.started_at,
        run=state.run.number,
        parent_run=state.run.parents,
        attempt=state.attempt(node),
        exit_status=state.exit_status,
        error=state.error,
        ready_at=state.run_at or node.created_at,
        worker=state.last_worker(),
    )


def _is_kept(parent: Node, child: Node) -> bool:
    state = child.state
    if state.outcome != "completed" or state.callbacks.owed or child.spec.rerun or is_void(child):
        return False
    if state.undos.earliest is not None or is_undone(child):
        return False
    # A Failure in its result may be in the parent's own result too.
    return not (state.has_failure and child.position == parent.state.result_member())


def _count_failures(tree: Tree, node: Node, sign: int) -> None:
    state, above = node.state, node.container
    while above is not None and (state.failed or state.cancelled or state.allowed_failures):
        above.state.failed += sign * state.failed
        above.state.cancelled += sign * state.cancelled
        above.state.allowed_failures += sign * state.allowed_failures
        tree.touch(above)
        above = None if above.stage == DORMANT else above.container


def _has_served_delay(node: Node, old: State) -> bool:
    if node.started_at is not None:
        return True
    was_due = old.run_at is not None and old.run_at <= (node.finished_at or 0)
    return was_due and old.deadline is None  # what has never started can still expire
