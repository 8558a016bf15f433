"""What a store supplies: transactions, locks, bulk binding, wake-ups and liveness.

Operations write one SQL for all stores, with `$1`, `$2` for parameters. Where the wording must
differ, they use the fragments in `sql`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any, Final

from .bulk import Columns
from .presence import Presence

type Operation[T] = Callable[[Tx], Awaitable[T]]
type Query = tuple[str, *tuple[Any, ...]]
"""SQL, then its parameters."""
type Rows = Sequence[Sequence[Any]]

# Hints to other runtimes. They only save time: each has polling behind it.
WORK: Final = 1  # there are new jobs, timers or free places
MARKS: Final = 2  # something was cancelled, stopped or taken away
ENDINGS: Final = 4  # a dispatched plan has ended or stopped
CHANGES: Final = 8  # anything else
EVERYTHING: Final = 15

POLL_WITHOUT_HINTS: Final = 0.05


class News:
    """What a transaction did that others may be waiting for."""

    def __init__(self) -> None:
        self.ready = 0
        self.timers = False
        self.postponed = False
        self.changed = False
        self.marked: set[int] = set()
        self.ended: list[int] = []
        self.failed: list[Any] = []
        """Jobs that failed for good with no attempt to log it."""

    @property
    def hints(self) -> int:
        """Those to send at once. `CHANGES` would go with every commit, and is sent less often."""
        return (
            WORK * (self.ready > 0 or self.timers)
            | MARKS * bool(self.marked)
            | ENDINGS * bool(self.ended)
        )


class Tx(ABC):
    """One transaction. An operation may be run again from the start if it has to be retried."""

    is_applications = False
    """An application has begun it on a server, and may keep it open while others write."""

    def __init__(self, wall: int, clock: Callable[[], int] | None) -> None:
        self.wall = wall
        """The database's time, in microseconds."""
        self.now = wall if clock is None else clock()
        """The time for jobs, which differs from `wall` only under a test's clock."""
        self.time_passes = clock is None
        self.lot = wall
        """An arbitrary number, by which a chore falls to one transaction in many."""
        self.news = News()

    @abstractmethod
    async def rows(self, sql: str, *params: Any) -> Rows:
        """Run a query whose values are all small."""

    @abstractmethod
    async def gather(self, *queries: Query) -> Sequence[Rows]:
        """Run queries that do not depend on each other as one statement, on one snapshot."""

    @abstractmethod
    async def value(self, sql: str, *params: Any) -> Any:
        """Run a query for one value of any size. None if there is no row."""

    @abstractmethod
    async def execute(self, sql: str, *params: Any) -> None:
        """Like `insert` and `update`, it may run, and fail, with the next read or COMMIT."""

    @abstractmethod
    async def insert(self, table: str, columns: Columns) -> None: ...

    @abstractmethod
    async def update(self, table: str, ids: Sequence[int], columns: Columns) -> None: ...

    @abstractmethod
    async def new_ids(self, count: int) -> Sequence[int]:
        """Rising ids that no node has had."""

    async def retire_ids(self, highest: int) -> None:  # noqa: B027 - optional
        """Told of ids before their nodes are deleted, for a store that would reuse them."""

    async def try_gates(self, *queries: Query) -> tuple[bool, Sequence[Rows]]:
        """Become the only transaction that admits at gates, unless another is. Then `gather`."""
        return True, await self.gather(*queries)


class Store(ABC):
    name: str
    """For messages. It has no password in it."""
    poll_interval = 0.25
    """Shorter where hints do not arrive."""
    is_durable = True
    writes_side_by_side = False

    clock: Callable[[], int] | None = None

    @abstractmethod
    async def open(self, on_hints: Callable[[int], None], *, create: bool) -> None:
        """Connect, and create or migrate the schema. `close` must follow, even on failure."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def write[T](
        self,
        operation: Operation[T],
        *,
        fence: bool = False,
        roots: Collection[int] = (),
        synced: bool = True,
        first: Callable[[], Sequence[Query]] = list,
        beside: bool = False,
    ) -> T:
        """Run an operation and commit. If this raises, nothing was committed.

        With `fence`, no other transaction claims jobs while this one is open. The rows of
        `roots` are locked first, in order of id. Without `synced`, a power cut may undo the commit
        where it would also end this process, until a later commit is synced. `first` gives what
        the operation is expected to `gather` first, for a store that can ask for that early.
        Writes `beside` take turns only among themselves, in a store that `writes_side_by_side`.
        """

    async def write_blind[T](self, operation: Operation[T]) -> tuple[T, Sequence[int]] | None:
        """`write` beside, more cheaply, an operation that only inserts. None if nothing was done.

        Its new ids are 1, 2 and so on, and its time is 0. The store puts the real ones in the
        columns `id`, `node` and `created_at`, and returns the real ids with the result.
        """
        return None

    def write_here[T](self, operation: Operation[T]) -> T | None:
        """`write`, blocking the calling thread. None if it cannot be done so now: nothing ran."""
        return None

    @abstractmethod
    async def read[T](self, operation: Operation[T], *, background: bool = False) -> T:
        """Run an operation that only reads, on one consistent state.

        Reads in the `background` take turns among themselves, and never delay the others.
        """

    @abstractmethod
    async def within[T](self, connection: Any, operation: Operation[T]) -> T:
        """Run an operation in a transaction that the application has open, on what it passed."""

    @abstractmethod
    def announce(self, hints: int) -> None:
        """Send hints to the other runtimes. `write` does so for `News.hints`."""

    @abstractmethod
    def presence(self, worker: int) -> Presence:
        """A new sign of life for a worker."""

    @abstractmethod
    async def absent(self, tx: Tx, workers: Collection[int]) -> dict[int, float]:
        """The workers that look dead, each with the seconds for which it must go on looking so."""

    def forget(self, worker: int) -> None:  # noqa: B027 - optional
        """Remove what a dead worker left outside the database."""
