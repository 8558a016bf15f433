"""A worker's sign of life. It has a thread of its own, since a job may block the event loop."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from .starvation import measured_wait

BEAT = 0.25

LEASE = 30.0
"""How long a worker can be silent before it is taken for frozen or unreachable.

One that is short of the GIL asks for more: see `starvation`.
"""

_LEAVING_PATIENCE = 2.0


class Presence:
    """This base shows nothing, which is right where no other worker can exist."""

    holds_lock = False
    """Whether the worker holds a lock that its death would free at once."""

    def __init__(self) -> None:
        self.error: Exception | None = None
        self._leaving = threading.Event()
        self._lingers: Callable[[], bool] = lambda: False
        self._gone: Future[None] | None = None

    async def arrive(self, pulse: Callable[[], None]) -> None:
        """Return once others can see this worker. `pulse` is called at each beat."""
        arrived: Future[None] = Future()
        self._gone = Future()
        self._thread = threading.Thread(
            target=self._live, args=(pulse, arrived), name="asyncjobs-presence", daemon=True
        )
        self._thread.start()
        await asyncio.shield(asyncio.wrap_future(arrived))

    async def leave(self, lingers: Callable[[], bool]) -> None:
        """Withdraw, though not before `lingers` is false: a job that still runs keeps its claim."""
        self._lingers = lingers
        self._leaving.set()
        if self._gone is not None and not lingers():
            # A beat that is stuck on a dead network must not hold up a shutdown.
            gone, _ = await asyncio.wait(
                [asyncio.wrap_future(self._gone)], timeout=_LEAVING_PATIENCE
            )
            if gone:
                self._thread.join()

    def _beat(self) -> None:
        """Show life once, first putting back whatever has been lost."""

    def _withdraw(self) -> None:
        """Undo `_beat`."""

    def _live(self, pulse: Callable[[], None], arrived: Future[None]) -> None:
        try:
            self._beat()
            arrived.set_result(None)
            while not measured_wait(self._leaving, BEAT):
                self._try_beat()
                with contextlib.suppress(Exception):  # a broken log must not end the beats
                    pulse()
            while self._lingers():
                self._try_beat()
                time.sleep(BEAT)
        except Exception as error:
            arrived.set_exception(error)
        finally:
            with contextlib.suppress(Exception):
                self._withdraw()
            assert self._gone is not None
            self._gone.set_result(None)

    def _try_beat(self) -> None:
        try:
            self._beat()
            self.error = None
        except Exception as error:
            self.error = error
