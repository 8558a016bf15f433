"""Programs run as a user runs them: as processes, with signals, on a terminal."""

import asyncio
import contextlib
import os
import subprocess
import sys

from .system import FOREGROUND, press_ctrl_c
from .waiting import deadline
from .workers import ROOT


class Script:
    """A Python program in a process group of its own, like a shell's foreground job."""

    def __init__(self, *args, terminal=False, env=None):
        self._screen, stderr = os.openpty() if terminal else (None, subprocess.PIPE)
        environment = {"PYTHONPATH": str(ROOT), "TERM": "xterm", "COLUMNS": "100", **(env or {})}
        self.process = subprocess.Popen(
            [sys.executable, *map(str, args)],
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, **environment},
            text=True,
            **FOREGROUND,
        )
        self.drawn = b""
        if terminal:
            os.close(stderr)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()
        if self._screen is not None:
            os.close(self._screen)

    def press_ctrl_c(self):
        press_ctrl_c(self.process)

    async def draws(self, text):
        """Wait until the terminal has been sent this text."""
        async with deadline(lambda: f"for {text!r} after {self.drawn[-2000:]}"):
            while text.encode() not in self.drawn:
                self.drawn += await asyncio.to_thread(os.read, self._screen, 4096)

    async def end(self):
        """Wait for the end, and return the exit status. `out` and `err` are then set."""
        if self._screen is not None:
            with contextlib.suppress(OSError):  # how Linux says that the terminal has closed
                while chunk := await asyncio.to_thread(os.read, self._screen, 4096):
                    self.drawn += chunk
        self.out, self.err = await asyncio.to_thread(self.process.communicate)
        return self.process.returncode


async def finished(*args, **options):
    with Script(*args, **options) as script:
        script.status = await script.end()
        return script
