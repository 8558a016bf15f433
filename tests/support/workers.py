"""Real worker processes. Run as a module, this is one."""

import asyncio
import importlib
import json
import signal
import subprocess
import sys
from pathlib import Path

from asyncjobs import Runtime
from asyncjobs._stores import presence

ROOT = Path(__file__).parents[2]


class Workers:
    """Starts workers that know the jobs of one module, and kills those left at the end."""

    def __init__(self, module):
        self._module = module
        self._processes = []

    async def start(self, db, *, module=None, lease=None, **options):
        """A `Popen`, once it is working. `lease` shortens the wait for a frozen worker.

        If the module has a function `prepare(runtime)`, the worker calls it before it starts.
        """
        order = json.dumps([module or self._module, str(db), lease, options])
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, order], cwd=ROOT, stdout=subprocess.PIPE
        )
        self._processes.append(process)
        assert await asyncio.to_thread(process.stdout.readline) == b"working\n"
        return process

    async def start_many(self, count, db, **options):
        return await asyncio.gather(*(self.start(db, **options) for _ in range(count)))

    def close(self):
        for process in self._processes:
            kill(process)
            process.stdout.close()


def kill(process):
    """kill -9, and wait until it is gone."""
    process.kill()
    process.wait()


async def _work(module, db, lease, options):
    presence.LEASE = lease or presence.LEASE
    runtime, told_to_leave = Runtime(db, **options), asyncio.Event()
    if prepare := getattr(importlib.import_module(module), "prepare", None):
        prepare(runtime)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, told_to_leave.set)
    async with runtime:
        print("working", flush=True)
        await told_to_leave.wait()


if __name__ == "__main__":
    asyncio.run(_work(*json.loads(sys.argv[1])))
