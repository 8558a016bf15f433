"""What a running job can know and do: `current()`."""

import uuid
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from .._base import log
from .._base.errors import InvalidArguments, InvalidState
from .._base.snapshot import Snapshot
from .._base.text import storable, whole_number
from .._plans.flow import custom_exit_status
from .._values.codec import OPEN, Unfit, to_json
from .output import Output

if TYPE_CHECKING:
    from structlog.typing import FilteringBoundLogger

    from .._client.handle import Handle


class Context:
    """The running job's view of itself, from `current()`."""

    # This class keeps everything in memory. Those that serve a worker override the hooks below.
    def __init__(
        self,
        id: str,
        name: str,
        attempt: int,
        scheduled_at: datetime,
        outcome: Snapshot | None = None,
        checkpoint: Any = None,
    ) -> None:
        self.id = id
        """The job's id, the same for every attempt."""
        self.name = name
        self.attempt = attempt
        """1 the first time that the job starts, then 2, whatever ended the attempt before."""
        self.scheduled_at = scheduled_at
        """When the job fell due; under a schedule, the tick."""
        self.outcome = outcome
        """In a callback, the plan that it belongs to, with the status that it is ending in."""
        self.checkpoint = checkpoint
        """The value last saved, in this attempt or an earlier one; None if there is none."""
        self._carried: dict[str, Any] = {}
        self.exit_status: str | None = None
        self.fraction = 0.0
        """The progress last reported, from 0 to 1."""
        self.message: str | None = None
        self._output = Output()

    @property
    def runtime(self) -> Any:
        """The runtime that runs the job."""
        raise InvalidState("this job runs apart from any runtime: return a plan to start more work")

    @property
    def batch(self) -> Handle[Any] | None:
        """The nearest batch around the job."""
        return None

    @property
    def cancel_requested(self) -> bool:
        """Whether a cancel, a timeout or a shutdown wants the job to end. Threads must poll it.

        A job that sees it during a shutdown runs again later, even if it returns.
        """
        return False

    @cached_property
    def log(self) -> FilteringBoundLogger:
        """A structlog logger, bound to this job."""
        return self._logger()

    @property
    def now(self) -> datetime:
        """The time, in UTC. In a workflow, it stands still between awaits, and is replayed."""
        return datetime.now(UTC)

    @cached_property
    def random(self) -> Random:
        """Random numbers. In a workflow, the same ones come on replay."""
        return Random()

    def uuid(self) -> uuid.UUID:
        """A random UUID. In a workflow, the same one comes on replay."""
        return uuid.uuid4()

    def emit(self, value: Any, *, item: int | None = None) -> None:
        """Append plain JSON to the dispatched plan's output, for `handle.output()`.

        It does not wait. The value is stored within 100 ms, and at the latest with the outcome.
        In a collected job, `item` says whose plan: it is an index into the function's list.
        """
        index = None if item is None else whole_number(item, "item", least=0)
        self._emit(self._dump(value, "a value to emit"), index)

    def set_exit_status(self, text: str) -> None:
        """Say how the job went, for a flow to choose its next step by."""
        self.exit_status = custom_exit_status(text)

    def progress(self, done: float, total: float | None = None, message: str | None = None) -> None:
        """Report progress. It is cheap: only the latest of a burst is stored.

        Without a `total`, a float up to 1.0 is the fraction done, and anything else only a count.
        """
        if total:
            self.fraction = min(1.0, max(0.0, float(done / total)))
        elif isinstance(done, float) and 0 <= done <= 1:
            self.fraction = done
        if message is not None:
            self.message = storable(str(message), 1000)
        self._progressed()

    async def save_checkpoint(self, value: Any) -> None:
        """Store a JSON value for the next attempt or restart. It is durable on return."""
        data = self._dump(value)
        await self._store(data)
        self.checkpoint = OPEN.load(data)

    def save_checkpoint_sync(self, value: Any) -> None:
        """`save_checkpoint` for a job that is a plain `def`."""
        data = self._dump(value)
        self._store_sync(data)
        self.checkpoint = OPEN.load(data)

    def _dump(self, value: Any, what: str = "a checkpoint") -> str:
        try:
            return to_json(OPEN.checked(value))
        except Unfit:
            raise InvalidArguments(
                f"{self.name}: {what} is at most 16 MiB of plain JSON (numbers, strings, "
                f"lists, and dicts with string keys), which this {type(value).__name__} is not"
            ) from None

    def _logger(self) -> FilteringBoundLogger:
        logger: FilteringBoundLogger = log.bound_logger(
            job=self.name, id=self.id, attempt=self.attempt, **self._carried
        )
        return logger

    def _emit(self, value: str, item: int | None) -> None:
        """`item` means nothing to a job of one call."""
        self._output.append(value)
        self._progressed()

    def _progressed(self) -> None:
        pass

    async def _store(self, checkpoint: str) -> None:
        self._store_sync(checkpoint)

    def _store_sync(self, checkpoint: str) -> None:
        pass

    @property
    def context(self) -> Context:
        return self


class HasContext(Protocol):
    @property
    def context(self) -> Context: ...


# Not the context itself, so that none is made for a job that never asks.
running: ContextVar[HasContext | None] = ContextVar("asyncjobs.running", default=None)


def current() -> Context:
    """The context of the job that is running here: in its task, its thread or its process."""
    if (job := running.get()) is None:
        raise InvalidState(
            "current() works only inside a job; to call a job's function in a test, "
            "use `with asyncjobs.testing.job_context():`"
        )
    return job.context
