"""The live part of the tree, mirrored as nested task groups.

A batch with jobs running here is a task group, and each of its chains a group within it.
Cancelling a plan cancels its group's scope, and anyio carries that to every group below, except
those of `finally_` callbacks, whose scopes are shielded.
"""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

import anyio
from anyio.abc import TaskGroup

from .._rules.node import Node
from .._rules.spec import Role

if TYPE_CHECKING:
    from .attempt import Attempt

Key = tuple[int, Role | None]


class Groups:
    """All of a worker's groups, below one that holds the jobs dispatched by themselves."""

    def __init__(self, tasks: TaskGroup) -> None:
        self._top = Group()
        # Groups that a job has left. Each stays until that job's outcome is stored and it is known
        # what follows, so that a chain's group lasts from one step to the next.
        self._left: set[Group] = set()
        self._reported: set[Group] = set()
        tasks.start_soon(self._top.run)

    def start(self, attempt: Attempt) -> None:
        self._top.group_of(attempt.node).add(attempt)

    def leave(self, attempt: Attempt) -> None:
        assert attempt.group is not None
        attempt.group.remove(attempt)
        if attempt.group is not self._top:
            self._left.add(attempt.group)

    def cancel(self, attempt: Attempt, branch: int | None) -> None:
        """Cancel the scope of the group that `branch` is in; without one, the job alone."""
        if branch is None:
            attempt.interrupt("cancel")
            return
        group = attempt.group
        for node in attempt.node.path():
            assert group is not None
            if node.id == branch:
                group.cancel()
                return
            group = group.parent

    def note_reported(self) -> None:
        """The outcomes so far are on their way to the store."""
        self._reported |= self._left
        self._left = set()

    def close_unneeded(self, claimed: Sequence[Node] = ()) -> None:
        needed = {node.parent for node in claimed} if self._reported else set()
        while self._reported:
            if (group := self._reported.pop()).key[0] in needed:
                self._left.add(group)
            else:
                group.close_if_empty()

    def close(self) -> None:
        self.note_reported()
        self.close_unneeded()
        self._top.close_if_empty()


class Group:
    """The members of one plan, or its callbacks of one kind."""

    def __init__(self, parent: Group | None = None, key: Key = (0, None)) -> None:
        self.parent, self.key = parent, key
        self._tasks = anyio.create_task_group()
        self._tasks.cancel_scope.shield = key[1] == "finally"
        self._groups: dict[Key, Group] = {}
        self._attempts: set[Attempt] = set()
        self._arrivals: list[Attempt | Group] = []
        self._open_groups = 0
        self._is_closing = False
        self._news = asyncio.Event()

    async def run(self) -> None:
        async with self._tasks:
            try:
                await self._serve()
            except asyncio.CancelledError:
                # Each job has a native task, which is far cheaper than one of the group's, so
                # the group passes the cancellation on, and waits for the jobs to wind down.
                self._is_closing = True
                for attempt in self._attempts:
                    attempt.interrupt("cancel")
                with anyio.CancelScope(shield=True):
                    await self._serve()
                raise

    async def _serve(self) -> None:
        while True:
            arrivals, self._arrivals = self._arrivals, []
            for arrival in arrivals:
                if isinstance(arrival, Group):
                    self._tasks.start_soon(arrival.run)
                else:
                    arrival.start()
            if self._is_closing and not self._attempts:
                return
            self._news.clear()
            await self._news.wait()

    def group_of(self, node: Node) -> Group:
        """Called on the top group: the group that a node belongs in, opened if need be."""
        if node.up is None:
            return self
        parent, key = self.group_of(node.up), (node.up.id, node.role)
        if (group := parent._groups.get(key)) is None:
            group = parent._groups[key] = Group(parent, key)
            parent._open_groups += 1
            parent._arrivals.append(group)
            parent._news.set()
        return group

    def add(self, attempt: Attempt) -> None:
        attempt.group = self
        self._attempts.add(attempt)
        if not self._arrivals:
            self._news.set()
        self._arrivals.append(attempt)

    def remove(self, attempt: Attempt) -> None:
        self._attempts.discard(attempt)
        if self._is_closing and not self._attempts:
            self._news.set()

    def cancel(self) -> None:
        self._detach()  # jobs that come later, of a callback or a restart, get a new group
        self._tasks.cancel_scope.cancel()

    def close_if_empty(self) -> None:
        if self._attempts or self._open_groups:
            return
        self._is_closing = True
        self._news.set()
        self._detach()
        if (parent := self.parent) is not None:
            self.parent = None
            parent._open_groups -= 1
            if parent.parent is not None:
                parent.close_if_empty()

    def _detach(self) -> None:
        if self.parent is not None and self.parent._groups.get(self.key) is self:
            del self.parent._groups[self.key]
