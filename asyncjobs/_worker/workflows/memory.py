"""The executions that a worker keeps, so that a workflow's next turn needs no replay."""

import time
from collections import OrderedDict

from ..._rules.node import Node
from .execution import Execution

_MOST = 2000
_MOST_BYTES = 32 * 1024 * 1024
_LONG = 50  # steps
_IDLE = 60.0  # after which a short one has most likely ended elsewhere, or waits for long


class Executions:
    """The least recently used go first. Long ones, which cost most to replay, are kept apart."""

    def __init__(self) -> None:
        self._short, self._long = OrderedDict[int, Execution](), OrderedDict[int, Execution]()
        self._bytes = 0

    def take(self, workflow: Node) -> Execution | None:
        """It is the caller's until it is kept again or dropped."""
        execution = self._short.pop(workflow.id, None) or self._long.pop(workflow.id, None)
        if execution is None:
            return None
        self._bytes -= execution.size
        if execution.run == (workflow.token, workflow.state.run.number):
            return execution
        execution.drop()
        return None

    def keep(self, workflow: Node, execution: Execution) -> None:
        if (other := self.take(workflow)) is not None:
            other.drop()
        kept = self._long if execution.steps >= _LONG else self._short
        kept[workflow.id] = execution
        self._bytes += execution.size
        execution.kept_at = now = time.monotonic()
        while self._short and next(iter(self._short.values())).kept_at < now - _IDLE:
            self._drop_oldest(self._short)
        if len(kept) > _MOST:
            self._drop_oldest(kept)
        while self._bytes > _MOST_BYTES and len(self._short) + len(self._long) > 1:
            self._drop_oldest(self._short or self._long)

    def close(self) -> None:
        while kept := self._short or self._long:
            self._drop_oldest(kept)

    def _drop_oldest(self, kept: OrderedDict[int, Execution]) -> None:
        _, execution = kept.popitem(last=False)
        self._bytes -= execution.size
        execution.drop()
