"""Releasing a member, which after a restart means keeping it or making it dormant again.

A restart rewinds only the nodes on one path. Their other members are dealt with one by one as
each is released, so that restarting a batch of a million is as quick as restarting a job. Until
then, a member's failed and cancelled jobs are left out of the counts above it, and so are pending.
"""

from .lifecycle import container_of, reach, tally
from .node import DORMANT, ENDED, Node, State
from .tree import Record, Tree, first_flow_state


def release(tree: Tree, parent: Node, child: Node, input: int | None) -> bool:
    """Start a child. False if it completed in an earlier run and is kept as it is."""
    state = child.state
    if child.stage == ENDED or state.run:
        kept = child.stage == ENDED and _is_kept(parent, child)
        if not kept and (child.stage == ENDED or is_void(child)):
            rewind(tree, child)
        _count_setbacks(tree, child, 1)
        if kept:
            return False
    parent.state.active += 1
    reach(tree, child, input)
    return True


def withdraw(tree: Tree, node: Node) -> None:
    """Take an ended node's setbacks out of the counts above it, until it is released again."""
    _count_setbacks(tree, node, -1)


def rewind(tree: Tree, node: Node, only: Node | None = None) -> None:
    """Make an ended node dormant, for all of its members that did not complete, or `only` one."""
    old = node.state
    void = is_void(node)
    fresh = void or (node.spec.rerun and old.outcome == "completed" and only is None)
    if node.stage == ENDED:
        _archive(tree, node)

    run = old.run + 1
    node.state = new = State(
        total=old.total, size=old.size, ended=old.ended, input=old.input, step=old.step,
        checkpointed=old.checkpointed, fingerprint=old.fingerprint, tick=old.tick, trace=old.trace,
        run=run, parent_run=old.parent_run, redo=run, floor=run if fresh else old.floor,
    )  # fmt: skip
    if fresh:
        _start_over(tree, node, completed=0 if void else old.completed)
    else:
        new.prompt = old.prompt or node.started_at is not None
        _resume(node, old, only)
    node.stage, node.started_at, node.finished_at, node.ordinal = DORMANT, None, None, None
    tree.touch(node)


def is_void(node: Node) -> bool:
    """Whether nothing that it did before counts: callbacks fire anew, and `rerun` goes deep."""
    up = node.up
    return up is not None and (node.position < 0 or node.state.parent_run < up.state.floor)


def _is_kept(parent: Node, child: Node) -> bool:
    state, above = child.state, parent.state
    if state.outcome != "completed" or state.owed or child.spec.rerun or is_void(child):
        return False
    # A Failure in the last step's result is in the parent's own result too.
    last = above.size - 1 if above.flow is None else above.flow.current
    return not (state.flawed and parent.kind != "batch" and child.position == last)


def _count_setbacks(tree: Tree, node: Node, sign: int) -> None:
    state = node.state
    if state.failed or state.cancelled or state.tolerated:
        setbacks = sign * state.failed, sign * state.cancelled, sign * state.tolerated
        tally(tree, container_of(node), 0, 0, *setbacks)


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


def _start_over(tree: Tree, node: Node, completed: int) -> None:
    state = node.state
    # A returned plan and a flow's visits are made anew, and the old ones no longer count.
    total = {"job": 1, "flow": 0}.get(node.kind, state.total)
    tally(tree, container_of(node), total - state.total, -completed)
    state.total = total
    if node.kind == "flow":
        state.flow = first_flow_state(node)


def _resume(node: Node, old: State, only: Node | None) -> None:
    new = node.state
    new.completed, new.returned, new.continued = old.completed, old.returned, old.continued
    if old.returned:
        new.attempts, new.exit_status = old.attempts, old.exit_status
    if old.flow is not None or only is not None:
        new.failed, new.cancelled, new.tolerated = old.failed, old.cancelled, old.tolerated

    if (flow := old.flow) is not None:
        new.flow, flow.over = flow, False
        if only is not None:
            return
        if flow.finished and old.flawed and flow.current is not None:
            flow.todo, flow.finished = [flow.current], False
        elif flow.finished:
            new.source, new.exit_status = old.source, old.exit_status
        resume = flow.todo[-1:] * (not flow.finished)
        before = resume[0] if resume and isinstance(resume[0], int) else old.size
        flow.todo = [*sorted(visit for visit in flow.reruns.values() if visit < before), *resume]
    elif only is not None and node.kind == "batch":
        new.redo, new.cursor, new.again = old.redo, old.size, (only.position,)
        new.flaws = old.flaws - (only.status != "completed")
        new.tolerated -= old.flawed
    elif only is not None:
        new.redo, new.cursor, new.carry = old.redo, only.position, only.state.input
