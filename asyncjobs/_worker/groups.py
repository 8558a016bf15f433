"""The live part of the tree, as nested task groups and cancel scopes.

A batch with jobs running here is a task group, which owns their tasks and the groups of the batches
inside it. Every other plan around a job, and the job itself, has a cancel scope in the job's task.
To cancel a plan is to cancel its scope, and anyio carries that to all that is nested in it. A
`finally_` is spared because its scope is shielded; so are an `undo` and a workflow's clean-up.
"""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable, Coroutine
from functools import cache
from typing import Any

import anyio
from anyio import CancelScope
from anyio.abc import TaskGroup

from .._rules.node import Node
from .own_tasks import OwnTasks

Scopes = dict[int, CancelScope]
"""By node id, the outermost first."""
Work = Callable[[], Coroutine[Any, Any, None]]


class Group:
    """The owner of jobs' tasks, and of the groups of the batches below it."""

    def __init__(self, tasks: OwnTasks | TaskGroup) -> None:
        self._tasks = tasks
        self.scopes: Scopes = {}
        self._groups: dict[object, BatchGroup] = {}
        self._users = 0

    def start(self, work: Work, name: str) -> None:
        # In a context of its own, so that nothing carries over from a job or a request.
        self._tasks.create_task(work(), name=name, context=contextvars.Context())

    def join(self, batch: Node | None) -> Group:
        """Called on the worker's group: that of a batch, opened if need be, or else its own."""
        group = self if batch is None else self._group_of(batch)
        group._users += 1
        return group

    def leave(self) -> None:
        self._users -= 1

    def close(self) -> None:
        for group in self._groups.values():
            group.close()

    def _group_of(self, batch: Node) -> Group:
        outer = batch_around(batch)
        parent = self if outer is None else self._group_of(outer)
        key = (
            batch.token,
            batch.state.run.number,
        )  # a restart needs scopes that were never cancelled
        if (group := parent._groups.get(key)) is None:
            group = parent._groups[key] = BatchGroup(parent, key, batch)
            parent._users += 1
            parent.start(group.run, batch.name)
        return group


class BatchGroup(Group):
    _tasks: TaskGroup

    def __init__(self, parent: Group, key: object, batch: Node) -> None:
        super().__init__(anyio.create_task_group())
        self._parent, self._key = parent, key
        up, outer = batch.up, batch_around(batch)
        self._entered = {} if up is None or up is outer else scopes_up_to(outer, up)
        self._tasks.cancel_scope.shield = batch.is_shielded
        self.scopes = parent.scopes | self._entered | {batch.id: self._tasks.cancel_scope}
        self._early: list[tuple[Work, str]] | None = []
        """What came before the group's own task had begun."""
        self._closed = asyncio.Event()

    async def run(self) -> None:
        with contextlib.ExitStack() as stack:
            for scope in dict.fromkeys(self._entered.values()):
                stack.enter_context(scope)
            async with self._tasks:
                early, self._early = self._early or [], None
                for work, name in early:
                    self.start(work, name)
                # Open even when cancelled, for the `finally_` callbacks of its members.
                with CancelScope(shield=True):
                    await self._closed.wait()

    def start(self, work: Work, name: str) -> None:
        if self._early is None:
            super().start(work, name)
        else:
            self._early.append((work, name))

    def leave(self) -> None:
        super().leave()
        if not self._users:
            del self._parent._groups[self._key]
            self.close()
            self._parent.leave()

    def close(self) -> None:
        super().close()
        self._closed.set()


def scopes_up_to(batch: Node | None, node: Node) -> Scopes:
    """New scopes for a node, and for the plans between it and the nearest batch that it is in.

    Those plans run one thing at a time, so all that no shield divides can share one scope.
    """
    if (up := node.up) is None or up is batch:
        return {node.id: new_scope(shield=node.is_shielded)}
    scopes = scopes_up_to(batch, up)
    scopes[node.id] = new_scope(shield=True) if node.is_shielded else scopes[up.id]
    return scopes


def new_scope(*, shield: bool) -> CancelScope:
    return _scope_class()(shield=shield)


def is_cancelled(scopes: Scopes) -> bool:
    """Whether a cancellation reaches into the innermost of them."""
    for scope in reversed(scopes.values()):
        if scope.cancel_called or scope.shield:
            return scope.cancel_called
    return False


def batch_around(node: Node) -> Node | None:
    while (up := node.up) is not None and not (node.position >= 0 and up.state.is_concurrent):
        node = up
    return up


@cache
def _scope_class() -> type[CancelScope]:
    """That for asyncio. Having anyio look for it each time doubles the cost of making a scope."""
    return type(CancelScope())
