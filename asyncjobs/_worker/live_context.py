"""The context of a job that a worker is running."""

import asyncio
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from .._base.errors import InvalidState, StoreError
from .._base.time import to_datetime
from .._client.handle import Handle
from .._operations.exchange import settle
from .._rules.ids import public_id
from .context import Context

if TYPE_CHECKING:
    from .attempt import Attempt


class LiveContext(Context):
    def __init__(self, attempt: Attempt) -> None:
        node, outcomes = attempt.node, attempt.claims.outcomes
        owner = next((each.parent for each in node.path() if each.position < 0), None)
        super().__init__(
            public_id(node.id, node.token),
            node.name,
            node.state.attempt(node),
            to_datetime(node.top.state.dispatched.tick or node.state.run_at or node.created_at),
            None if owner is None else outcomes[owner],
        )
        self._attempt, self._host = attempt, attempt.worker.host
        self._carried = node.top.state.dispatched.carried or {}

    @property
    def runtime(self) -> Any:
        return self._host.runtime

    @property
    def now(self) -> datetime:
        return to_datetime(self._host.client.now())

    @property
    def batch(self) -> Handle[Any] | None:
        batches = (each for each in self._attempt.node.path() if each.kind == "batch")
        return next((Handle(self._host.access, each.ref) for each in batches), None)

    @property
    def cancel_requested(self) -> bool:
        attempt = self._attempt
        reason = attempt.reason
        attempt.was_told_to_leave = reason == "shutdown"
        return reason is not None

    def _progressed(self) -> None:
        self._attempt.worker.progress.note(self._attempt)

    async def _store(self, checkpoint: str) -> None:
        attempt = self._attempt
        report = attempt.report("running")
        report.checkpoint, report.added, attempt.added = checkpoint, attempt.added, ()
        try:
            # Shielded, so that the added members are not lost with a cancelled caller.
            written = self._host.client.writer.submit(
                partial(settle, [report]), [report.root], size=report.size_in_bytes(), patient=True
            )
            counted = await asyncio.shield(written)
        except StoreError:
            attempt.added = report.added + attempt.added
            raise
        if not counted:
            attempt.interrupt("lost")
            raise InvalidState("this attempt has lost its claim, so its checkpoint is not saved")

    def _store_sync(self, checkpoint: str) -> None:
        if asyncio._get_running_loop() is self._host.client.loop:
            raise InvalidState("in an async job, write `await current().save_checkpoint(value)`")
        if self._attempt.is_abandoned:
            raise InvalidState("the runtime has closed, so the checkpoint is not saved")
        asyncio.run_coroutine_threadsafe(self._store(checkpoint), self._host.client.loop).result()
