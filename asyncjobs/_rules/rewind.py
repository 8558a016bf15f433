"""Releasing a member, which after a restart means keeping it or making it dormant again.

A member's setbacks are its failed and cancelled jobs. They are in the counts above it only from
when it is released, or kept, in the current run. Until then those jobs count as pending.
"""

from .lifecycle import container_of, reach, tally
from .node import DORMANT, ENDED, FlowState, Node, State
from .runs import is_cancelled_ahead, is_void
from .tree import Record, Tree, first_flow_state


def release(tree: Tree, parent: Node, child: Node, input: int | None) -> bool:
    """Start a child. False if it completed in an earlier run and is kept as it is."""
    state = child.state
    if child.stage == ENDED or state.run or state.cancel:
        kept = child.stage == ENDED and _is_kept(parent, child)
        if not kept:
            refresh(tree, child)
        _count_setbacks(tree, child, 1)
        if kept:
            return False
    parent.state.active += 1
    reach(tree, child, input)
    return True


def refresh(tree: Tree, node: Node) -> None:
    """Clear what earlier runs left in a node that has yet to be reached. Its parent comes first."""
    state = node.state
    if node.stage == ENDED or (state.run and is_void(node)):
        rewind(tree, node)
    elif state.cancel and not is_cancelled_ahead(node):
        state.cancel, state.frozen_progress = 0, None
        tree.touch(node)


def withdraw(tree: Tree, node: Node) -> None:
    """Take an ended node's setbacks out of the counts above it, until it is released again."""
    _count_setbacks(tree, node, -1)


def rewind(tree: Tree, node: Node, *, reopen: bool = False) -> None:
    """Make an ended node dormant, to run again those of its members that did not complete.

    `reopen` is for the sake of one member, which the caller sends back. A batch then leaves its
    other members as they ended; a chain or flow still reruns the steps that lead up to that one.
    """
    old, void = node.state, is_void(node)
    fresh = void or (node.spec.rerun and old.outcome == "completed" and not reopen)
    if node.stage == ENDED:
        _archive(tree, node)

    run = old.run + 1
    node.state = new = State(
        total=old.total, size=old.size, ended=old.ended, input=old.input, step=old.step,
        checkpointed=old.checkpointed, fingerprint=old.fingerprint, tick=old.tick, trace=old.trace,
        run=run, parent_run=0 if node.up is None else node.up.state.run,
        redo=run, floor=run if fresh else old.floor,
    )  # fmt: skip
    if fresh:
        _start_over(tree, node, completed=0 if void else old.completed)
    else:
        new.prompt = old.prompt or _has_served_delay(node, old)
        _resume(node, old, reopen and node.kind == "batch")
    node.stage, node.started_at, node.finished_at, node.ordinal = DORMANT, None, None, None
    tree.touch(node)


def resume_flow_at(flow: FlowState, target: int | str) -> None:
    """Have a flow go to a visit again, or to a new one, after the `rerun` visits before it."""
    earlier = [
        visit
        for step, visit in flow.reruns.items()
        if (visit < target if isinstance(target, int) else step != target)
    ]
    flow.todo, flow.finished = [*sorted(earlier), target], False


def _is_kept(parent: Node, child: Node) -> bool:
    state, above = child.state, parent.state
    if state.outcome != "completed" or state.owed or child.spec.rerun or is_void(child):
        return False
    # A Failure in the last step's result is in the parent's own result too.
    last = above.size - 1 if above.flow is None else above.flow.current
    return not (state.flawed and parent.kind != "batch" and child.position == last)


def _count_setbacks(tree: Tree, node: Node, sign: int) -> None:
    state, above = node.state, container_of(node)
    while above is not None and (state.failed or state.cancelled or state.tolerated):
        above.state.failed += sign * state.failed
        above.state.cancelled += sign * state.cancelled
        above.state.tolerated += sign * state.tolerated
        tree.touch(above)
        above = None if above.stage == DORMANT else container_of(above)


def _archive(tree: Tree, node: Node) -> None:
    state = node.state
    assert state.outcome is not None
    tree.records.append((node, run_record(node)))
    tree.records.append((node, Record("restart", state.outcome, tree.now, run=state.run + 1)))


def run_record(node: Node) -> Record:
    """How an ended node's latest run went."""
    state = node.state
    assert state.outcome is not None and node.finished_at is not None
    return Record(
        "run",
        state.outcome,
        node.finished_at,
        node.started_at,
        run=state.run,
        parent_run=state.parent_run,
        attempt=state.attempts,
        exit_status=state.exit_status,
        error=state.error,
    )


def _has_served_delay(node: Node, old: State) -> bool:
    if node.started_at is not None:
        return True
    was_due = old.run_at is not None and old.run_at <= (node.finished_at or 0)
    return was_due and old.deadline is None  # what has never started can still expire


def _start_over(tree: Tree, node: Node, completed: int) -> None:
    state = node.state
    # A returned plan and a flow's visits are made anew, and the old ones no longer count.
    total = {"job": 1, "flow": 0}.get(node.kind, state.total)
    tally(tree, container_of(node), total - state.total, -completed)
    state.total = total
    if node.kind == "flow":
        state.flow = first_flow_state(node)


def _resume(node: Node, old: State, reopen: bool) -> None:
    new = node.state
    new.completed, new.returned, new.continued = old.completed, old.returned, old.continued
    if old.returned:
        new.attempts = old.attempts
        new.exit_status = None if old.exit_is_borrowed else old.exit_status
    if reopen:
        new.redo, new.cursor, new.flaws = old.redo, old.size, old.flaws
    if reopen or old.flow is not None:  # its members stay as they ended, and so stay counted
        new.failed, new.cancelled = old.failed, old.cancelled - old.unreached
        new.tolerated = old.tolerated - (old.flawed and node.kind == "batch")

    if (flow := old.flow) is not None:
        new.flow, flow.over = flow, False
        if not flow.finished:
            for target in flow.todo[-1:]:
                resume_flow_at(flow, target)
        elif old.flawed and flow.current is not None:
            resume_flow_at(flow, flow.current)
        else:
            new.source, new.exit_status = old.source, old.exit_status
            flow.todo = [*sorted(flow.reruns.values())]
