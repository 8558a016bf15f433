"""What an operator can do to a node, and how far it reaches."""

from itertools import pairwise
from typing import Final, Literal, get_args

from .._base.errors import InvalidState
from .._rules.ids import Ref
from .._rules.kinds.flow import FlowState
from .._rules.kinds.workflow import WorkflowState
from .._rules.node import ENDED, WAITING, Node
from .._rules.restart import can_restart, restart
from .._rules.views import status_of
from .._stores.base import Tx
from .jobs import last_change
from .loading import Loader

type Action = Literal["restart", "cancel", "delete", "run"]
ACTIONS: Final[tuple[Action, ...]] = get_args(Action.__value__)


def applies(action: Action, node: Node, as_of: int, now: int) -> bool:
    """Whether it is to be done to a node that was chosen at `as_of`.

    What has run since is left alone, so a request that comes twice acts once.
    """
    if action == "cancel":
        is_open = status_of(node) in ("pending", "running", "stopping", "stopped")
        return is_open and node.created_at <= as_of
    if last_change(node) > as_of:
        return False
    if action == "delete":
        return node.up is None and node.stage == ENDED
    if action == "run":
        is_early = node.stage == WAITING and (node.state.run_at or 0) > now
        return is_early and status_of(node) == "pending" and not node.state.has_started_work()
    return can_restart(node) and all(each.position >= 0 for each in node.path())


def rewinds_workflow(node: Node) -> Node | None:
    """A workflow that a restart of this node would take back to a step that it has gone on from.

    That may repeat a payment, so it is never done to many at once.
    """
    for child, parent in pairwise(node.path()):
        if isinstance(state := parent.state, WorkflowState) and not state.is_returned(child):
            has_gone_on = child.position != state.last_member() or state.outcome == "completed"
            is_done = child.state.outcome == "completed"
            if parent.stage == ENDED and (has_gone_on or is_done or state.refusal is not None):
                return parent
    return None


def applies_to_many(action: Action, node: Node, as_of: int, now: int) -> bool:
    if action == "restart" and (node.state.refusal is not None or rewinds_workflow(node)):
        return False
    return applies(action, node, as_of, now)


def cancelled_with(node: Node) -> Node:
    """The largest plan that a cancel of this node ends. It may be the node itself."""
    while (up := node.container) is not None and status_of(up) != "cancelling":
        if not (up.state.fails_with_member(up) or isinstance(up.state, FlowState)):
            break
        node = up
    return node


async def restart_refusal(ref: Ref, tx: Tx) -> str | None:
    """Why a restart would be refused. It is tried on a copy, so the rules are not restated."""
    copy = Loader(tx)
    node = await copy.get(ref)
    await load_for_restart(copy, node)
    try:
        restart(copy, node)
    except InvalidState as error:
        return str(error)
    return None


async def load_for_restart(tree: Loader, node: Node) -> None:
    following = [(n.up.id, n.up.state.next_member(n)) for n in node.path() if n.up is not None]
    await tree.fetch_children([(id, at, at) for id, at in following if at is not None])
