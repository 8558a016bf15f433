"""The exceptions that asyncjobs raises, and those that a job raises to steer itself."""

from typing import TYPE_CHECKING

from .text import printable
from .time import Duration, seconds

if TYPE_CHECKING:
    from .snapshot import Snapshot


class AsyncJobsError(Exception):
    """The base of every error that asyncjobs raises."""


class InvalidArguments(AsyncJobsError, TypeError, ValueError):
    """A job was called with arguments that it does not take or that would not arrive intact."""


class InvalidPlan(AsyncJobsError, ValueError):
    """A plan cannot be built or dispatched as written."""


class InvalidState(AsyncJobsError, RuntimeError):
    """The runtime or the work is not in a state that allows this."""


class NotFound(AsyncJobsError, LookupError):
    """No stored work has this id or key."""


class KeyConflict(AsyncJobsError, ValueError):
    """The key already belongs to a different plan."""


class StoreError(AsyncJobsError):
    """The database cannot be used. What was asked for has not been stored."""


class StoreUnavailable(StoreError):
    """The database is locked or out of reach for now. Trying again is safe."""


class NotCompleted(AsyncJobsError):
    """Awaited work did not complete. `snapshot` is its final state."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot)
        self.snapshot = snapshot

    def __repr__(self) -> str:
        # Not the snapshot's, which holds the arguments.
        return f"<{type(self).__name__} {self.snapshot.name!r} {self.snapshot.id}>"

    def __str__(self) -> str:
        return printable(f"{self.snapshot.name} ({self.snapshot.id}) was {self.snapshot.status}")


class JobCancelled(NotCompleted):
    """Awaited work was cancelled."""


class JobStopped(NotCompleted):
    """Awaited work was stopped, and can be restarted."""

    def __str__(self) -> str:
        error = self.snapshot.error
        return super().__str__() + ("" if error is None else printable(f": {error}"))


class JobFailed(NotCompleted):
    """Awaited work failed. Prints the job that failed and its traceback."""

    def __str__(self) -> str:
        error = self.snapshot.error
        assert error is not None
        text = f"{error.job or self.snapshot.name} failed: {error}\n\n{error.traceback}"
        return printable(text.rstrip(), multiline=True)


class Retry(Exception):
    """Raise in a job to fail this attempt, and retry after `after` while `retries` lasts."""

    def __init__(self, after: Duration | None = None) -> None:
        super().__init__(after)
        self.after = None if after is None else seconds(after, "after")

    def __str__(self) -> str:
        return "the job asked to be retried"


class GiveUp(Exception):
    """Raise in a job to fail for good, whatever retries remain."""

    def __init__(self, reason: str = "") -> None:
        super().__init__(reason)
        self.reason = reason


class Snooze(Exception):
    """Raise in a job to run it again after `after`. It is no failure and uses up no retry.

    With `shared`, nothing that shares its rate starts until then; without one, no call of the job.
    """

    def __init__(self, after: Duration, *, shared: bool = False) -> None:
        super().__init__(after)
        self.shared = bool(shared)
        self.after = seconds(after, "after")
