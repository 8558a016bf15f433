"""A node: one row of a dispatched plan's tree."""

from typing import TYPE_CHECKING, Any, Final

import msgspec

from .ids import Ref
from .spec import Kind, Role, Spec

if TYPE_CHECKING:
    from .state import State

# Stages, in the order that a node passes through them.
DORMANT: Final = 0  # not reached yet
WAITING: Final = 1  # reached, and standing in a line or waiting for its time
CLAIMED: Final = 2  # a worker is running its function
OPEN: Final = 3  # its members are under way
CLOSING: Final = 4  # its outcome is set, its jobs have stopped, and its callbacks are under way
ENDED: Final = 5
# And two that no user sees.
STAGED: Final = 6  # being written in chunks, to be dispatched when whole
ERASING: Final = 7  # being deleted in chunks

# Stored statuses beside those of `Status`.
HIDDEN: Final = "hidden"
WITH_ALLOWED_FAILURES: Final = "completed_with_failures"  # of a root, which is then never pruned


class Node(msgspec.Struct, gc=False, eq=False):
    # Columns that change.
    root: int | None
    """Set when a node below the root is reached."""
    parent: int | None
    position: int
    """A member's index, or -1 - index for a callback."""
    status: str
    stage: int
    line: str | None
    due: int | None
    """When the rules must look at it again, even if nothing happens."""
    worker: int | None
    claim_id: int
    """Random, and new with each claim. A report that bears another is late, and does nothing."""
    end_order: int | None
    """1 for the first of its parent's members to end, and so on."""
    started_at: int | None
    finished_at: int | None
    key: str | None
    unique_key: str | None
    """While a unique call has not started, what an equal call finds it by."""
    queue: str
    priority: int
    state: State
    # Columns that do not.
    id: int
    token: int
    kind: Kind
    name: str
    created_at: int
    spec: Spec
    # Large columns, which are written from here but read only on demand.
    args: str | None = None
    result: str | None = None
    checkpoint: str | None = None
    # In memory only: the parent, and the row as it was loaded.
    up: Node | None = None
    row: Any = None

    @property
    def tenant(self) -> str:
        """Empty for work that has none. It has a column too, by which lines are ordered."""
        return self.spec.tenant

    @property
    def role(self) -> Role | None:
        """Which kind of callback of its parent this is; None for a member."""
        if self.position >= 0 or self.up is None:
            return None
        roles = self.up.spec.callbacks
        return roles[-1 - self.position] if roles else "finally"  # a broken plan has lost its roles

    @property
    def is_clean_up(self) -> bool:
        """Whether it is a `finally_` or an `undo`, which neither a cancel nor a stop reaches."""
        return self.position < 0 and self.role in ("finally", "undo")

    @property
    def is_shielded(self) -> bool:
        return self.state.is_shielded or (self.position < 0 and self.is_clean_up)

    @property
    def container(self) -> Node | None:
        """The plan that it is a member of, whose counts include its own."""
        return self.up if self.position >= 0 else None

    @property
    def top(self) -> Node:
        node = self
        while node.up is not None:
            node = node.up
        return node

    @property
    def ref(self) -> Ref:
        return Ref(self.id, self.token, self.top.id)

    def path(self) -> list[Node]:
        """This node and its ancestors, the root last."""
        nodes = [self]
        while (up := nodes[-1].up) is not None:
            nodes.append(up)
        return nodes


def member_key(batch: Node, key: str) -> str:
    """How a member's key is stored, so that the one index of keys serves every batch."""
    return f"{batch.token}\x1f{key}"


def given_key(node: Node) -> str | None:
    return node.key if node.key is None or node.parent is None else node.key.partition("\x1f")[2]
