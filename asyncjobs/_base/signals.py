"""Signal handlers that stay in this process.

A forked child would inherit them and so outlive SIGTERM, which hangs `multiprocessing.Pool`.
"""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

_replaced: list[tuple[int, Any]] = []
_forking = threading.local()


@contextlib.contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int, Any], object]) -> Iterator[None]:
    """For the main thread. The earlier handlers return after the block, and in forked children."""
    depth = len(_replaced)
    try:
        for number in numbers:
            _replaced.append((number, signal.getsignal(number) or signal.SIG_DFL))
            signal.signal(number, handler)
        yield
    finally:
        _restore(depth)


def _restore(depth: int) -> None:
    while len(_replaced) > depth:
        signal.signal(*_replaced[-1])
        _replaced.pop()


if sys.platform != "win32":

    def _before_fork() -> None:
        # Held back, or a signal that reached the child before its handlers return would be lost.
        _forking.mask = signal.pthread_sigmask(
            signal.SIG_BLOCK, [number for number, _ in _replaced]
        )

    def _after_fork() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)

    def _in_child() -> None:
        if _replaced:
            signal.set_wakeup_fd(-1)  # or the parent would take the child's signals for its own
            _restore(0)
        _after_fork()

    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
