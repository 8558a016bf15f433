"""`current()` in a workflow, where all that it gives must come again on replay."""

import hashlib
import uuid
from datetime import datetime
from functools import cached_property
from random import Random
from typing import Any

from ..._base.errors import InvalidState
from ..._base.text import label
from ..._base.time import to_datetime
from ..._rules.turns import Turn
from ..context import Context, running


class WorkflowContext(Context):
    turn = Turn(0, 0)
    is_replaying = False
    is_muted = False
    """For good: its coroutine is being dropped, or runs only as a check."""

    def __init__(self, like: Context) -> None:
        super().__init__(like.id, like.name, 1, like.scheduled_at, like.outcome)
        self._carried = like._carried
        self._answers: dict[str, bool] = {}
        self.changes: list[str] = []
        """The labels that `changed` has first met in this turn."""
        self._uuids = 0

    def begin(self, turn: Turn, *, is_replay: bool) -> None:
        self.turn, self.is_replaying = turn, is_replay
        self.changes, self._uuids = [], 0
        self._output.take()
        if "random" in vars(self):
            self.random.seed(self._seed("random"))

    @property
    def is_silent(self) -> bool:
        return self.is_replaying or self.is_muted

    @property
    def now(self) -> datetime:
        return to_datetime(self.turn.now)

    @cached_property
    def random(self) -> Random:
        return Random(self._seed("random"))

    def uuid(self) -> uuid.UUID:
        self._uuids += 1
        return uuid.UUID(bytes=self._seed(self._uuids), version=4)

    @cached_property
    def log(self) -> Any:
        return _SilentOnReplay(self._logger(), self)

    @property
    def runtime(self) -> Any:
        raise InvalidState("a workflow has no runtime: await the plan, or use it in a job")

    def emit(self, value: Any, *, item: int | None = None) -> None:
        if not self.is_silent:
            super().emit(value)

    def has_changed(self, label: str) -> bool:
        """The first answer holds for the whole run, so a loop does not change its ways midway."""
        if label not in self._answers:
            self._answers[label] = not self.is_replaying or label in self.turn.changed
            self.changes.append(label)
        return self._answers[label]

    def _store_sync(self, checkpoint: str) -> None:
        raise InvalidState("a workflow needs no checkpoint: each of its steps is stored")

    def _seed(self, use: object) -> bytes:
        return hashlib.blake2b(f"{self.id} {self.turn.id} {use}".encode(), digest_size=16).digest()


class _SilentOnReplay:
    """It asks at each call, since the code may keep a logger from one step to the next."""

    def __init__(self, logger: Any, context: WorkflowContext) -> None:
        self._logger, self._context = logger, context

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._logger, name)
        if name in ("bind", "new", "unbind", "try_unbind"):
            return lambda *keys, **fields: _SilentOnReplay(method(*keys, **fields), self._context)
        return lambda *a, **k: None if self._context.is_silent else method(*a, **k)


async def changed(name: str, /) -> bool:
    """In a workflow: true, except in runs that passed this place before the line existed."""
    context = (job := running.get()) and job.context
    if not isinstance(context, WorkflowContext):
        raise InvalidState("changed() works only inside a @workflow")
    return context.has_changed(label(name, "the label of a change"))
