"""Real worker processes. Run as a module, this is one."""

import asyncio
import gc
import importlib
import itertools
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from asyncjobs import Runtime
from asyncjobs._stores import presence

from .forking import Forked
from .system import FOREGROUND, WINDOWS, kill_all

ROOT = Path(__file__).parents[2]


class Workers:
    """Starts workers that know the jobs of one module, and kills those left at the end."""

    def __init__(self, module):
        self._module = module
        self._processes = []
        self._supervisors = []

    async def start(self, db, *, module=None, lease=None, **options):
        """Its process, once it is working. `lease` shortens the wait for a frozen worker.

        If the module has a function `prepare(runtime)`, the worker calls it before it starts.
        """
        process = _launch([module or self._module, str(db), lease, options, 0])
        self._processes.append(process)
        await _is_working(process)
        return process

    async def supervise(self, db, count=1, **options):
        """Keep so many workers up. They are forked, so a dead one is replaced in milliseconds."""
        process = _launch([self._module, str(db), None, options, count], **FOREGROUND)
        self._supervisors.append(process)
        for _ in range(count):
            await _is_working(process)

    async def start_many(self, count, db, **options):
        return await asyncio.gather(*(self.start(db, **options) for _ in range(count)))

    def close(self):
        for supervisor in self._supervisors:
            kill_all(supervisor)
        for process in self._processes + self._supervisors:
            kill(process)
            process.stdout.close()


def kill(process):
    """kill -9, and wait until it is gone."""
    process.kill()
    process.wait()


def _launch(order, **options):
    if not WINDOWS:
        return Forked(__name__, json.dumps(order))
    command = [sys.executable, "-m", __name__, json.dumps(order)]
    return subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, **options)


async def _is_working(process):
    assert await asyncio.to_thread(process.stdout.readline) in (b"working\n", b"working\r\n")


async def _work(module, db, lease, options):
    presence.LEASE = lease or presence.LEASE
    runtime, told_to_leave = Runtime(db, **options), asyncio.Event()
    if prepare := getattr(importlib.import_module(module), "prepare", None):
        prepare(runtime)
    if not WINDOWS:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told_to_leave.set)
    async with runtime:
        os.write(sys.stdout.fileno(), b"working\n")  # in one piece, as workers may share the pipe
        await told_to_leave.wait()


def _supervise(count, module):
    """Returns only in a child, and leaves with the test's process."""
    importlib.import_module(module)
    gc.freeze()
    test = os.getppid()
    for started in itertools.count():
        if started >= count:
            os.wait()
        if os.getppid() != test:
            sys.exit()
        if os.fork() == 0:
            return


def _keep_one_up(order):
    """Without `fork`."""
    while True:
        subprocess.call([sys.executable, "-m", __spec__.name, json.dumps([*order, 0])])


if __name__ == "__main__":
    *order, supervised = json.loads(sys.argv[1])
    if supervised and WINDOWS:
        for _ in range(supervised):
            threading.Thread(target=_keep_one_up, args=[order]).start()
        sys.exit()  # which waits for the threads
    if supervised:
        _supervise(supervised, order[0])
    asyncio.run(_work(*order))
