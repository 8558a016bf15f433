"""Taking back completed work, when a plan around it fails or is cancelled.

That outer plan is the undo's scope. It runs the undos below it one at a time, latest first, and
leaves marks from which a restart knows what to do again.
"""

from itertools import pairwise

from msgspec.structs import replace

from .lifecycle import conclude, scopes_of
from .node import CLOSING, Node
from .rewind import release
from .runs import is_void
from .stop import count_clean_up
from .tree import Tree


def undo_next(tree: Tree, scope: Node) -> None:
    """Have the store name the next plan to undo, for `start_undo` or `end_undos`."""
    if scope.state.undos.running is None:
        tree.wanted_undos[scope.id] = scope


def start_undo(tree: Tree, scope: Node, plan: Node, row: int) -> None:
    """The plan's last callback, which is its undo, must be at hand."""
    callback = tree.at_hand(plan, -len(plan.spec.callbacks))
    assert callback is not None
    scope.state.undos = replace(scope.state.undos, running=plan.id, row=row)
    if scope.stage == CLOSING:  # else it is tried again, and has left its marks
        _mark(tree, scope, plan)
    release(tree, plan, callback, plan.state.undos.input)
    count_clean_up(tree, callback, 1)
    tree.touch(plan)


def undo_ended(tree: Tree, plan: Node, callback: Node) -> None:
    scope = next(each for each in plan.path() if each.state.undos.running == plan.id)
    state, ended = scope.state, callback.state
    state.undos = replace(state.undos, running=None)
    tree.schedule(scope)
    has_failed = ended.outcome != "completed"
    tree.undo_news.append(("failed" if has_failed else "done", plan))
    if change := has_failed - state.undos.is_retrying:
        for each, _ in scopes_of(plan):
            each.state.undos = replace(each.state.undos, failed=each.state.undos.failed + change)
            tree.touch(each)
    if has_failed and state.undos.blocks and state.outcome is None:
        state.outcome, state.error = ended.outcome, ended.error


def end_undos(tree: Tree, scope: Node) -> None:
    """None is left. Nothing is done again while something that it did is not taken back."""
    state = scope.state
    if not state.undos.is_retrying:
        state.undos = replace(state.undos, row=None, done_for=state.outcome)
    else:
        state.undos = replace(state.undos, row=None, is_retrying=False, blocks=False)
        if state.outcome is not None:
            conclude(tree, scope, state.outcome)
            return
    tree.schedule(scope)


def _mark(tree: Tree, scope: Node, plan: Node) -> None:
    plan.state.undos = replace(plan.state.undos, is_undone=True)
    path = plan.path()
    # A race that has completed undoes its losers, and stays as it is.
    end = path.index(scope) + (scope.state.outcome != "completed")
    for child, up in pairwise(path[:end]):
        state = up.state
        if child.position < 0:
            state.callbacks = replace(state.callbacks, owed=True)
        elif state.makes_members and (is_void(child) or state.is_abandoned(child)):
            return  # nothing rests on it any more
        else:
            here = child.position, child is not plan
            state.undos = replace(state.undos, earliest=min(here, state.undos.earliest or here))
        tree.touch(up)
