"""`asyncjobs.run` in a notebook's cell, where the kernel's event loop is running already."""

import asyncio
import concurrent.futures
import inspect
import sys
import threading
from collections.abc import Coroutine
from typing import Any

from .._client.sources import run_reading_here
from .._values.origins import callers

_KERNELS = ("IPython.", "ipykernel.")
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def is_in_cell() -> bool:
    """Whether the coroutine that would be blocked is the kernel's own, which expects that."""
    for frame in callers():
        # A cell with an `await` in it is a coroutine too.
        if frame.f_code.co_flags & _ASYNC and frame.f_code.co_name != "<module>":
            return str(frame.f_globals.get("__name__")).startswith(_KERNELS)
    return False


def shows_html() -> bool:
    """Under a kernel, and not in IPython's terminal."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def run_beside_kernel(main: Coroutine[Any, Any, None]) -> None:
    """`asyncio.run` on another thread. This one hears interrupts, and reads lazy batches."""
    loop, ended = asyncio.new_event_loop(), asyncio.Event()

    def serve() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.run(ended.wait())

    thread = threading.Thread(target=serve, name="asyncjobs", daemon=True)
    thread.start()
    try:
        run_reading_here(main, loop)
    except concurrent.futures.CancelledError:
        raise asyncio.CancelledError from None
    finally:
        loop.call_soon_threadsafe(ended.set)
        thread.join(1)  # a job that blocks the loop must not keep the cell from ending
