"""What a job has emitted, until its worker takes it."""

from collections import deque
from collections.abc import Iterator

from .._base.errors import InvalidState

_MOST_BYTES = 64 * 1024 * 1024


class Output:
    """Any thread may append while another takes."""

    def __init__(self) -> None:
        self._values = deque[str]()
        self._bytes = 0

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def append(self, value: str) -> None:
        if self._bytes > _MOST_BYTES:
            raise InvalidState(
                "over 64 MiB of this job's output is waiting to be stored: "
                "emit less at once, and in an async job await something in between"
            )
        self._values.append(value)
        self._bytes += len(value)

    def take(self) -> list[str]:
        self._bytes = 0
        return [self._values.popleft() for _ in range(len(self._values))]
