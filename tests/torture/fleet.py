"""Worker processes that are replaced as they die."""

import asyncio
import logging
import multiprocessing
import os
import signal
import time

import uvloop

from asyncjobs import Runtime, StoreError
from asyncjobs._stores import presence

from ..support.forking import PRELOADED
from . import jobs, ledger, orders, sharing, trials  # noqa: F401 - defines the jobs

LEASE = 3.0
"""Instead of 30 s, so that a freeze of a few seconds gets a worker's jobs rescued."""

# Forked from a server that has done the imports, a replacement is at work in milliseconds.
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload([__name__, *PRELOADED])


class Fleet:
    def __init__(self, db, pipe, size, sabotage=None, **options):
        self._arguments = db, pipe, sabotage, options
        self.working = [self._start() for _ in range(size)]
        self._leaving = []

    def replace(self, process, how):
        """`how` is "kill" or "terminate"."""
        ledger.write(how, pid=process.pid)
        getattr(process, how)()
        if how == "kill":
            process.join()
        self._leaving = [each for each in (*self._leaving, process) if each.is_alive()]
        self.working[self.working.index(process)] = self._start()

    def close(self):
        """Returns the exit codes of workers that had died by themselves."""
        codes = [process.exitcode for process in self.working if not process.is_alive()]
        for process in (*self.working, *self._leaving):
            process.kill()
            process.join()
        return codes

    def _start(self):
        process = _context.Process(target=_main, args=self._arguments)
        process.start()
        return process


class _LogToLedger(logging.Handler):
    """Any traceback but a planned failure's is a bug. The rest helps to explain a problem."""

    def emit(self, record):
        message = self.format(record)
        if "Planned" not in message:
            is_bug = record.levelno >= logging.ERROR and "Traceback" in message
            ledger.write("bug" if is_bug else "log", detail=repr(message[-1500:]))


def _main(db, pipe, sabotage, options):
    ledger.attach(pipe)
    presence.LEASE, orders.born = LEASE, time.time()
    logging.basicConfig(handlers=[_LogToLedger()], level=logging.WARNING)
    if sabotage is not None:
        sabotage()
    (uvloop.run if os.getpid() % 2 else asyncio.run)(_work(db, options))


async def _work(db, options):
    told_to_leave = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told_to_leave.set)
    while not told_to_leave.is_set():
        try:
            async with Runtime(
                db, shutdown_timeout=0.03, cancel_timeout=1, carry=trials.CARRIED, **options
            ):
                await told_to_leave.wait()
        except StoreError:  # started during an outage: a supervisor would start it again
            await asyncio.sleep(0.1)
